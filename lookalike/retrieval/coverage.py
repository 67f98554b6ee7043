"""This module counts how much of some collections a method can search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lookalike.derived import imported_vectors
from lookalike.library.collections import Collection
from lookalike.library.index_log import Log
from lookalike.methods import Method, NamedPlan, ReadsText
from lookalike.storage.backend import Backend


@dataclass(frozen=True)
class Coverage:
    """A Coverage says which collections a method or a named plan can search, and how fully."""

    method: Method | NamedPlan
    indexed: int
    total: int
    """The different pictures of each collection that has it, and the files yet to be read."""
    logs: Mapping[Collection, Log]
    """The index log of each collection that it can search."""
    not_searched: Mapping[str, str]
    """The names of the collections that it can't rank, each with the reason."""
    lacks_vectors: bool
    """Whether it is incomplete for want of imported vectors, which waiting won't bring."""

    @property
    def is_complete(self) -> bool:
        return self.indexed >= self.total

    @property
    def reads_text(self) -> bool:
        return isinstance(self.method, ReadsText)


@dataclass(frozen=True)
class Retriever(Coverage):
    """A Retriever is one method of a plan, with the index logs that it searches."""

    method: Method
    is_growing: bool
    """Whether more items are to come, as while an import is under way."""


def retriever(
    backend: Backend,
    method: Method,
    among: Sequence[Collection],
    logs: Mapping[int, Log],
    unread: Mapping[int, int],
) -> Retriever:
    """Return the method's retriever. `logs` and the counts of `unread` files are by collection."""
    indexed = total = 0
    usable, reasons, is_imported = {}, {}, not method.describes_uploads
    for collection in among:
        if (log := logs.get(collection.id)) is None:
            reasons[collection.name] = (
                f"{collection.name} isn't indexed with the method {method.name}. "
                "Import with that method, or add it on the admin page."
            )
            continue
        total += collection.content_count + unread.get(collection.id, 0)
        if log.method_key != method.key or (collection.content_count and not log.covered):
            reasons[collection.name] = (
                f"The method {method.name} hasn't indexed any of {collection.name} yet. "
                "The admin page shows how it is getting on; the other methods work meanwhile."
            )
        else:
            usable[collection] = log
            count = imported_vectors.count_given(backend, log) if is_imported else log.covered
            indexed += min(count, collection.content_count)  # A log has withheld pictures too.
    lacks_vectors, is_growing = is_imported and indexed < total, any(c.id in unread for c in among)
    return Retriever(method, indexed, total, usable, reasons, lacks_vectors, is_growing)
