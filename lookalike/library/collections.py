"""These functions create, find, rename and publish collections, and read their counters."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace

from sqlalchemy import Connection, bindparam, select, update

from lookalike.errors import ConflictError, InvalidInputError, NotFoundError
from lookalike.library import visibility
from lookalike.library.filtering.matching import Matches
from lookalike.library.tables import collections
from lookalike.storage.columns import is_id
from lookalike.storage.database import insert_new

MAX_NAME_LENGTH = 100
SAMPLES = "Samples"
"""The name of the generated collection, which has no say in which method ranks the others."""


@dataclass(frozen=True)
class Collection:
    id: int
    name: str
    picture_count: int
    content_count: int
    """The pictures, with identical files counted once."""
    revision: int = field(repr=False)
    public: bool
    awaits_consent: bool = field(default=False, repr=False)
    """Whether it leaves out videos and documents, since it was published before those were read."""
    public_text: bool = field(default=False, repr=False)
    """Whether, while it is public, visitors may search and see the text read in its pictures."""


_VISIBLE = select(*(collections.c[each.name] for each in fields(Collection))).where(
    visibility.COLLECTION_IS_VISIBLE
)
_ALL = _VISIBLE.where(collections.c.name.is_not(None)).order_by(collections.c.name)
_NAMED = _VISIBLE.where(collections.c.name == bindparam("name"))
_BY_IDS = _ALL.where(collections.c.id.in_(bindparam("ids")))


def _is_valid(name: str) -> bool:
    return (
        0 < len(name) <= MAX_NAME_LENGTH
        and name not in {".", ".."}
        and not any(char in "/\\" or unicodedata.category(char) in {"Cc", "Cs"} for char in name)
    )


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def checked_name(name: str, whose: str = "A collection's") -> str:
    if not _is_valid(name := _tidy(name)):
        raise InvalidInputError(
            f"{whose} name has 1 to {MAX_NAME_LENGTH} characters, no slashes, and not just dots."
        )
    return name


def every(db: Connection, ids: Sequence[int] | None = None) -> list[Collection]:
    rows = db.execute(_ALL if ids is None else _BY_IDS, {"ids": ids, **visibility.parameters(db)})
    return _as_seen(db, [Collection(*row) for row in rows])


def named(db: Connection, name: str, expected_id: int | None = None) -> Collection:
    """Return the collection with this name. With `expected_id`, refuse one with another id."""
    if collection := find(db, name):
        if expected_id not in {None, collection.id}:
            raise ConflictError(f"{collection.name} is now another collection. Reload the page.")
        return collection
    raise NotFoundError(f"There is no collection named {_tidy(name)!r}.")


def by_id(db: Connection, collection_id: int) -> Collection:
    if is_id(collection_id) and (found := every(db, [collection_id])):
        return found[0]
    raise NotFoundError("That collection has been deleted.")


def find(db: Connection, name: str) -> Collection | None:
    wanted = {"name": (name := _tidy(name)), **visibility.parameters(db)}
    row = _is_valid(name) and db.execute(_NAMED, wanted).first()
    return _as_seen(db, [Collection(*row)])[0] if row else None


def ensure(db: Connection, name: str) -> Collection:
    insert_new(db, collections, [{"name": checked_name(name)}])
    return named(db, name)


def rename(db: Connection, collection: Collection, name: str) -> None:
    name = checked_name(name)
    if (other := find(db, name)) and other.id != collection.id:
        raise ConflictError(f"There is already a collection named {name!r}.")
    db.execute(update(collections).where(collections.c.id == collection.id).values(name=name))


def publish(db: Connection, collection: Collection, *, public: bool) -> None:
    db.execute(update(collections).where(collections.c.id == collection.id).values(public=public))


def publish_text(db: Connection, collection: Collection, *, public: bool) -> None:
    statement = update(collections).where(collections.c.id == collection.id)
    db.execute(statement.values(public_text=public, revision=collections.c.revision + 1))


def record_consent(db: Connection, collection: Collection) -> None:
    statement = update(collections).where(collections.c.id == collection.id)
    db.execute(statement.values(awaits_consent=False, revision=collections.c.revision + 1))


def private_ids(db: Connection) -> set[int]:
    return set(db.scalars(select(collections.c.id).where(~collections.c.public)))


def hide(db: Connection, collection: Collection) -> None:
    """Hide a collection and free its name, as the first step of deleting it."""
    db.execute(update(collections).where(collections.c.id == collection.id).values(name=None))


def _as_seen(db: Connection, found: list[Collection]) -> list[Collection]:
    """Take the pictures that are withheld from a visitor off the counts."""
    withholding = visibility.withholding(db)
    for at, each in enumerate(found):
        if each.id in withholding:
            count = len(Matches(db, [each.id]).ids())
            found[at] = replace(
                each, picture_count=count, content_count=min(each.content_count, count)
            )
    return found
