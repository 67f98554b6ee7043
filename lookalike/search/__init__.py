"""Indexes, ranking, relevance feedback and stored searches."""
