"""This module finds the methods that let words find more, and how far each has got."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from lookalike.engine import Collection, Job, Kind
from lookalike.errors import NotFoundError
from lookalike.methods import Method, ReadsText, Transcribes
from webapp.access import is_owner
from webapp.context import engine

_PROTOCOLS: dict[str, type] = {"descriptions": ReadsText, "text": Transcribes}


@dataclass
class Status:
    """A Status says how far one kind of method has got in some collections."""

    method: Method
    """The method of this kind that is offered."""
    indexed: int = 0
    lacking: list[Collection] = field(default_factory=list)
    """The collections in which it would have to be turned on, or started again."""
    pictures: int = 0
    """How many pictures that would index."""
    jobs: list[Job] = field(default_factory=list)
    """Those that are running, have failed or were cancelled. A visitor is told of none."""


def word_methods() -> dict[str, Method]:
    """Return the method to offer for "descriptions" and for "text". Built-in ones come first."""
    found: dict[str, Method] = {}
    for method in engine().methods:
        for kind, protocol in _PROTOCOLS.items():
            if isinstance(method, protocol):
                found.setdefault(kind, method)
    return found


def statuses(among: Sequence[Collection]) -> dict[str, Status]:
    """Return the status of each of the `word_methods` in these collections."""
    found = {kind: Status(method) for kind, method in word_methods().items()}
    importing = importing_into(among)
    for collection in among:
        with suppress(NotFoundError):  # It was renamed or deleted meanwhile.
            _add(found, collection, is_importing=collection.id in importing)
    return found


def importing_into(among: Sequence[Collection]) -> set[int]:
    """Return the ids of the collections that pictures are arriving in. A visitor gets none."""
    running = engine().jobs.running() if is_owner() else []
    busy = {job.collection_id for job in running if job.kind == Kind.IMPORT}
    return {each.id for each in among if each.id in busy}


def _add(found: dict[str, Status], collection: Collection, *, is_importing: bool) -> None:
    # The jobs are read first, so that the coverage includes all that an ended one did.
    jobs = engine().jobs.unfinished_indexing(collection.name) if is_owner() else {}
    coverages = engine().collections.coverage(collection.name)
    total = max((each.total for each in coverages), default=collection.content_count)
    for kind, status in found.items():
        able = [each for each in coverages if isinstance(each.method, _PROTOCOLS[kind])]
        indexed = max((each.indexed for each in able), default=0)
        unfinished = [jobs[each.method.name] for each in able if each.method.name in jobs]
        status.indexed += indexed
        status.jobs += unfinished
        is_coming = unfinished or (able and is_importing)
        has_model = any(
            isinstance(each.method, Method) and not each.method.awaits_download for each in able
        )
        if total and not is_coming and not (indexed and has_model):
            status.lacking.append(collection)
            status.pictures += total - indexed
