"""These functions store tags, the owner's marks for them, and which pictures have them.

Marks refer to pictures, and so follow their edits and moves. A tag's pictures are a term of the
inverted index: its classifier's guesses, overruled by the marks.
"""

import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection, delete, insert, select, update

from lookalike.errors import ConflictError, InvalidInputError
from lookalike.library import collections, lookup, visibility
from lookalike.library.filtering import postings
from lookalike.library.filtering.matching import Matches
from lookalike.library.filtering.postings import Postings
from lookalike.library.filtering.terms import Kind
from lookalike.library.lookup import Entry
from lookalike.library.scopes import Scope, no_such_tag
from lookalike.library.tables import pictures, tag_marks, tags
from lookalike.pictures import Position
from lookalike.storage.database import insert_new, insert_or_update, is_in, rows_in

_MARKS = select(tag_marks, *pictures.c["hash", "collection_id"]).join_from(tag_marks, pictures)


class Estimate(NamedTuple):
    """An Estimate has ranges that hold the truth about nine times in ten."""

    precision: tuple[float, float]
    """The share of a tag's pictures that belong to it."""
    recall: tuple[float, float]
    """The share of those that belong to it that it has found."""


@dataclass(frozen=True)
class StoredTag:
    id: int = field(repr=False)
    name: str
    public: bool = field(repr=False)
    scope: Scope = field(repr=False)
    method: str = field(repr=False)
    """The method that ranked its search."""
    estimate: Estimate | None = field(repr=False)
    """None until it has enough marks of both kinds."""
    note: str = field(repr=False)
    """What keeps it from judging its whole scope with that method, if anything."""
    search_id: str = field(repr=False)
    version: int = field(repr=False)
    applied_version: int = field(repr=False)
    seen_until: int = field(repr=False)

    @property
    def is_updating(self) -> bool:
        """Tell whether its guesses have yet to take in the latest marks or pictures."""
        return self.applied_version < self.version

    def covers(self, collection_id: int) -> bool:
        return self.scope.collection_ids is None or collection_id in self.scope.collection_ids


@dataclass(frozen=True)
class Tag(StoredTag):
    """A Tag says yes or no for every picture in its scope."""

    size: int
    relevant: int
    """How many pictures the owner has said yes to. The rest of its `size` are guesses."""
    irrelevant: int
    new: int
    """How many of its guesses have arrived since the owner last looked."""
    collections: tuple[str, ...] | None = field(repr=False)
    """The names of those that it looks in, or None for all."""
    has_public_collection: bool = field(repr=False)
    """Without one, visitors see nothing of it, even if it is public."""

    @property
    def filters(self) -> dict[str, str]:
        """Return the filters that a picture must pass to be guessed."""
        return self.scope.filters.given


class PictureIds(NamedTuple):
    """PictureIds has the ids of a tag's pictures, of its marks, and of its new guesses."""

    tagged: BitMap
    relevant: BitMap
    irrelevant: BitMap
    new: BitMap


class Mark(NamedTuple):
    relevant: bool
    box: str | None = None
    """Where the owner has put the object."""
    position: Position | None = None
    """The frame or page that it teaches by."""


class Verdict(NamedTuple):
    """A Verdict is what a tag says about one picture."""

    is_tagged: bool
    is_marked: bool
    """Whether that is the owner's own word, and no guess."""


def every(db: Connection) -> list[StoredTag]:
    return [_stored(row) for row in db.execute(select(tags).order_by(tags.c.name))]


def by_id(db: Connection, tag_id: int) -> StoredTag | None:
    row = db.execute(select(tags).where(tags.c.id == tag_id)).first()
    return _stored(row) if row else None


def named(db: Connection, name: str) -> StoredTag:
    try:
        row = db.execute(select(tags).where(tags.c.name == _checked(name))).first()
    except InvalidInputError:
        row = None
    if row is None:
        raise no_such_tag(name)
    return _stored(row)


def counted(db: Connection, some: Iterable[StoredTag]) -> list[Tag]:
    shown = Scope().matches(db)
    found = []
    for tag in some:
        size, yes, no, new = map(len, picture_ids(db, tag, shown))
        among = collections.every(db, tag.scope.collection_ids)
        names = tuple(each.name for each in among) if tag.scope.collection_ids else None
        found.append(
            Tag(
                **vars(tag),
                size=size,
                relevant=yes,
                irrelevant=no,
                new=new,
                collections=names,
                has_public_collection=any(each.public for each in among),
            )
        )
    return found


def picture_ids(db: Connection, tag: StoredTag, among: Matches | None = None) -> PictureIds:
    """Return its pictures that can be seen just now."""
    shown = (among := among or Scope().matches(db)).ids()
    tagged = among.postings.with_any([Kind.TAG.term(tag.name)]) & shown
    yes, no = (each & shown for each in _marked(db, tag))
    new = tagged - yes
    new.remove_range(0, tag.seen_until + 1)
    return PictureIds(tagged, yes, no, new)


def verdicts(db: Connection, entry: Entry) -> dict[str, Verdict]:
    """Return what each tag says of a picture. A visitor learns only which public ones it has."""
    has = Postings(db, [entry.collection_id]).by_name(Kind.TAG)
    held = {name for name in has if entry.id in has[name]}
    if visibility.is_visitor(db):
        return dict.fromkeys(sorted(held & visibility.public_tags(db)), Verdict(True, False))
    marked = set(db.scalars(select(tag_marks.c.tag_id).where(tag_marks.c.picture_id == entry.id)))
    return {
        tag.name: Verdict(tag.name in held, tag.id in marked)
        for tag in every(db)
        if tag.covers(entry.collection_id)
    }


def create(db: Connection, name: str, scope: Scope, method: str, search_id: str) -> StoredTag:
    row = {"name": (name := _free_name(db, name)), "scope": scope.to_json(), "method": method}
    seen_until = lookup.last_picture_id(db)
    db.execute(insert(tags), row | {"search_id": search_id, "seen_until": seen_until})
    return named(db, name)


def rename(db: Connection, tag: StoredTag, name: str) -> str:
    """Give it another name, and return that as it is stored."""
    if (name := _free_name(db, name, tag)) != tag.name:
        old, new = Kind.TAG.term(tag.name), Kind.TAG.term(name)
        for each in tag.scope.ids(db):
            postings.assign(db, each, {old: BitMap(), new: stored_ids(db, tag, each)})
        change(db, tag, name=name)
    return name


def publish(db: Connection, tag: StoredTag, *, public: bool) -> None:
    change(db, tag, public=public)
    for each in tag.scope.ids(db):
        postings.assign(db, each, {})  # So that visitors' cached filters are worked out again.


def note_seen(db: Connection, tag: StoredTag) -> None:
    """Mark its current pictures as seen. Those that it has yet to judge will count."""
    tagged = picture_ids(db, tag).tagged
    change(db, tag, seen_until=max(tagged.max() if tagged else 0, tag.seen_until))


def drop(db: Connection, tag: StoredTag) -> None:
    for each in tag.scope.ids(db):
        postings.assign(db, each, {Kind.TAG.term(tag.name): BitMap()})
    db.execute(delete(tags).where(tags.c.id == tag.id))


def change(db: Connection, tag: StoredTag, **values: Any) -> None:
    db.execute(update(tags).where(tags.c.id == tag.id).values(**values))


def outdate(db: Connection, tag: StoredTag) -> None:
    """Record that its guesses must be made again."""
    change(db, tag, version=tags.c.version + 1)


def set_marks(db: Connection, tag: StoredTag, marks: Mapping[Entry, Mark | None]) -> None:
    """Mark these pictures and their identical files. None takes a mark back."""
    by_hash, now = {entry.hash: mark for entry, mark in marks.items()}, time.time()
    earlier = rows_in(db, _MARKS.where(tag_marks.c.tag_id == tag.id), pictures.c.hash, by_hash)
    hashes = {row.picture_id: row.hash for row in earlier} | {e.id: e.hash for e in marks}
    is_replaced = tag_marks.c.tag_id == tag.id, is_in(db, tag_marks.c.picture_id, hashes)
    db.execute(delete(tag_marks).where(*is_replaced))
    boxes = {row.hash: row.box for row in earlier}
    rows = [
        {"tag_id": tag.id, "picture_id": picture_id, "relevant": mark.relevant, "marked_at": now}
        | {"box": mark.box or boxes.get(hash), "time": None, "page": None}
        | (vars(mark.position) if mark.position else {})
        for picture_id, hash in hashes.items()
        if (mark := by_hash[hash])
    ]
    insert_or_update(db, tag_marks, rows)
    outdate(db, tag)
    assign(db, tag, dict.fromkeys(tag.scope.ids(db)))


def latest_marks(db: Connection, tag: StoredTag, limit: int | None = None) -> dict[str, Mark]:
    """Return the latest marks by content, oldest first, even of pictures that are hidden."""
    query = _MARKS.where(tag_marks.c.tag_id == tag.id)
    rows = db.execute(query.order_by(tag_marks.c.marked_at, pictures.c.hash))
    found = {row.hash: Mark(row.relevant, row.box, Position.of(row.time, row.page)) for row in rows}
    return dict(list(found.items())[-limit:]) if limit else found


def stored_ids(db: Connection, tag: StoredTag, collection_id: int) -> BitMap:
    """Return its pictures in a collection, even those that are hidden."""
    return Postings(db, [collection_id]).with_any([Kind.TAG.term(tag.name)])


def assign(db: Connection, tag: StoredTag, guesses: Mapping[int, BitMap | None]) -> None:
    """Store its guesses, by collection, with the marks laid over them. None keeps the old ones."""
    _mark_copies(db, tag, guesses)
    for collection_id, guessed in guesses.items():
        old, (yes, no) = stored_ids(db, tag, collection_id), _marked(db, tag, collection_id)
        if (new := ((old if guessed is None else guessed) | yes) - no) != old:
            postings.assign(db, collection_id, {Kind.TAG.term(tag.name): new})


def apply_marks_of(db: Connection, picture_ids: Collection[int]) -> None:
    """Let the marks that these pictures have inherited overrule the guesses."""
    rows = rows_in(db, _MARKS, tag_marks.c.picture_id, picture_ids)
    for tag_id, collection_id in sorted({(row.tag_id, row.collection_id) for row in rows}):
        if (tag := by_id(db, tag_id)) and tag.covers(collection_id):
            assign(db, tag, {collection_id: None})


def _mark_copies(db: Connection, tag: StoredTag, collection_ids: Collection[int]) -> None:
    """Give the unmarked identical files of marked pictures the same marks, to keep as their own."""
    copy = pictures.alias()
    query = (
        select(tag_marks, copy.c.id, copy.c.collection_id)
        .join_from(tag_marks, pictures)
        .join(copy, (copy.c.hash == pictures.c.hash) & (copy.c.id != pictures.c.id))
        .where(tag_marks.c.tag_id == tag.id)
    )
    rows = [
        {column.name: row[column] for column in tag_marks.c} | {"picture_id": row[copy.c.id]}
        for row in db.execute(query).mappings()
        if row[copy.c.collection_id] in collection_ids
    ]
    insert_new(db, tag_marks, rows)


def _marked(db: Connection, tag: StoredTag, only_in: int | None = None) -> tuple[BitMap, BitMap]:
    """Return the pictures that are marked yes, and those that are marked no."""
    query = select(*tag_marks.c["picture_id", "relevant"], pictures.c.collection_id)
    rows = db.execute(query.join_from(tag_marks, pictures).where(tag_marks.c.tag_id == tag.id))
    yes, no = BitMap(), BitMap()
    for row in rows:
        if only_in in {None, row.collection_id}:
            (yes if row.relevant else no).add(row.picture_id)
    return yes, no


def _stored(row: Any) -> StoredTag:
    estimate = row.estimate and Estimate(*map(tuple, row.estimate))
    return StoredTag(**row._asdict() | {"scope": Scope.from_json(row.scope), "estimate": estimate})


def _checked(name: str) -> str:
    return collections.checked_name(name, "A tag's")


def _free_name(db: Connection, name: str, renamed: StoredTag | None = None) -> str:
    """Return a name as it is stored, unless another tag has it, in whatever case."""
    name = _checked(name)
    for id, taken in db.execute(select(*tags.c["id", "name"])).all():
        if taken.casefold() == name.casefold() and not (renamed and renamed.id == id):
            raise ConflictError(f"There is already a tag named {taken!r}.")
    return name
