"""Importing this module declares every table, so that `metadata` is complete."""

from lookalike.duplicates import tables as duplicates
from lookalike.evaluation import tables as evaluation
from lookalike.jobs import tables as jobs
from lookalike.library import tables as library
from lookalike.overview import tables as overview
from lookalike.searches import tables as searches
from lookalike.storage.columns import metadata

__all__ = ["duplicates", "evaluation", "jobs", "library", "metadata", "overview", "searches"]
