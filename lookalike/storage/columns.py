"""These helpers declare tables. A change to any table needs a migration in `migrations/`."""

from typing import Any

from sqlalchemy import Boolean, Column, ForeignKey, Integer, MetaData, String, Table, Text, false

REVISION = "0019"
"""The format of the tables: the number of the latest migration."""

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)
# Sorted by code point in both databases, so that both list pictures in the same order.
NAME = Text().with_variant(Text(collation="C"), "postgresql")
HASH = String(64).with_variant(String(64, collation="C"), "postgresql")


def is_id(number: int) -> bool:
    """Tell whether a number is in the range that both databases accept for an id."""
    return 0 < number < 2**31


def required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def flag(name: str) -> Column[Any]:
    return required(name, Boolean, server_default=false())


def key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def owned_by(name: str, target: str, **options: Any) -> Column[Any]:
    return required(name, ForeignKey(target, ondelete="CASCADE"), **options)


def numbered(name: str, *parts: Any) -> Table:
    """Declare a table whose ids are never reused, since they stand in URLs and file names."""
    number = Column("id", Integer, primary_key=True)
    return Table(name, metadata, number, *parts, sqlite_autoincrement=True)
