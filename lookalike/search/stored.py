"""Searches and their rounds, as SQL keeps them."""

import secrets
import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sqlalchemy import Connection, bindparam, func, insert, literal, select, update

from lookalike.arrays import Array
from lookalike.catalog import Catalog
from lookalike.catalog.schema import is_id, rounds, search_files, searches
from lookalike.errors import NotFoundError
from lookalike.search import expiry
from lookalike.search.question import Question

RANKED = np.dtype([("row", "<i4"), ("distance", "<f4")])
_OVERHEAD_BYTES = 16_384
"""Charged for each search and round, which also bounds their number."""
_BYTES_PER_MARK = 80


@dataclass(frozen=True)
class Search:
    id: str
    collection_id: int
    method: str
    question: Question
    method_key: str
    vectors: bytes
    current_round: int = 0
    kept: bool = False
    used_at: float = 0
    by_visitor: bool = False


@dataclass(frozen=True, eq=False)
class Round:
    """Rounds form a tree, so going back and refining differently breaks no bookmark."""

    marks: dict[str, bool]
    """Whether each content, by hash, is relevant; all that led to this round, oldest first."""
    ranking: Array
    total: int
    most_similar: int | None
    index_id: int
    horizon: int
    """The index's length at the time. Pictures that came later would upset the paging."""
    number: int = 0
    parent: int | None = None
    depth: int = 0
    draft: dict[str, bool | None] = field(default_factory=dict)
    """Clicks since it was ranked. None takes a mark back."""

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
    catalog: Catalog, db: Connection, search: Search, uploads: dict[str, bytes], first: Round
) -> None:
    size = _size(first) + len(search.vectors) + sum(map(len, uploads.values()))
    expiry.make_room(catalog, db, size)
    plain = ("id", "collection_id", "method", "method_key", "vectors", "by_visitor")
    row = {key: vars(search)[key] for key in plain}
    db.execute(insert(searches), row | {"query": search.question.to_json(), "size": size})
    db.execute(insert(rounds), _row(search.id, first))
    for hash, data in uploads.items():
        db.execute(insert(search_files), {"search_id": search.id, "hash": hash})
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
        raise NotFoundError("There is no such search. It may have expired.")
    return _search(row)


def kept(db: Connection, limit: int) -> list[Search]:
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
    return replace(Round(**row._asdict()), ranking=np.frombuffer(row.ranking, RANKED))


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
    return _OVERHEAD_BYTES + round.ranking.nbytes + _BYTES_PER_MARK * marks


def _row(search_id: str, round: Round) -> dict[str, Any]:
    return vars(round) | {"search_id": search_id, "ranking": round.ranking.tobytes()}


def _search(row: Any) -> Search:
    plain = {name: getattr(row, name) for name in Search.__annotations__ if name != "question"}
    return Search(question=Question.from_json(row.query), **plain)
