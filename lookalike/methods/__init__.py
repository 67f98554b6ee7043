"""This package has the retrieval methods, and the interface that a plug-in imports."""

from lookalike.indexes import EncodedQuery, Hits
from lookalike.methods.base import (
    NO_OPTIONS,
    Advice,
    Cost,
    Explains,
    HasRegions,
    KeepsFiles,
    Locates,
    Method,
    Option,
    Options,
    Previews,
    Progress,
    ReadsText,
    Transcribes,
)
from lookalike.methods.explanation import Explanation, Listing, Panel
from lookalike.methods.registry import NamedPlan, Registry, installed_methods
from lookalike.methods.reranking import Reranker, SearchContext

__all__ = [
    "NO_OPTIONS",
    "Advice",
    "Cost",
    "EncodedQuery",
    "Explains",
    "Explanation",
    "HasRegions",
    "Hits",
    "KeepsFiles",
    "Listing",
    "Locates",
    "Method",
    "NamedPlan",
    "Option",
    "Options",
    "Panel",
    "Previews",
    "Progress",
    "ReadsText",
    "Registry",
    "Reranker",
    "SearchContext",
    "Transcribes",
    "installed_methods",
]
