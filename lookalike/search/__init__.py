"""Queries, the pipeline that answers them, relevance feedback, and stored searches."""
