"""This module stores searches and their rounds in SQL."""

import itertools
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sqlalchemy import Connection, Table, bindparam, func, insert, literal, select, update

from lookalike.arrays import Array
from lookalike.errors import NotFoundError
from lookalike.library import collections, lookup, versions
from lookalike.library.scopes import Scope
from lookalike.library.tables import members, tags
from lookalike.pictures import Position
from lookalike.retrieval.confirming import Findings
from lookalike.retrieval.query import Query
from lookalike.searches import expiry, private_filters
from lookalike.searches.tables import rounds, search_files, searches
from lookalike.storage.backend import Backend
from lookalike.storage.columns import is_id
from lookalike.storage.database import in_chunks
from lookalike.storage.files import too_large

RANKED = np.dtype([("id", "<i8"), ("distance", "<f4")])
_OVERHEAD_BYTES = 16_384
"""Charged for each search and round, which also bounds their number."""
_NO_SUCH_SEARCH = (
    "There is no such search. It may have expired or gone with its collection, "
    "or you may have to sign in."
)
_BYTES_PER_MARK = 80
_BYTES_PER_MATCH = 400


@dataclass(frozen=True)
class Search:
    id: str
    scope: Scope
    method: str
    query: Query
    method_key: str = field(repr=False)
    """The key of the method that ranks. With the plan's name, `method`, it rebuilds the plan."""
    features: list[bytes] = field(repr=False)
    """Of each example, and then of each description."""
    by_visitor: bool
    current_round: int = 0
    kept: bool = False
    used_at: float = 0
    name: str = ""
    """What the owner calls it. A visitor isn't told."""


@dataclass(frozen=True, eq=False)
class Round:
    """A Round is one ranking of a search. Rounds form a tree, so going back breaks no bookmark."""

    marks: dict[str, bool] = field(default_factory=dict)
    """Whether each content, by hash, is relevant; all that led to this round, oldest first."""
    ranking: Array = field(default_factory=lambda: np.empty(0, RANKED), repr=False)
    total: int = 0
    tiers: dict[str, int] = field(default_factory=dict)
    snapshot: list[list[int]] = field(default_factory=list, repr=False)
    """Each collection's id, its log's id and that log's length at the time; empty until ranked.

    Pictures that came later would upset the paging.
    """
    number: int = 0
    parent: int | None = None
    step: int = 0
    """How many refinements lie between the first results and these."""
    draft: dict[str, bool | None] = field(default_factory=dict)
    """Clicks since it was ranked. None takes a mark back."""
    findings: Findings | None = field(default=None, repr=False)
    """None unless its method confirms matches."""
    regions: dict[str, str] = field(default_factory=dict)
    """The boxes that the user has put around the object in marked contents, by hash."""
    positions: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The frame or page that was on view when a file was marked or boxed, by hash."""
    used_private_words: bool = field(default=False, repr=False)
    """Whether its filter found some pictures only by words that visitors can't search."""

    def position_of(self, hash: str) -> Position | None:
        """Return the frame or page that a content's mark and box refer to."""
        return Position(**self.positions[hash]) if hash in self.positions else None

    def with_boxes_of(self, other: "Round") -> "Round":
        """Return it with another round's `regions` and `positions`."""
        return replace(self, regions=other.regions, positions=other.positions)

    @property
    def lengths(self) -> dict[int, int]:
        """Return the length of each log in the snapshot, by the log's id."""
        return {log_id: length for _, log_id, length in self.snapshot}

    @property
    def marks_now(self) -> dict[str, bool]:
        kept = {hash: mark for hash, mark in self.marks.items() if hash not in self.draft}
        return kept | {hash: mark for hash, mark in self.draft.items() if mark is not None}


_SEARCH = select(searches).where(searches.c.id == bindparam("search"))
_ROUND = select(
    *(rounds.c[name] for name in Round.__annotations__), rounds.c.last_picture_id
).where(rounds.c.search_id == bindparam("search"), rounds.c.number == bindparam("round"))


def new_id() -> str:
    return secrets.token_hex(16)


def add(backend: Backend, db: Connection, search: Search, new: Sequence[Round]) -> None:
    """Store a new search with its rounds and the examples that no collection can supply."""
    examples = search.query.examples
    visible = lookup.copies(db, None, [e.hash for e in examples if e.collection_id is not None])
    uploads = {each.hash: each.upload for each in examples if each.upload is not None}
    files = {  # None stands for a file that another search has stored already.
        each.hash: uploads.get(each.hash)
        for each in examples
        if each.collection_id is None or each.hash not in visible
    }
    uploaded = sum(_file_size(backend, hash, data) for hash, data in files.items())
    if backend.for_visitor and uploaded > (limit := backend.settings.max_query_bytes):
        raise too_large("The sum of this search's uploads", limit)
    features = b"".join(search.features)
    size = sum(map(_size, new)) + len(features) + uploaded
    plain = ("id", "method", "method_key", "by_visitor", "current_round")
    row = {key: vars(search)[key] for key in plain} | {
        "collection_id": search.scope.only_collection_id,
        "scope": search.scope.to_json(),
        "query": search.query.to_json(),
        "features": features,
        "feature_sizes": list(map(len, search.features)),
        "size": size,
    }
    db.execute(insert(searches), row)
    db.execute(insert(rounds), [_row(db, search.id, round) for round in new])
    expiry.check_room(backend, db, search.id)  # So that a refusal leaves no file behind.
    _store_files(backend, db, search.id, files)
    expiry.make_room(backend, db, search.id)


def _file_size(backend: Backend, hash: str, data: bytes | None) -> int:
    try:
        return backend.queries.path(hash).stat().st_size if data is None else len(data)
    except FileNotFoundError:
        raise NotFoundError("An example of this search is no longer there. Add it again.") from None


def files_of(db: Connection, search_id: str) -> set[str]:
    return set(db.scalars(select(search_files.c.hash).where(search_files.c.search_id == search_id)))


def add_files(backend: Backend, db: Connection, search_id: str, files: Mapping[str, bytes]) -> None:
    new = {hash: files[hash] for hash in files.keys() - files_of(db, search_id)}
    _store_files(backend, db, search_id, new)
    query = update(searches).where(searches.c.id == search_id)
    db.execute(query.values(size=searches.c.size + sum(map(len, new.values()))))


def _store_files(
    backend: Backend, db: Connection, search_id: str, files: Mapping[str, bytes | None]
) -> None:
    for hash, data in files.items():
        db.execute(insert(search_files), {"search_id": search_id, "hash": hash})
        if data is not None and backend.queries.read(hash) is None:
            backend.queries.put(hash, data)


def copy_for_visitor(db: Connection, search: Search) -> str:
    """Copy a search with every round and mark. Uploads are shared, and charged to both."""
    return _copy(db, search.id, (rounds, search_files), kept=False, by_visitor=True)


def copy_as_seed(db: Connection, search: Search) -> str:
    """Keep a copy of a search's query and scope for a tag, without its rounds."""
    scope = search.scope.to_json()
    return _copy(db, search.id, (search_files,), kept=True, by_visitor=False, scope=scope)


def _copy(db: Connection, search_id: str, tables: Sequence[Table], **changes: Any) -> str:
    copy_id = new_id()
    row = db.execute(_SEARCH, {"search": search_id}).one()
    changes |= {"id": copy_id, "name": "", "used_at": time.time()}
    db.execute(insert(searches), row._asdict() | changes)
    for table in tables:
        rest = [column for column in table.c if column.name != "search_id"]
        rows = select(literal(copy_id), *rest).where(table.c.search_id == search_id)
        db.execute(insert(table).from_select([table.c.search_id, *rest], rows))
    return copy_id


def save_features(db: Connection, search: Search) -> None:
    """Store a search's features, after another method or version has made them."""
    features, sizes = b"".join(search.features), list(map(len, search.features))
    change(db, search.id, method_key=search.method_key, features=features, feature_sizes=sizes)


def get(backend: Backend, db: Connection, search_id: str) -> Search:
    row = db.execute(_SEARCH, {"search": search_id}).first() if search_id.isalnum() else None
    if row is None or (row.used_at < expiry.oldest_alive(backend) and not row.kept):
        raise NotFoundError(_NO_SUCH_SEARCH)
    search = _search(row)
    if not backend.for_visitor:
        return search
    is_owners_alone = not search.by_visitor and (
        search.method not in backend.methods
        or private_filters.were_used(db, search.id, search.scope)
    )
    if is_owners_alone or _reveals_private(db, search):
        raise NotFoundError(_NO_SUCH_SEARCH)
    return replace(search, name="")


def _reveals_private(db: Connection, search: Search) -> bool:
    """Return whether its ranks, totals, examples or marks would reveal a private collection."""
    if not (private := collections.private_ids(db)):
        return False
    query = select(*rounds.c["snapshot", "marks", "draft"]).where(rounds.c.search_id == search.id)
    every = db.execute(query).all()
    searched = {collection_id for each in every for collection_id, *_ in each.snapshot}
    chosen_from = {example.collection_id for example in search.query.examples}
    if private & {*(search.scope.collection_ids or ()), *searched, *chosen_from}:
        return True
    held = select(members.c.hash).where(
        members.c.collection_id.in_(private), members.c.pictures > 0
    )
    for marked in in_chunks({hash for each in every for hash in (*each.marks, *each.draft)}):
        in_private = set(db.scalars(held.where(members.c.hash.in_(marked))))
        if in_private - lookup.copies(db, None, in_private).keys():
            return True
    return False


def kept(db: Connection, limit: int | None = None, *, with_seeds: bool = False) -> list[Search]:
    """Return the kept searches, the last used first. The seeds of tags come only if asked for."""
    query = select(searches).where(searches.c.kept).order_by(searches.c.used_at.desc()).limit(limit)
    if not with_seeds:
        query = query.where(searches.c.id.not_in(select(tags.c.search_id)))
    return [_search(row) for row in db.execute(query)]


def change(db: Connection, search_id: str, **values: Any) -> None:
    db.execute(
        update(searches).where(searches.c.id == search_id).values(used_at=time.time(), **values)
    )


def get_round(db: Connection, search: Search, number: int | None) -> Round:
    number = search.current_round if number is None else number
    key = {"search": search.id, "round": number}
    if not is_id(number + 1) or (row := db.execute(_ROUND, key).first()) is None:
        raise NotFoundError(f"This search has no round {number}.")
    findings = Findings.from_json(row.findings) if row.findings else None
    values = row._asdict()
    edited = _edited(db, {*row.marks, *row.draft}, values.pop("last_picture_id"))
    return replace(
        Round(**values),
        ranking=np.frombuffer(row.ranking, RANKED),
        findings=findings,
        marks={edited.get(hash, hash): mark for hash, mark in row.marks.items()},
        regions={edited.get(hash, hash): box for hash, box in row.regions.items()},
        draft={edited.get(hash, hash): mark for hash, mark in row.draft.items()},
    )


def _edited(db: Connection, hashes: set[str], last_picture_id: int) -> dict[str, str]:
    """Return, for each content that an edit has replaced everywhere, the one that replaced it.

    Pictures that came after the one with that id, such as an editor's backup, don't count.
    """
    successors = versions.successors(db, hashes)
    remaining = lookup.copies(db, None, successors)
    return {
        old: new
        for old, new in successors.items()
        if all(each.id > last_picture_id for each in remaining.get(old, ()))
    }


def chain(db: Connection, search: Search, number: int | None) -> list[Round]:
    """Return a round and those that led to it, the first results first."""
    found = [get_round(db, search, number)]
    while (parent := found[-1].parent) is not None:
        found.append(get_round(db, search, parent))
    return found[::-1]


def current_snapshots(db: Connection, search_ids: Sequence[str]) -> dict[str, list[list[int]]]:
    """Return the snapshot of each search's current round, by the search's id."""
    current = (
        select(*rounds.c["search_id", "snapshot"])
        .join(searches)
        .where(rounds.c.number == searches.c.current_round)
    )
    chunks = (db.execute(current.where(searches.c.id.in_(ids))) for ids in in_chunks(search_ids))
    return {row.search_id: row.snapshot for row in itertools.chain.from_iterable(chunks)}


def next_round_number(db: Connection, search_id: str) -> int:
    return db.scalar(select(func.count()).where(rounds.c.search_id == search_id)) or 0


def add_round(db: Connection, search_id: str, new: Round) -> None:
    db.execute(insert(rounds), _row(db, search_id, new))
    change(db, search_id, current_round=new.number, size=searches.c.size + _size(new))


def replace_round(db: Connection, search_id: str, old: Round, new: Round) -> None:
    query = update(rounds).where(rounds.c.search_id == search_id, rounds.c.number == new.number)
    db.execute(query.values(_row(db, search_id, new)))
    change(db, search_id, size=searches.c.size + _size(new) - _size(old))


def _size(round: Round) -> int:
    marks = len(round.marks) + len(round.draft) + 2 * len(round.regions) + len(round.positions)
    found = round.findings.matches.values() if round.findings else ()
    matches = _BYTES_PER_MATCH * sum(1 + len(each.others) for each in found)
    return _OVERHEAD_BYTES + round.ranking.nbytes + _BYTES_PER_MARK * marks + matches


def _row(db: Connection, search_id: str, round: Round) -> dict[str, Any]:
    findings = round.findings and round.findings.to_json()
    return vars(round) | {
        "search_id": search_id,
        "ranking": round.ranking.tobytes(),
        "findings": findings,
        "last_picture_id": lookup.last_picture_id(db),
    }


def _search(row: Any) -> Search:
    ends = list(itertools.accumulate(row.feature_sizes, initial=0))
    converted: dict[str, Any] = {
        "scope": Scope.from_json(row.scope),
        "query": Query.from_json(row.query),
        "features": [row.features[start:end] for start, end in itertools.pairwise(ends)],
    }
    return Search(**{name: getattr(row, name) for name in Search.__annotations__} | converted)
