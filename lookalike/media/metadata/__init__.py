"""This package reads what files and their sidecars say about pictures."""

from lookalike.media.metadata.facts import DateSource, Metadata, Stated, combined, merged
from lookalike.media.metadata.reading import read_exposure, read_metadata, read_shot, read_xmp
from lookalike.media.metadata.shots import Shot
from lookalike.media.metadata.takeout import read_takeout

__all__ = [
    "VERSION",
    "DateSource",
    "Metadata",
    "Shot",
    "Stated",
    "combined",
    "merged",
    "read_exposure",
    "read_metadata",
    "read_shot",
    "read_takeout",
    "read_xmp",
]

VERSION = 2
"""Raise it when a file would be read differently. Every collection is then read again."""
