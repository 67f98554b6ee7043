"""Every table, whichever package declares it."""

from lookalike.catalog import schema
from lookalike.catalog.columns import metadata
from lookalike.duplicates import tables as duplicates_tables
from lookalike.jobs import tables
from lookalike.jobs.queue import tables as queue_tables

__all__ = ["duplicates_tables", "metadata", "queue_tables", "schema", "tables"]
