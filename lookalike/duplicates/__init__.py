"""Exact and near copies: a perceptual hash, the candidates that it finds, and their groups."""
