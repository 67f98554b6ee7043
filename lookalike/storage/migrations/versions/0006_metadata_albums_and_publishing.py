"""Metadata, words, records, facets, albums, watched folders, and collections that are public."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_HASH = sa.String(64).with_variant(sa.String(64, collation="C"), "postgresql")
_DETAILS = sa.JSON(none_as_null=True)
_FORGET = "INSERT INTO words (words, rowid, text) VALUES ('delete', old.id, old.words);"
_LEARN = "INSERT INTO words (rowid, text) VALUES (new.id, new.words);"
_FULL_TEXT = {
    "sqlite": [
        "CREATE VIRTUAL TABLE words USING fts5"
        "(text, content='', tokenize='ascii', detail='none', columnsize=0)",
        "INSERT INTO words (rowid, text) SELECT id, words FROM pictures",
        f"CREATE TRIGGER words_added AFTER INSERT ON pictures BEGIN {_LEARN} END",
        f"CREATE TRIGGER words_removed AFTER DELETE ON pictures BEGIN {_FORGET} END",
        "CREATE TRIGGER words_changed AFTER UPDATE OF words ON pictures"
        f" BEGIN {_FORGET} {_LEARN} END",
    ],
    "postgresql": [
        "CREATE INDEX words ON pictures"
        " USING gin (array_to_tsvector(string_to_array(btrim(words), ' ')))"
    ],
}


def upgrade() -> None:
    for table, column in [
        ("collections", _required("public", sa.Boolean, server_default=sa.false())),
        ("collections", _required("follows_setting", sa.Boolean, server_default=sa.false())),
        ("sources", _required("watched", sa.Boolean, server_default=sa.true())),
        ("pictures", _required("taken", _NAME, server_default="")),
        ("pictures", _required("camera", _NAME, server_default="")),
        ("pictures", sa.Column("details", _DETAILS)),
        ("pictures", _required("words", sa.Text, server_default="")),
        ("contents", sa.Column("details", _DETAILS)),
    ]:
        op.add_column(table, column)
    op.execute("UPDATE collections SET follows_setting = true")
    _create_tables()
    for table, *names in [
        ("pictures", "collection_id", "missing", "taken", "path", "id"),
        ("pictures", "collection_id", "camera", "missing", "taken", "path", "id"),
        ("records", "collection_id"),
        ("album_items", "hash"),
        ("album_items", "picture_id"),
        ("album_items", "album_id", "id"),
    ]:
        op.create_index("_".join(["ix", table, *names]), table, names)
    unread = sa.text("details IS NULL")
    op.create_index(
        "ix_contents_unread", "contents", ["hash"], sqlite_where=unread, postgresql_where=unread
    )
    for statement in _FULL_TEXT[op.get_bind().dialect.name]:
        op.execute(statement)


def _create_tables() -> None:
    _create(
        "side_files",
        ["source_id", "path"],
        _owner("side_files", "source"),
        _required("path", _NAME),
        _required("size", sa.BigInteger),
        _required("modified", sa.BigInteger),
        sa.Column("details", _DETAILS),
    )
    _create(
        "records",
        ["picture_id"],
        _required("picture_id", sa.Integer, autoincrement=False),
        _owner("records", "collection"),
        _required("fields", sa.JSON),
    )
    _create(
        "facets",
        ["collection_id", "kind", "parent", "name"],
        _owner("facets", "collection"),
        _required("kind", sa.Text),
        _required("parent", _NAME),
        _required("name", _NAME),
        _required("pictures", sa.Integer),
    )
    _create(
        "albums",
        ["id"],
        _required("id", sa.Integer),
        _required("name", _NAME),
        sa.UniqueConstraint("name", name="uq_albums_name"),
    )
    _create(
        "album_items",
        ["id"],
        _required("id", sa.Integer),
        _owner("album_items", "album"),
        _required("hash", _HASH),
        _required("picture_id", sa.Integer),
        sa.UniqueConstraint("album_id", "hash", name="uq_album_items_album_id_hash"),
    )


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _owner(table: str, noun: str) -> sa.Column[Any]:
    target = sa.ForeignKey(f"{noun}s.id", name=f"fk_{table}_{noun}_id", ondelete="CASCADE")
    return sa.Column(f"{noun}_id", sa.Integer, target, nullable=False)


def _create(table: str, keys: list[str], *parts: sa.schema.SchemaItem) -> None:
    key = sa.PrimaryKeyConstraint(*keys, name=f"pk_{table}")
    op.create_table(table, *parts, key, sqlite_autoincrement=keys == ["id"])
