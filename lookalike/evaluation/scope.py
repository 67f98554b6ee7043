"""This module lets a run prepare its queries with the code that prepares a user's searches."""

from collections.abc import Sequence

from lookalike.derived.index_readers import Indexes
from lookalike.library.collections import Collection
from lookalike.library.index_log import Log
from lookalike.library.scopes import Scope
from lookalike.retrieval.plan import Plan
from lookalike.retrieval.planner import Planner
from lookalike.searches.prepared import Caches, PreparedScope
from lookalike.storage.backend import Backend


def snapshot_scope(backend: Backend, collection: Collection, logs: Sequence[Log]) -> PreparedScope:
    """Return a scope that searches only these logs, as they stood, and through exact indexes."""
    caches = Caches(backend)
    caches.indexes = Indexes(backend, exact=True)
    scope = PreparedScope(backend, caches, Scope((collection.id,)))
    scope.planner = Planner(backend, [collection], logs, {})
    return scope


def logs_of(plan: Plan) -> list[Log]:
    """Return every log that a search with this plan may read, whatever its query is."""
    locating = plan.locating.logs.values() if plan.locating else ()
    return list(dict.fromkeys([*plan.logs, *locating]))
