"""The owner's decisions about duplicates. They outlive edits and moves of the files."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Self

from sqlalchemy import Connection, delete, insert, select

from lookalike.catalog.database import in_chunks, insert_new
from lookalike.catalog.filters import unindexed
from lookalike.catalog.lookup import Entry
from lookalike.catalog.schema import acceptances, dismissals, earlier_contents, keepers, pictures


class Dismissals:
    """The pictures of a collection that the owner has said are no duplicates of one another."""

    def __init__(self, db: Connection, collection_id: int) -> None:
        query = select(dismissals.c.key, pictures.c.id, pictures.c.hash).join_from(
            dismissals, pictures
        )
        query = query.where(unindexed(pictures.c.collection_id) == collection_id)
        # An editor's backup of a dismissed picture must not bring the group back.
        earlier = query.join(earlier_contents).with_only_columns(
            dismissals.c.key, pictures.c.id, earlier_contents.c.hash
        )
        self._by_hash: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        for key, picture_id, hash in db.execute(query.union(earlier)):
            self._by_hash[hash][key].add(picture_id)

    def separate(self, one: str, other: str) -> bool:
        """Return whether two contents belong to different pictures of one dismissed group."""
        ones, others = self._by_hash.get(one, {}), self._by_hash.get(other, {})
        return any(len(ones[key] | others[key]) > 1 for key in ones.keys() & others.keys())

    def separate_any(self, hash: str, others: Iterable[str]) -> bool:
        return hash in self._by_hash and any(self.separate(hash, each) for each in others)


class Choices(NamedTuple):
    """The keepers that were chosen and the spares that were accepted, among some pictures."""

    chosen: dict[int, bool]
    """By id, whether the choice was inherited from an identical file."""
    accepted: set[tuple[int, int]]
    """Each spare's id, with its keeper's."""

    @classmethod
    def among(cls, db: Connection, picture_ids: Iterable[int]) -> Self:
        chosen, accepted = dict[int, bool](), set[tuple[int, int]]()
        for ids in in_chunks(picture_ids):
            chosen |= db.execute(select(keepers).where(keepers.c.picture_id.in_(ids))).all()
            rows = db.execute(select(acceptances).where(acceptances.c.picture_id.in_(ids)))
            accepted.update((spare, keeper) for spare, keeper in rows)
        return cls(chosen, accepted)


def choose_keeper(db: Connection, among: Sequence[Entry], picture_id: int) -> None:
    """Choose one of these pictures, in place of any other that is or was among them."""
    for chunk in in_chunks(among):
        same = select(pictures.c.id).where(
            pictures.c.hash.in_({each.hash for each in chunk}),
            pictures.c.collection_id == chunk[0].collection_id,
        )
        db.execute(delete(keepers).where(keepers.c.picture_id.in_(same)))
    db.execute(insert(keepers), {"picture_id": picture_id})


def accept(db: Connection, picture_ids: Collection[int], spares: Iterable[tuple[int, int]]) -> None:
    """Replace these pictures' acceptances. `spares` has each spare's id, with its keeper's."""
    for ids in in_chunks(picture_ids):
        db.execute(delete(acceptances).where(acceptances.c.picture_id.in_(ids)))
    rows = [{"picture_id": spare, "keeper_id": keeper} for spare, keeper in spares]
    insert_new(db, acceptances, rows)


def dismiss(db: Connection, key: str, picture_ids: Iterable[int]) -> None:
    insert_new(db, dismissals, [{"key": key, "picture_id": each} for each in picture_ids])
