"""What Lookalike stores: SQL tables, files by hash, and the feature cache."""

from lookalike.catalog.catalog import Catalog

__all__ = ["Catalog"]
