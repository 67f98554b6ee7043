"""Copies and similar shots: candidates, their comparison, groups, and the owner's decisions."""
