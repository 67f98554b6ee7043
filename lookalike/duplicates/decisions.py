"""This module stores the owner's decisions about duplicates, which outlive edits and moves."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Self

from sqlalchemy import ColumnElement, Connection, Select, delete, func, insert, select

from lookalike.errors import NotFoundError
from lookalike.library.lookup import Entry
from lookalike.library.tables import acceptances, dismissals, earlier_contents, keepers, pictures
from lookalike.storage.database import in_chunks, insert_new, unindexed


class Dismissals:
    """These are a collection's pictures that the owner has said aren't duplicates."""

    def __init__(self, db: Connection, collection_id: int) -> None:
        columns = dismissals.c.key, dismissals.c.covers_identical, pictures.c.id
        query = select(*columns, pictures.c.hash).join_from(dismissals, pictures)
        query = query.where(_is_in(collection_id))
        # An editor's backup of a dismissed picture must not bring the group back.
        earlier = query.join(earlier_contents).with_only_columns(*columns, earlier_contents.c.hash)
        self._by_hash: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        self._covering_identical: set[str] = set()
        for key, covers_identical, picture_id, hash in db.execute(query.union(earlier)):
            self._by_hash[hash][key].add(picture_id)
            if covers_identical:
                self._covering_identical.add(key)

    def separate(self, one: str, other: str) -> bool:
        """Return whether two contents belong to different pictures of one dismissed group."""
        ones, others = self._by_hash.get(one, {}), self._by_hash.get(other, {})
        keys = ones.keys() & (self._covering_identical if one == other else others.keys())
        return any(len(ones[key] | others[key]) > 1 for key in keys)

    def separate_any(self, hash: str, others: Iterable[str]) -> bool:
        return hash in self._by_hash and any(self.separate(hash, each) for each in others)


class Choice(NamedTuple):
    """A Choice is the owner's choice of a picture as a keeper."""

    inherited: bool
    """It was made for an identical file that has gone."""
    seen: dict[str, list[int]] | None
    """The sizes then: its own under "keeper", and the other pictures' under their ids."""


class Choices(NamedTuple):
    """These are the keepers that were chosen and the spares accepted, among some pictures."""

    chosen: dict[int, Choice]
    accepted: set[tuple[int, int]]
    """Each spare's id, with its keeper's."""
    agreed_keepers: set[int]
    """The keepers in `accepted`."""

    @classmethod
    def among(cls, db: Connection, picture_ids: Iterable[int]) -> Self:
        chosen, accepted = dict[int, Choice](), set[tuple[int, int]]()
        for ids in in_chunks(picture_ids):
            for row in db.execute(select(keepers).where(keepers.c.picture_id.in_(ids))):
                chosen[row.picture_id] = Choice(row.inherited, row.seen)
            rows = db.execute(select(acceptances).where(acceptances.c.picture_id.in_(ids)))
            accepted.update((spare, keeper) for spare, keeper in rows)
        return cls(chosen, accepted, {keeper for _, keeper in accepted})

    def was_chosen_over(self, keeper: Entry, other: Entry) -> bool:
        """Return whether the owner chose the keeper over the other, at their present sizes."""
        seen = (choice := self.chosen.get(keeper.id)) and choice.seen
        sizes = seen and (seen["keeper"], seen.get(str(other.id)))
        return sizes == ([keeper.width, keeper.height], [other.width, other.height])


def choose_keeper(db: Connection, among: Sequence[Entry], picture_id: int) -> None:
    """Choose one of these pictures, in place of any other that is or was among them."""
    for chunk in in_chunks(among):
        same = select(pictures.c.id).where(
            pictures.c.hash.in_({each.hash for each in chunk}),
            pictures.c.collection_id == chunk[0].collection_id,
        )
        db.execute(delete(keepers).where(keepers.c.picture_id.in_(same)))
    seen = {
        "keeper" if each.id == picture_id else str(each.id): [each.width, each.height]
        for each in among
    }
    db.execute(insert(keepers), {"picture_id": picture_id, "seen": seen})


def accept(db: Connection, picture_ids: Collection[int], spares: Iterable[tuple[int, int]]) -> None:
    """Replace these pictures' acceptances. `spares` has each spare's id, with its keeper's."""
    for ids in in_chunks(picture_ids):
        db.execute(delete(acceptances).where(acceptances.c.picture_id.in_(ids)))
    rows = [{"picture_id": spare, "keeper_id": keeper} for spare, keeper in spares]
    insert_new(db, acceptances, rows)


def dismiss(db: Connection, key: str, entries: Sequence[Entry]) -> None:
    shared = {"key": key, "covers_identical": len({each.hash for each in entries}) < len(entries)}
    insert_new(db, dismissals, [shared | {"picture_id": each.id} for each in entries])


def dismissed(
    db: Connection, collection_id: int, offset: int, limit: int | None
) -> dict[str, list[int]]:
    """Return the ids of the pictures of some dismissed groups, by each group's key."""
    keys = _dismissed_keys(collection_id).order_by(dismissals.c.key).offset(offset).limit(limit)
    query = select(*dismissals.c["key", "picture_id"]).join(pictures)
    query = query.where(dismissals.c.key.in_(keys), _is_in(collection_id))
    found = defaultdict(list)
    for key, picture_id in db.execute(query.order_by(dismissals.c.key, pictures.c.path)):
        found[key].append(picture_id)
    return found


def count_dismissed(db: Connection, collection_id: int) -> int:
    keys = _dismissed_keys(collection_id).subquery()
    return db.scalar(select(func.count()).select_from(keys)) or 0


def undo_dismissal(db: Connection, collection_id: int, key: str) -> None:
    is_ours = select(pictures.c.id).where(
        pictures.c.id == dismissals.c.picture_id, _is_in(collection_id)
    )
    if not db.execute(delete(dismissals).where(dismissals.c.key == key, is_ours.exists())).rowcount:
        raise NotFoundError("There is no such dismissed group.")


def _dismissed_keys(collection_id: int) -> Select[str]:
    """Select the keys of the dismissed groups that still have two pictures."""
    query = select(dismissals.c.key).join(pictures).where(_is_in(collection_id), ~pictures.c.hidden)
    return query.group_by(dismissals.c.key).having(func.count() > 1).correlate(None)


def _is_in(collection_id: int) -> ColumnElement[bool]:
    is_in: ColumnElement[bool] = unindexed(pictures.c.collection_id) == collection_id
    return is_in
