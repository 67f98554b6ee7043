"""Which methods some collections have, how much each has seen, and which one answers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from sqlalchemy import Connection

from lookalike.derived import imported_vectors
from lookalike.errors import ConflictError
from lookalike.library import collections, index_log
from lookalike.library.collections import SAMPLES, Collection
from lookalike.library.index_log import Log
from lookalike.methods import Method, ReadsText
from lookalike.methods.contour import Contour
from lookalike.methods.keypoints import Keypoints
from lookalike.methods.legendre import Legendre
from lookalike.methods.own import ImportedVectors
from lookalike.storage.backend import Backend


@dataclass(frozen=True)
class Coverage:
    method: Method
    indexed: int
    total: int
    """The different pictures of each collection that has it, and the files yet to be read."""
    logs: Mapping[Collection, Log]
    """Of the collections that it can search."""
    not_searched: Mapping[str, str]
    """The names of those that it can't rank, each with the reason."""
    is_growing: bool = False
    """Whether an import into one of them is under way."""
    parts: tuple["Coverage", ...] = ()
    """For `auto`, those of the methods that it uses."""
    passed_over: "Coverage | None" = None
    """For `auto` and the default, a better method that would rank if every collection had it."""

    @property
    def confirming(self) -> "Coverage | None":
        """What confirms matches, if anything does."""
        return next((each for each in self.parts or [self] if _confirms(each.method)), None)

    @property
    def ranking(self) -> "Coverage | None":
        """What ranks by likeness, if anything does."""
        return next((each for each in self.parts or [self] if not _confirms(each.method)), None)

    @property
    def ranking_note(self) -> str | None:
        """Say why a weaker method ranks, if one does."""
        if not (self.passed_over and self.ranking):
            return None
        lacking = [name for name in self.passed_over.not_searched if name != SAMPLES]
        used, better = self.ranking.method, self.passed_over.method
        return (
            f"Ranked by “{used.title}” ({used.name}), because the better method "
            f"“{better.title}” ({better.name}) hasn't indexed {', '.join(lacking or [SAMPLES])}."
        )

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
    def lacks_vectors(self) -> bool:
        """Whether it is incomplete for want of imported vectors, which waiting won't bring."""
        counted = min(self.parts or [self], key=lambda each: each.indexed - each.total)
        return not self.is_complete and isinstance(counted.method, ImportedVectors)

    @property
    def reads_text(self) -> bool:
        return isinstance(self.method, ReadsText)

    def can_replay(self, snapshot: Sequence[Sequence[int]]) -> bool:
        """Return whether a round with this snapshot was ranked, by indexes that are all here."""
        return bool(snapshot) and {log_id for _, log_id, _ in snapshot} <= {
            log.id for log in self.every_log
        }


def _confirms(method: Method) -> bool:
    return isinstance(method, Keypoints)


def of_collections(
    backend: Backend, db: Connection, among: Sequence[Collection], unread: Mapping[int, int]
) -> list[Coverage]:
    """In order of preference: a method that is far behind, or that some of them lack, comes later.

    `unread` has, by collection id, the number of files that imports have yet to read.
    """
    return _of(backend, among, index_log.of_collections(db, [each.id for each in among]), unread)


def of_each(backend: Backend, db: Connection) -> dict[Collection, list[Coverage]]:
    """For every collection by itself, at the cost of one."""
    every, logs = collections.every(db), defaultdict(list)
    for log in index_log.of_collections(db, [each.id for each in every]):
        logs[log.collection_id].append(log)
    return {each: _of(backend, [each], logs[each.id], {}) for each in every}


def _of(
    backend: Backend, among: Sequence[Collection], every: Iterable[Log], unread: Mapping[int, int]
) -> list[Coverage]:
    logs: dict[str, dict[int, Log]] = {}
    for log in every:
        logs.setdefault(log.method, {})[log.collection_id] = log
    methods, deciding = [each for each in backend.methods if each.name in logs], _deciding(among)
    own = [_coverage(backend, each, among, logs[each.name], unread) for each in methods]
    votes = {
        each.name: _coverage(backend, each, deciding, logs[each.name], unread) for each in methods
    }
    most = max(
        (each.indexed for each in votes.values() if each.method.describes_uploads), default=0
    )

    def preference(each: Coverage) -> tuple[int, ...]:
        method, vote = each.method, votes[each.method.name]
        is_foreign = all(one.id not in logs[method.name] for one in deciding)
        is_behind = vote.indexed < most / 2
        kind = not method.describes_uploads, _confirms(method)
        return is_foreign, *kind, is_behind, len(vote.not_searched)

    own.sort(key=preference)
    if own:
        own[0] = replace(own[0], passed_over=_passed_over(backend, deciding, own, own[0]))
    if not (confirming := next((each for each in own if _confirms(each.method)), None)):
        return own
    vote = votes[confirming.method.name]
    is_ready = bool(vote.logs) and vote.indexed >= most / 2
    place = 0 if is_ready else own.index(confirming) + 1
    return [*own[:place], _combined(backend, among, own), *own[place:]]


def _deciding(among: Sequence[Collection]) -> Sequence[Collection]:
    """Return the collections that have a say in which method ranks."""
    others = [each for each in among if each.name != SAMPLES]
    return others if any(each.content_count for each in others) else among


def _count_lacking(coverage: Coverage, deciding: Sequence[Collection]) -> int:
    return sum(each.name in coverage.not_searched for each in deciding)


def _passed_over(
    backend: Backend, deciding: Sequence[Collection], own: Sequence[Coverage], ranking: Coverage
) -> Coverage | None:
    """Return the best method that is preferred to `ranking` but that only some collections have."""
    by_name = {each.method.name: each for each in own}
    better = takewhile(lambda name: name != ranking.method.name, backend.methods.names)
    for each in (by_name[name] for name in better if name in by_name):
        can_rank = each.ranking and each.method.describes_uploads
        if can_rank and 0 < _count_lacking(each, deciding) < len(deciding):
            return each
    return None


def _combined(
    backend: Backend, among: Sequence[Collection], own: Sequence[Coverage], ranking_key: str = ""
) -> Coverage:
    """Make the coverage of `auto`, from `keypoints` and the method that is to rank."""
    deciding = _deciding(among)
    ranking = _best_ranking(deciding, own, ranking_key)
    confirming = next((each for each in own if _confirms(each.method) and each.logs), None)
    parts = tuple(filter(None, [confirming, ranking])) or (own[0],)
    logs = {collection: log for each in parts for collection, log in each.logs.items()}
    reasons = dict(parts[-1].not_searched)
    for each in logs.keys() - (ranking.logs.keys() if ranking else ()):
        why = reasons.get(each.name, "No method that ranks by likeness has indexed it.")
        reasons[each.name] = f"Only copies are looked for in {each.name}. {why}"
    return replace(
        min(parts, key=lambda each: each.indexed - each.total),
        method=backend.methods.auto,
        logs=logs,
        not_searched=dict(sorted(reasons.items())),
        parts=parts,
        passed_over=ranking and _passed_over(backend, deciding, own, ranking),
    )


def _best_ranking(
    deciding: Sequence[Collection], own: Sequence[Coverage], key: str
) -> Coverage | None:
    """Return the method with that key if it can search, or else the best for `auto` to rank by."""
    usable = [each for each in own if each.logs and not _confirms(each.method)]
    if same := next((each for each in usable if each.method.key == key), None):
        return same
    if any(each.method.describes_uploads for each in own):
        usable = [each for each in usable if each.method.describes_uploads]
    usable = [each for each in usable if _count_lacking(each, deciding) < len(deciding)] or usable
    if any(_count_lacking(each, deciding) for each in usable):
        # One collection of silhouettes must not get every photograph ranked by its outline.
        usable.sort(key=lambda each: isinstance(each.method, Legendre | Contour))
    return next(iter(usable), None)


def choose(
    backend: Backend,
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
    own = {each.method.name: each for each in of_collections(backend, db, among, unread)}
    if name is None and not own:
        collections.by_id(db, among[0].id)  # The cause may be that it has just been deleted.
        raise ConflictError("No method of that collection is installed. Add one on the admin page.")
    if name is None:
        able = [*(each.method for each in own.values()), *backend.methods]
        name = next(each for each in able if isinstance(each, ReadsText) or not for_text).name
    method = backend.methods[name]
    chosen = own.get(name) or _coverage(backend, method, among, {}, unread)
    if method is backend.methods.auto and own:
        single = [each for each in own.values() if not each.parts]
        chosen = _combined(backend, among, single, ranking_key)
    if not chosen.logs:
        collections.by_id(db, among[0].id)
        reasons = list(chosen.not_searched.values())
        raise ConflictError(" ".join(reasons[:3]) or f"No collection has the method {name}.")
    return chosen


def _coverage(
    backend: Backend,
    method: Method,
    among: Sequence[Collection],
    logs: Mapping[int, Log],
    unread: Mapping[int, int],
) -> Coverage:
    indexed = total = 0
    usable, reasons = {}, {}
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
            count = imported_vectors.count_given(backend, log) if is_imported else log.covered
            indexed += min(count, collection.content_count)  # A log has withheld pictures too.
    return Coverage(
        method, indexed, total, usable, reasons, any(each.id in unread for each in among)
    )
