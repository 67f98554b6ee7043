"""Searches and their rounds, as SQL keeps them."""

import itertools
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sqlalchemy import Connection, bindparam, func, insert, literal, select, update

from lookalike.arrays import Array
from lookalike.catalog import Catalog, collections
from lookalike.catalog.columns import is_id
from lookalike.catalog.schema import rounds, search_files, searches
from lookalike.catalog.scopes import Scope
from lookalike.errors import NotFoundError
from lookalike.search import expiry
from lookalike.search.confirming import Findings
from lookalike.search.query import Query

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
    features: list[bytes] = field(repr=False)
    """Of each example, and then of the words."""
    by_visitor: bool
    current_round: int = 0
    kept: bool = False
    used_at: float = 0


@dataclass(frozen=True, eq=False)
class Round:
    """Rounds form a tree, so going back and refining differently breaks no bookmark."""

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

    @property
    def marks_now(self) -> dict[str, bool]:
        kept = {hash: mark for hash, mark in self.marks.items() if hash not in self.draft}
        return kept | {hash: mark for hash, mark in self.draft.items() if mark is not None}


_SEARCH = select(searches).where(searches.c.id == bindparam("search"))
_ROUND = select(*(rounds.c[name] for name in Round.__annotations__)).where(
    rounds.c.search_id == bindparam("search"), rounds.c.number == bindparam("round")
)


def new_id() -> str:
    return secrets.token_hex(16)


def add(
    catalog: Catalog,
    db: Connection,
    search: Search,
    files: Mapping[str, bytes],
    new: Sequence[Round],
) -> None:
    """`files` has the examples that no collection can supply, by hash."""
    features = b"".join(search.features)
    size = sum(map(_size, new)) + len(features) + sum(map(len, files.values()))
    expiry.make_room(catalog, db, size)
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
    db.execute(insert(rounds), [_row(search.id, round) for round in new])
    _store_files(catalog, db, search.id, files)


def files_of(db: Connection, search_id: str) -> set[str]:
    return set(db.scalars(select(search_files.c.hash).where(search_files.c.search_id == search_id)))


def add_files(catalog: Catalog, db: Connection, search_id: str, files: Mapping[str, bytes]) -> None:
    new = {hash: files[hash] for hash in files.keys() - files_of(db, search_id)}
    _store_files(catalog, db, search_id, new)
    own = update(searches).where(searches.c.id == search_id)
    db.execute(own.values(size=searches.c.size + sum(map(len, new.values()))))


def _store_files(
    catalog: Catalog, db: Connection, search_id: str, files: Mapping[str, bytes]
) -> None:
    for hash, data in files.items():
        db.execute(insert(search_files), {"search_id": search_id, "hash": hash})
        if catalog.queries.read(hash) is None:
            catalog.queries.put(hash, data)


def copy_for_visitor(catalog: Catalog, db: Connection, search: Search) -> str:
    """With every round and mark. Uploads are shared, and charged to both."""
    copy_id = new_id()
    row = db.execute(_SEARCH, {"search": search.id}).one()
    expiry.make_room(catalog, db, row.size, sparing=search.id)
    own = {"id": copy_id, "kept": False, "by_visitor": True, "used_at": time.time()}
    db.execute(insert(searches), row._asdict() | own)
    for table in (rounds, search_files):
        rest = [column for column in table.c if column.name != "search_id"]
        rows = select(literal(copy_id), *rest).where(table.c.search_id == search.id)
        db.execute(insert(table).from_select([table.c.search_id, *rest], rows))
    return copy_id


def get(catalog: Catalog, db: Connection, search_id: str) -> Search:
    row = db.execute(_SEARCH, {"search": search_id}).first() if search_id.isalnum() else None
    if row is None or (row.used_at < expiry.oldest_alive(catalog) and not row.kept):
        raise NotFoundError(_NO_SUCH_SEARCH)
    search = _search(row)
    if catalog.for_visitor and _collections_behind(db, search) & collections.private_ids(db):
        raise NotFoundError(_NO_SUCH_SEARCH)
    return search


def _collections_behind(db: Connection, search: Search) -> set[int | None]:
    """Its ranks, totals and examples would tell of any of these."""
    snapshots = db.scalars(select(rounds.c.snapshot).where(rounds.c.search_id == search.id))
    searched = {collection_id for snapshot in snapshots for collection_id, *_ in snapshot}
    chosen_from = {example.collection_id for example in search.query.examples}
    return {*(search.scope.collection_ids or ()), *searched, *chosen_from}


def kept(db: Connection, limit: int | None = None) -> list[Search]:
    query = select(searches).where(searches.c.kept).order_by(searches.c.used_at.desc()).limit(limit)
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
    return replace(
        Round(**row._asdict()), ranking=np.frombuffer(row.ranking, RANKED), findings=findings
    )


def next_round_number(db: Connection, search_id: str) -> int:
    return db.scalar(select(func.count()).where(rounds.c.search_id == search_id)) or 0


def add_round(catalog: Catalog, db: Connection, search_id: str, new: Round) -> None:
    db.execute(insert(rounds), _row(search_id, new))
    change(db, search_id, current_round=new.number)
    _charge(catalog, db, search_id, _size(new))


def replace_round(catalog: Catalog, db: Connection, search_id: str, old: Round, new: Round) -> None:
    own = update(rounds).where(rounds.c.search_id == search_id, rounds.c.number == new.number)
    db.execute(own.values(_row(search_id, new)))
    _charge(catalog, db, search_id, _size(new) - _size(old))


def _charge(catalog: Catalog, db: Connection, search_id: str, size: int) -> None:
    change(db, search_id, size=searches.c.size + size)
    expiry.make_room(catalog, db, 0, sparing=search_id)


def _size(round: Round) -> int:
    marks = len(round.marks) + len(round.draft)
    matches = _BYTES_PER_MATCH * len(round.findings.matches) if round.findings else 0
    return _OVERHEAD_BYTES + round.ranking.nbytes + _BYTES_PER_MARK * marks + matches


def _row(search_id: str, round: Round) -> dict[str, Any]:
    findings = round.findings and round.findings.to_json()
    return vars(round) | {
        "search_id": search_id,
        "ranking": round.ranking.tobytes(),
        "findings": findings,
    }


def _search(row: Any) -> Search:
    ends = list(itertools.accumulate(row.feature_sizes, initial=0))
    converted: dict[str, Any] = {
        "scope": Scope.from_json(row.scope),
        "query": Query.from_json(row.query),
        "features": [row.features[start:end] for start, end in itertools.pairwise(ends)],
    }
    return Search(**{name: getattr(row, name) for name in Search.__annotations__} | converted)
