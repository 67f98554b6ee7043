"""This module limits a visitor's connection to public collections, with no trace of the others."""

from sqlalchemy import Boolean, Connection, bindparam, or_

from lookalike.library.tables import collections

COLLECTION_IS_VISIBLE = or_(collections.c.public, bindparam("sees_all", type_=Boolean))
"""Every statement that finds collections or pictures has this, and takes `parameters`."""


def is_visitor(db: Connection) -> bool:
    return bool(db.get_execution_options().get("for_visitor"))


def parameters(db: Connection) -> dict[str, bool]:
    return {"sees_all": not is_visitor(db)}
