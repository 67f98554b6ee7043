"""Retrieval methods: pure array code behind one small interface."""

from lookalike.methods.base import (
    MARGIN,
    NO_OPTIONS,
    Explains,
    KeepsFiles,
    Method,
    MethodError,
    Option,
    Options,
    Previews,
    Progress,
    ReadsText,
)
from lookalike.methods.registry import Registry, built_in_methods

__all__ = [
    "MARGIN",
    "NO_OPTIONS",
    "Explains",
    "KeepsFiles",
    "Method",
    "MethodError",
    "Option",
    "Options",
    "Previews",
    "Progress",
    "ReadsText",
    "Registry",
    "built_in_methods",
]
