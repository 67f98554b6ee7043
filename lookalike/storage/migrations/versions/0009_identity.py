"""A picture keeps its row through removal and absence, and the owner's work refers to that row."""

import hashlib
import time
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_HASH = sa.String(64).with_variant(sa.String(64, collation="C"), "postgresql")
_LONG_AGO = 1
"""The time of a disappearance that wasn't recorded. Adding the id keeps the times distinct."""
_VISIBILITY_INDEXES = [
    ["hash", "collection_id", "{}"],
    ["collection_id", "{}", "path", "id"],
    ["collection_id", "label", "{}", "path", "id"],
    ["collection_id", "{}", "taken", "path", "id"],
    ["collection_id", "camera", "{}", "taken", "path", "id"],
    ["collection_id", "camera", "{}", "path", "id"],
]


def upgrade() -> None:
    keepers, acceptances = _decisions()
    op.drop_table("keepers")
    op.drop_table("acceptances")
    _alter_pictures()
    _create("earlier_contents", _picture("picture_id"), sa.Column("hash", _HASH))
    op.create_index("ix_earlier_contents_hash", "earlier_contents", ["hash"])
    op.create_index("ix_contents_thumbnail_checksum", "contents", ["thumbnail_checksum"])
    _move_removals()
    _alter_album_items()
    _move_dismissals()
    table = _create("keepers", _picture("picture_id"))
    op.bulk_insert(table, [{"picture_id": each} for each in keepers])
    op.add_column(
        "keepers", sa.Column("inherited", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.bulk_insert(
        _create("acceptances", _picture("picture_id"), _picture("keeper_id")), acceptances
    )
    op.create_index("ix_acceptances_keeper_id", "acceptances", ["keeper_id"])
    _doubt_offline_folders()
    _add_high_water_marks()


def _rows(statement: str, **values: Any) -> list[Any]:
    return list(op.get_bind().execute(sa.text(statement), values))


def _run(statement: str, **values: Any) -> None:
    op.get_bind().execute(sa.text(statement), values)


def _picture(name: str) -> sa.Column[Any]:
    return sa.Column(name, sa.Integer, autoincrement=False)


def _create(table: str, *keys: sa.Column[Any]) -> sa.Table:
    """Create a table of key columns. Those that are named as ids refer to pictures."""
    references = (
        sa.ForeignKeyConstraint(
            [each.name], ["pictures.id"], name=f"fk_{table}_{each.name}", ondelete="CASCADE"
        )
        for each in keys
        if each.name.endswith("_id")
    )
    primary = sa.PrimaryKeyConstraint(*(each.name for each in keys), name=f"pk_{table}")
    return op.create_table(table, *keys, *references, primary)


def _alter(table: str) -> Any:
    """SQLite rebuilds the table, which must go on never reusing an id."""
    return op.batch_alter_table(table, table_kwargs={"sqlite_autoincrement": True})


def _alter_pictures() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    if is_sqlite:
        triggers = _rows("SELECT sql FROM sqlite_master WHERE type = 'trigger'")
        last_ids = _rows("SELECT seq FROM sqlite_sequence WHERE name = 'pictures'")
    for columns in _VISIBILITY_INDEXES:
        op.drop_index("_".join(["ix_pictures", *columns]).format("missing"), "pictures")
    op.alter_column("pictures", "missing", new_column_name="hidden")
    op.add_column("pictures", sa.Column("gone_at", sa.Double, nullable=False, server_default="0"))
    op.add_column("pictures", sa.Column("removal_id", sa.Integer))
    with _alter("pictures") as table:
        table.drop_constraint("uq_pictures_source_id_path")
        table.drop_constraint("fk_pictures_source_id")
        table.alter_column("source_id", existing_type=sa.Integer, nullable=True)
        table.create_foreign_key(
            "fk_pictures_source_id", "sources", ["source_id"], ["id"], ondelete="SET NULL"
        )
        table.create_unique_constraint(
            "uq_pictures_source_id_path_gone_at", ["source_id", "path", "gone_at"]
        )
    if is_sqlite:
        for (statement,) in triggers:
            op.execute(statement)
        _run("DELETE FROM sqlite_sequence WHERE name = 'pictures'")
        for (last_id,) in last_ids:
            _run("INSERT INTO sqlite_sequence VALUES ('pictures', :id)", id=last_id)
    _run(f"UPDATE pictures SET gone_at = id + {_LONG_AGO} WHERE hidden")  # noqa: S608
    for number, path in _rows("SELECT id, path FROM pictures WHERE hidden AND path LIKE '%//%'"):
        _run("UPDATE pictures SET path = :path WHERE id = :id", path=path.split("//")[0], id=number)
    for columns in _VISIBILITY_INDEXES:
        names = [each.format("hidden") for each in columns]
        op.create_index("_".join(["ix_pictures", *names]), "pictures", names)
    for name, condition in {"gone_at": "> 0", "removal_id": "IS NOT NULL"}.items():
        where = sa.text(f"{name} {condition}")
        op.create_index(
            f"ix_pictures_{name}", "pictures", [name], sqlite_where=where, postgresql_where=where
        )


def _move_removals() -> None:
    """Give each removed picture its row again."""
    for removal in _rows(
        "SELECT removals.*, kind FROM removals LEFT JOIN sources ON sources.id = source_id"
        " ORDER BY removals.id DESC"
    ):
        _restore_row(removal)
    _run(
        "UPDATE pictures SET removal_id = (SELECT max(id) FROM removals WHERE NOT is_spare"
        " AND removals.hash = pictures.hash AND removals.collection_id = pictures.collection_id)"
        " WHERE hidden AND removal_id IS NULL"
    )
    for columns in ("picture_id", "hash", "source_id_path"):
        op.drop_index(f"ix_removals_{columns}", "removals")
    with _alter("removals") as table:
        table.drop_constraint("fk_removals_source_id")
        for name in ("source_id", "path", "label", "hash", "size", "modified", "stored"):
            table.drop_column(name)
        table.alter_column("picture_id", existing_type=sa.Integer, nullable=False)
        table.create_foreign_key(
            "fk_removals_picture_id", "pictures", ["picture_id"], ["id"], ondelete="CASCADE"
        )
    op.create_index("ix_removals_picture_id", "removals", ["picture_id"])


def _restore_row(removal: Any) -> None:
    is_taken = _rows(
        "SELECT id FROM pictures WHERE source_id = :source AND path = :path AND gone_at = 0",
        source=removal.source_id,
        path=removal.path,
    )
    # Format 0001 kept a removed picture's hash or else its path, and no id.
    is_at_path = removal.kind not in {None, "uploads"} and (removal.picture_id or not removal.hash)
    row = {name: getattr(removal, name) for name in ("collection_id", "source_id", "path", "label")}
    row |= {
        "hash": removal.hash or "",
        "size": removal.size,
        "modified": removal.modified if removal.retained else 0,  # So that it is read again.
        "stored": bool(removal.stored and removal.retained),
        "hidden": True,
        "gone_at": 0 if is_at_path and not is_taken else _LONG_AGO / (1 + removal.id),
        "removal_id": removal.id,
    }
    row |= {"id": removal.picture_id} if removal.picture_id else {}
    table = sa.table("pictures", *map(sa.column, {"id", *row}))
    picture_id = op.get_bind().scalar(sa.insert(table).values(row).returning(table.c.id))
    _run(
        "UPDATE removals SET picture_id = :picture WHERE id = :id",
        picture=picture_id,
        id=removal.id,
    )


def _alter_album_items() -> None:
    """An item's hash becomes that of its picture's present content."""
    op.add_column("album_items", sa.Column("stand_in_id", sa.Integer))
    with _alter("album_items") as table:
        table.drop_constraint("uq_album_items_album_id_hash")
    op.create_index("ix_album_items_stand_in_id", "album_items", ["stand_in_id"])
    edited = "FROM pictures WHERE pictures.id = picture_id AND pictures.hash != album_items.hash"
    _run(
        "INSERT INTO earlier_contents SELECT DISTINCT picture_id, hash FROM album_items"  # noqa: S608
        f" WHERE EXISTS (SELECT 1 {edited})"
    )
    _run(f"UPDATE album_items SET hash = (SELECT hash {edited}) WHERE EXISTS (SELECT 1 {edited})")  # noqa: S608


def _move_dismissals() -> None:
    rows = _rows(
        "SELECT key, id FROM dismissals JOIN pictures"
        " ON pictures.hash = dismissals.hash AND pictures.collection_id = dismissals.collection_id"
    )
    op.drop_table("dismissals")
    table = _create("dismissals", _picture("picture_id"), sa.Column("key", _HASH))
    op.bulk_insert(table, [{"key": key, "picture_id": number} for key, number in rows])
    op.create_index("ix_dismissals_key", "dismissals", ["key"])


def _decisions() -> tuple[set[int], list[dict[str, int]]]:
    """Return the chosen keepers, and each accepted spare with its keeper.

    An acceptance was a digest of its group. It also stored the suggested keeper as if chosen.
    """
    keepers = {number for (number,) in _rows("SELECT picture_id FROM keepers")}
    accepted = {key for (key,) in _rows("SELECT key FROM acceptances")}
    groups, acceptances = defaultdict(list), []
    for row in _rows(
        "SELECT duplicates.collection_id, number, id, pictures.hash, path, stored FROM duplicates"
        " JOIN pictures ON pictures.hash = duplicates.hash"
        " AND pictures.collection_id = duplicates.collection_id"
        " WHERE kind = 'copies' AND NOT missing"
        " ORDER BY place, pictures.hash, stored, path"
    ):
        groups[row.collection_id, row.number].append(row)
    for rows in groups.values():
        best = (row for row in rows if row.hash == rows[0].hash)
        suggested = min(best, key=lambda row: (row.stored, len(row.path.rpartition("/")[2]))).id
        keeper = next((row.id for row in rows if row.id in keepers), suggested)
        named = ["copies", keeper, sorted((row.id, row.hash) for row in rows)]
        digest = hashlib.sha256(str(named).encode()).hexdigest()
        if f"{min(row.hash for row in rows)[:16]}-{digest[:16]}" in accepted:
            keepers -= {suggested}
            acceptances += [
                {"picture_id": row.id, "keeper_id": keeper} for row in rows if row.id != keeper
            ]
    return keepers, acceptances


def _doubt_offline_folders() -> None:
    """Withhold all offline folders from visitors, until a scan finds their drives unmounted."""
    kind = sa.JSON(none_as_null=True)
    op.add_column("sources", sa.Column("withheld_folders", kind))
    table = sa.table("sources", sa.column("offline"), sa.column("withheld_folders", kind))
    op.execute("UPDATE sources SET withheld_folders = offline_folders")
    op.get_bind().execute(sa.update(table).where(table.c.offline).values(withheld_folders=[""]))


def _add_high_water_marks() -> None:
    """Count all departures so far as settled, and all pictures as older than any round."""
    op.add_column(
        "collections", sa.Column("settled_until", sa.Double, nullable=False, server_default="0")
    )
    _run("UPDATE collections SET settled_until = :now", now=time.time())
    op.add_column(
        "rounds", sa.Column("last_picture_id", sa.Integer, nullable=False, server_default="0")
    )
    _run("UPDATE rounds SET last_picture_id = (SELECT coalesce(max(id), 0) FROM pictures)")
