"""Searches get scopes and rank by content id; the catalogue stops relying on the jobs' tables."""

from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_HASH = sa.String(64).with_variant(sa.String(64, collation="C"), "postgresql")
_BY_ROW = np.dtype([("row", "<i4"), ("distance", "<f4")])
_BY_ID = np.dtype([("id", "<i8"), ("distance", "<f4")])
_SEARCH_TABLES = ("rounds", "search_files", "searches")


def upgrade() -> None:
    op.alter_column("index_rows", "stamp", new_column_name="lineage")
    op.alter_column("contents", "signature", new_column_name="perceptual_hash")
    op.execute("CREATE INDEX ix_contents_prefix ON contents (substr(hash, 1, 15))")
    op.add_column("collections", _required("revision", sa.BigInteger, server_default="0"))
    op.add_column("jobs", sa.Column("requires", sa.Text))
    _move_holds()
    _move_reports()
    _rebuild_searches()


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _cascading(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete="CASCADE")


def _move_holds() -> None:
    op.create_table(
        "holds",
        _required("holder", sa.Integer, autoincrement=False),
        _required("name", _NAME),
        _required("hash", _HASH),
        sa.PrimaryKeyConstraint("holder", "name", name="pk_holds"),
    )
    op.create_index("ix_holds_hash", "holds", ["hash"])
    op.execute(
        "INSERT INTO holds SELECT job_id, path, stored_hash FROM job_files "
        "WHERE stored_hash IS NOT NULL"
    )
    op.drop_index("ix_job_files_stored_hash", "job_files")
    op.drop_column("job_files", "stored_hash")


def _move_reports() -> None:
    op.create_table(
        "reports",
        _required("job_id", sa.Integer),
        _required("report", sa.JSON),
        sa.Column("classes", sa.JSON),
        _cascading("reports", "job_id", "jobs"),
        sa.PrimaryKeyConstraint("job_id", name="pk_reports"),
    )
    op.execute(
        "INSERT INTO reports SELECT report.job_id, report.data, classes.data "
        "FROM job_outputs AS report LEFT JOIN job_outputs AS classes "
        "ON classes.job_id = report.job_id AND classes.number = -2 WHERE report.number = -1"
    )
    op.execute("DELETE FROM job_outputs WHERE number < 0")


def _rebuild_searches() -> None:
    """SQLite can't change a column, and dropping a table would cascade, so all three are copied."""
    for name in _SEARCH_TABLES:
        op.execute(f"CREATE TABLE old_{name} AS SELECT * FROM {name}")  # noqa: S608
        op.drop_table(name)
    op.create_index("ix_old_rounds", "old_rounds", ["search_id"])
    op.create_index("ix_old_searches", "old_searches", ["id"])
    searches, rounds = _create_search_tables()
    db = op.get_bind()
    old_search = sa.text("SELECT * FROM old_searches WHERE id = :id").columns(
        query=sa.JSON, kept=sa.Boolean, by_visitor=sa.Boolean, vectors=sa.LargeBinary
    )
    old_rounds = sa.text("SELECT * FROM old_rounds WHERE search_id = :id").columns(
        marks=sa.JSON, draft=sa.JSON, ranking=sa.LargeBinary
    )
    for search_id in db.scalars(sa.text("SELECT id FROM old_searches")).all():
        search = db.execute(old_search, {"id": search_id}).one()._asdict()
        db.execute(searches.insert(), _with_scope(search))
        for round in db.execute(old_rounds, {"id": search_id}).all():
            db.execute(rounds.insert(), _by_content(db, round._asdict(), search["collection_id"]))
    op.execute("INSERT INTO search_files SELECT search_id, hash FROM old_search_files")
    for name in _SEARCH_TABLES:
        op.drop_table(f"old_{name}")


def _with_scope(search: dict[str, Any]) -> dict[str, Any]:
    features = search.pop("vectors")
    count = len(search["query"]["examples"]) + bool(search["query"]["text"])
    return search | {
        "scope": {"collection_ids": [search["collection_id"]], "folder": ""},
        "features": features,
        "feature_sizes": [len(features) // count] * count,
    }


def _by_content(db: sa.Connection, round: dict[str, Any], collection_id: int) -> dict[str, Any]:
    log_id, length, most_similar = map(round.pop, ("index_id", "horizon", "most_similar"))
    old = np.frombuffer(round["ranking"], _BY_ROW)
    query = sa.text(
        "SELECT position, hash FROM index_rows WHERE index_id = :log AND position IN :at"
    )
    query = query.bindparams(sa.bindparam("at", expanding=True))
    ids = {
        position: int(hash[:15], 16) + 1
        for start in range(0, len(old), 1000)
        for position, hash in db.execute(
            query, {"log": log_id, "at": old["row"][start : start + 1000].tolist()}
        )
    }
    # If the index has been rebuilt since, its rows are gone, and the round is ranked when opened.
    ranking = np.array([(ids[row], far) for row, far in old.tolist() if row in ids], _BY_ID)
    step = round.pop("depth")
    return round | {
        "step": step,
        "ranking": ranking.tobytes(),
        "snapshot": [[collection_id, log_id, length]],
        "tiers": {} if most_similar is None else {"most similar": 0, "others": most_similar},
    }


def _create_search_tables() -> tuple[sa.Table, sa.Table]:
    searches = op.create_table(
        "searches",
        _required("id", sa.String(32)),
        sa.Column("collection_id", sa.Integer),
        _required("scope", sa.JSON),
        _required("method", sa.Text),
        _required("query", sa.JSON),
        _required("current_round", sa.Integer),
        _required("kept", sa.Boolean),
        _required("used_at", sa.Double),
        _required("size", sa.BigInteger),
        _required("method_key", sa.Text),
        _required("features", sa.LargeBinary),
        _required("feature_sizes", sa.JSON),
        _required("by_visitor", sa.Boolean, server_default=sa.false()),
        _cascading("searches", "collection_id", "collections"),
        sa.PrimaryKeyConstraint("id", name="pk_searches"),
    )
    op.create_index("ix_searches_collection_id", "searches", ["collection_id"])
    op.create_index("ix_searches_kept_used_at_size", "searches", ["kept", "used_at", "size"])
    op.create_table(
        "search_files",
        _required("search_id", sa.String(32)),
        _required("hash", _HASH),
        _cascading("search_files", "search_id", "searches"),
        sa.PrimaryKeyConstraint("search_id", "hash", name="pk_search_files"),
    )
    op.create_index("ix_search_files_hash", "search_files", ["hash"])
    rounds = op.create_table(
        "rounds",
        _required("search_id", sa.String(32)),
        _required("number", sa.Integer, autoincrement=False),
        sa.Column("parent", sa.Integer),
        _required("step", sa.Integer),
        _required("marks", sa.JSON),
        _required("draft", sa.JSON),
        _required("snapshot", sa.JSON),
        _required("total", sa.Integer),
        _required("tiers", sa.JSON),
        _required("ranking", sa.LargeBinary),
        _cascading("rounds", "search_id", "searches"),
        sa.PrimaryKeyConstraint("search_id", "number", name="pk_rounds"),
    )
    return searches, rounds
