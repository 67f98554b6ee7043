"""This module limits a visitor's connection to public collections, with no trace of the others."""

from sqlalchemy import Boolean, Connection, bindparam, or_, select

from lookalike.library.tables import collections, sources, tags

SEES_ALL = bindparam("sees_all", type_=Boolean)
COLLECTION_IS_VISIBLE = or_(collections.c.public, SEES_ALL)
"""Every statement that finds collections or pictures has this, and takes `parameters`."""


def is_visitor(db: Connection) -> bool:
    return bool(db.get_execution_options().get("for_visitor"))


def withholding(db: Connection) -> set[int]:
    """Return the ids of the collections that have pictures which this user isn't shown.

    Visitors aren't shown offline pictures whose files may have been deleted.
    """
    query = select(sources.c.collection_id).where(sources.c.withheld_folders.is_not(None))
    return set(db.scalars(query) if is_visitor(db) else ())


def awaiting_consent(db: Connection) -> set[int]:
    """Return the ids of the collections in which this user sees every file as a single picture."""
    query = select(collections.c.id).where(collections.c.awaits_consent)
    return set(db.scalars(query) if is_visitor(db) else ())


def public_tags(db: Connection) -> set[str]:
    """Return the names of the tags that visitors may use."""
    return set(db.scalars(select(tags.c.name).where(tags.c.public)))


def parameters(db: Connection) -> dict[str, bool]:
    return {"sees_all": not is_visitor(db)}
