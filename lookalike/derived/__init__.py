"""Derived data is made from files by producers: thumbnails, metadata and features."""
