"""These functions keep the inverted index: for each term, a Roaring bitmap of its pictures' ids.

A bitmap is stored in blocks of ids, so that a change rewrites at most 32 KB.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias

from pyroaring import BitMap
from sqlalchemy import ColumnElement, Connection, bindparam, delete, or_, select

from lookalike.library.filtering import terms
from lookalike.library.tables import collections, postings, suffixes
from lookalike.storage.database import (
    in_chunks,
    insert_new,
    insert_or_update,
    is_in,
    starts_with,
    unindexed,
)

Blocks: TypeAlias = dict[int, dict[str, BitMap]]
"""Bitmaps by block and term."""
_BLOCK_BITS = 18
_BITMAPS = select(*postings.c["term", "ids"])
_IS_DERIVED = ~or_(*(starts_with(postings.c.term, kind.term("")) for kind in terms.ASSIGNED))


def by_block(pictures: Iterable[terms.Indexed]) -> Blocks:
    """Return the postings of these pictures."""
    found: Blocks = defaultdict(lambda: defaultdict(BitMap))
    for picture in pictures:
        block = found[picture.id >> _BLOCK_BITS]
        for term in terms.of(picture):
            block[term].add(picture.id)
    return found


def update(
    db: Connection, collection_id: int, came: Iterable[terms.Indexed], left: Iterable[terms.Indexed]
) -> None:
    """Update the index for pictures that have come and left. One that has changed is in both."""
    added, removed = by_block(came), by_block(left)
    # Bitmaps are read and written back, so the collection's writers must take turns.
    db.execute(
        select(collections.c.id)
        .where(collections.c.id == collection_id)
        .with_for_update(key_share=True)
    )
    for block in added.keys() | removed.keys():
        new, old = added[block], removed[block]
        changed = {term for term in new.keys() | old.keys() if new[term] != old[term]}
        in_block = postings.c.collection_id == collection_id, postings.c.block == block
        rows = db.execute(_BITMAPS.where(*in_block, is_in(db, postings.c.term, changed)))
        stored = {term: BitMap.deserialize(ids) for term, ids in rows}
        now = {term: (stored.get(term, BitMap()) - old[term]) | new[term] for term in changed}
        _save(db, collection_id, block, now)
        insert_new(db, suffixes, _suffix_rows(collection_id, changed - stored.keys()))
        if emptied := {term for term, ids in now.items() if not ids}:
            db.execute(delete(postings).where(*in_block, is_in(db, postings.c.term, emptied)))
            _delete_unused_suffixes(db, collection_id, emptied)


def assign(db: Connection, collection_id: int, bitmaps: Mapping[str, BitMap]) -> None:
    """Give each of these terms, of the `ASSIGNED` kinds, exactly these pictures."""
    statement = collections.update().where(collections.c.id == collection_id)
    db.execute(statement.values(revision=collections.c.revision + 1))
    is_ours = postings.c.collection_id == collection_id
    db.execute(delete(postings).where(is_ours, is_in(db, postings.c.term, bitmaps)))
    last = max((ids.max() for ids in bitmaps.values() if ids), default=0)
    for block in range((last >> _BLOCK_BITS) + 1):
        span = BitMap(range(block << _BLOCK_BITS, block + 1 << _BLOCK_BITS))
        _save(db, collection_id, block, {term: ids & span for term, ids in bitmaps.items()})


def rebuild(db: Connection, collection_id: int, pictures: Iterable[terms.Indexed]) -> None:
    db.execute(delete(postings).where(postings.c.collection_id == collection_id, _IS_DERIVED))
    db.execute(delete(suffixes).where(suffixes.c.collection_id == collection_id))
    for chunk in in_chunks(pictures, 50_000):
        update(db, collection_id, chunk, [])


def is_consistent(db: Connection, collection_id: int, pictures: Iterable[terms.Indexed]) -> bool:
    """Tell whether the index holds exactly these pictures."""
    due = by_block(pictures)
    due_suffixes = {(each, t) for ids in due.values() for t in ids for each in terms.suffixes_of(t)}
    query = select(*postings.c["block", "term", "ids"]).where(_IS_DERIVED)
    for block, term, ids in db.execute(query.where(postings.c.collection_id == collection_id)):
        with suppress(ValueError):
            if BitMap.deserialize(ids) == due[block].pop(term, BitMap()):
                continue
        return False
    query = select(*suffixes.c["suffix", "term"]).where(suffixes.c.collection_id == collection_id)
    return not any(due.values()) and due_suffixes == set(map(tuple, db.execute(query)))


class Postings:
    """This class reads the index of some collections."""

    def __init__(self, db: Connection, collection_ids: Sequence[int]) -> None:
        self._db, self._collection_ids = db, collection_ids

    def with_any(self, wanted: Iterable[str]) -> BitMap:
        return self._union(postings.c.term.in_(list(wanted)))

    def with_suffix(self, start: str, kind: str) -> BitMap:
        """Return the pictures with a term of this kind, in which some suffix starts so."""
        words = select(suffixes.c.term).where(
            suffixes.c.collection_id.in_(self._collection_ids),
            starts_with(suffixes.c.suffix, start),
            starts_with(unindexed(suffixes.c.term), kind),
        )
        return self._union(postings.c.term.in_(words))

    def by_name(self, kind: terms.Kind, parents: Iterable[str] = ("",)) -> "Bitmaps":
        """Return the pictures of each name of a kind that lies directly below these parents."""
        found = defaultdict(list)
        for parent in parents:
            is_child = starts_with(postings.c.term, kind.below(parent))
            for term, ids in self._db.execute(_BITMAPS.where(self._is_ours, is_child)).all():
                found[terms.name_in(term)].append(ids)
        return Bitmaps(found)

    @property
    def _is_ours(self) -> ColumnElement[bool]:
        return postings.c.collection_id.in_(self._collection_ids)

    def _union(self, condition: ColumnElement[bool]) -> BitMap:
        stored = self._db.scalars(select(postings.c.ids).where(self._is_ours, condition)).all()
        return union(map(BitMap.deserialize, stored))


class Bitmaps(Mapping[str, BitMap]):
    """This mapping unpacks a name's bitmap only when it is asked for."""

    def __init__(self, stored: Mapping[str, list[bytes]]) -> None:
        self._stored = dict(stored)

    def __getitem__(self, name: str) -> BitMap:
        return union(map(BitMap.deserialize, self._stored[name]))

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)


def union(bitmaps: Iterable[BitMap]) -> BitMap:
    return BitMap.union(BitMap(), *bitmaps)


def _save(db: Connection, collection_id: int, block: int, bitmaps: Mapping[str, BitMap]) -> None:
    shared, rows = {"collection_id": collection_id, "block": block}, []
    for term in sorted(filter(bitmaps.get, bitmaps)):
        bitmaps[term].run_optimize()
        rows.append(shared | {"term": term, "ids": bitmaps[term].serialize()})
    insert_or_update(db, postings, rows)


def _suffix_rows(collection_id: int, of_terms: Iterable[str]) -> list[dict[str, object]]:
    pairs = sorted((suffix, term) for term in of_terms for suffix in terms.suffixes_of(term))
    return [{"collection_id": collection_id, "suffix": each, "term": term} for each, term in pairs]


def _delete_unused_suffixes(db: Connection, collection_id: int, emptied: set[str]) -> None:
    elsewhere = postings.c.collection_id == collection_id, is_in(db, postings.c.term, emptied)
    unused = emptied.difference(db.scalars(select(postings.c.term).where(*elsewhere)))
    if rows := _suffix_rows(collection_id, unused):
        is_row = (column == bindparam(column.name) for column in suffixes.c)
        db.execute(delete(suffixes).where(*is_row), rows)
