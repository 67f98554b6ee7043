"""Which methods some collections have, how much each has seen, and which one answers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from lookalike.catalog import Catalog, collections, index_log
from lookalike.catalog.collections import Collection
from lookalike.catalog.index_log import Log
from lookalike.errors import ConflictError
from lookalike.importing import vectors
from lookalike.methods import Method, ReadsText
from lookalike.methods.contour import Contour
from lookalike.methods.keypoints import Keypoints
from lookalike.methods.legendre import Legendre
from lookalike.methods.own import ImportedVectors


@dataclass(frozen=True)
class Coverage:
    method: Method
    indexed: int
    total: int
    """The different pictures of each collection that has it, and the files yet to be read."""
    logs: Mapping[Collection, Log]
    """Of the collections that it can search."""
    not_searched: Mapping[str, str]
    """The names of the others, each with the reason."""
    is_growing: bool = False
    """Whether an import into one of them is under way."""
    parts: tuple["Coverage", ...] = ()
    """For `auto`, those of the methods that it uses."""

    @property
    def confirming(self) -> "Coverage | None":
        """What confirms matches, if anything does."""
        return next((each for each in self.parts or [self] if _confirms(each.method)), None)

    @property
    def ranking(self) -> "Coverage | None":
        """What ranks by likeness, if anything does."""
        return next((each for each in self.parts or [self] if not _confirms(each.method)), None)

    @property
    def every_log(self) -> list[Log]:
        return [log for each in self.parts or [self] for log in each.logs.values()]

    @property
    def misses_nothing(self) -> bool:
        """Whether a copy that isn't found is surely not there."""
        own = self.confirming
        return bool(own and own.is_complete and not own.is_growing and not own.not_searched)

    @property
    def is_complete(self) -> bool:
        return self.indexed >= self.total

    @property
    def reads_text(self) -> bool:
        return isinstance(self.method, ReadsText)


def _confirms(method: Method) -> bool:
    return isinstance(method, Keypoints)


def is_usable(catalog: Catalog, log: Log) -> bool:
    return log.method in catalog.methods and log.method_key == log.method_in(catalog.methods).key


def of_collections(
    catalog: Catalog, db: Connection, among: Sequence[Collection], unread: Mapping[int, int]
) -> list[Coverage]:
    """In order of preference: a method that is far behind, or that some of them lack, comes later.

    `unread` has, by collection id, the number of files that imports have yet to read.
    """
    return _of(catalog, among, index_log.of_collections(db, [each.id for each in among]), unread)


def of_each(catalog: Catalog, db: Connection) -> dict[Collection, list[Coverage]]:
    """For every collection by itself, at the cost of one."""
    every, logs = collections.every(db), defaultdict(list)
    for log in index_log.of_collections(db, [each.id for each in every]):
        logs[log.collection_id].append(log)
    return {each: _of(catalog, [each], logs[each.id], {}) for each in every}


def _of(
    catalog: Catalog, among: Sequence[Collection], every: Iterable[Log], unread: Mapping[int, int]
) -> list[Coverage]:
    logs: dict[str, dict[int, Log]] = {}
    for log in every:
        logs.setdefault(log.method, {})[log.collection_id] = log
    own = [
        _coverage(catalog, method, among, logs[method.name], unread)
        for method in catalog.methods
        if method.name in logs
    ]
    most = max((each.indexed for each in own), default=0)
    own.sort(
        key=lambda each: (_confirms(each.method), each.indexed < most / 2, len(each.not_searched))
    )
    if not (own and _confirms(own[-1].method)):
        return own
    is_ready = bool(own[-1].logs) and own[-1].indexed >= most / 2
    auto = _combined(catalog, own)
    return [auto, *own] if is_ready else [*own, auto]


def _combined(catalog: Catalog, own: Sequence[Coverage], ranking_key: str = "") -> Coverage:
    """`auto`: `keypoints`, and the best of the others, or the one with that key."""
    usable = [each for each in own if each.logs]
    if any(each.not_searched for each in usable if not _confirms(each.method)):
        # One collection of silhouettes must not get every photograph ranked by its outline.
        usable.sort(key=lambda each: isinstance(each.method, Legendre | Contour))
    usable.sort(key=lambda each: each.method.key != ranking_key)
    by_role = {_confirms(each.method): each for each in reversed(usable)}
    parts = tuple(by_role.values()) or (own[0],)
    logs = {collection: log for each in parts for collection, log in each.logs.items()}
    searched = {collection.name for collection in logs}
    reasons = {name: why for name, why in parts[0].not_searched.items() if name not in searched}
    behind = min(parts, key=lambda each: each.indexed - each.total)
    return replace(
        behind, method=catalog.methods.auto, logs=logs, not_searched=reasons, parts=parts
    )


def choose(
    catalog: Catalog,
    db: Connection,
    among: Sequence[Collection],
    name: str | None,
    unread: Mapping[int, int],
    *,
    for_text: bool = False,
    ranking_key: str = "",
) -> Coverage:
    """The named method, or else the best one, provided that it can search some collection.

    `ranking_key` is that of the method that `auto` should keep to.
    """
    own = {each.method.name: each for each in of_collections(catalog, db, among, unread)}
    if name is None and not own:
        collections.by_id(db, among[0].id)  # The cause may be that it has just been deleted.
        raise ConflictError("No method of that collection is installed. Add one on the admin page.")
    if name is None:
        able = [*(each.method for each in own.values()), *catalog.methods]
        name = next(each for each in able if isinstance(each, ReadsText) or not for_text).name
    method = catalog.methods[name]
    chosen = own.get(name) or _coverage(catalog, method, among, {}, unread)
    if method is catalog.methods.auto and own:
        chosen = _combined(catalog, [each for each in own.values() if not each.parts], ranking_key)
    if not chosen.logs:
        collections.by_id(db, among[0].id)
        reasons = list(chosen.not_searched.values())
        raise ConflictError(" ".join(reasons[:3]) or f"No collection has the method {name}.")
    return chosen


def _coverage(
    catalog: Catalog,
    method: Method,
    among: Sequence[Collection],
    logs: Mapping[int, Log],
    unread: Mapping[int, int],
) -> Coverage:
    indexed = total = 0
    usable, reasons = {}, {}
    for key in {log.method_key for log in logs.values()}:
        method = method.version_with(key)
    for collection in among:
        if (log := logs.get(collection.id)) is None:
            reasons[collection.name] = (
                f"{collection.name} isn't indexed with the method {method.name}. "
                "Add it on the admin page."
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
            is_imported = isinstance(method, ImportedVectors)
            indexed += vectors.count_given(catalog, log) if is_imported else log.covered
    return Coverage(
        method, indexed, total, usable, reasons, any(each.id in unread for each in among)
    )
