"""A round's confirmed matches, and duplicates that are checked on pixels and can be decided on."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_HASH = sa.String(64).with_variant(sa.String(64, collation="C"), "postgresql")
_COLLECTION = {"collection_id": "collections.id"}


def upgrade() -> None:
    op.add_column("rounds", sa.Column("findings", sa.JSON(none_as_null=True)))
    op.add_column(
        "duplicates", sa.Column("kind", sa.Text, nullable=False, server_default="unchecked")
    )
    op.add_column("duplicates", sa.Column("place", sa.Integer, nullable=False, server_default="0"))
    op.add_column("duplicates", sa.Column("reason", sa.Text, nullable=False, server_default=""))
    op.create_index("ix_duplicates_kind_hash", "duplicates", ["kind", "hash"])
    _create(
        "compared",
        _COLLECTION | {"hash": "contents.hash"},
        sa.Column("has_camera_data", sa.Boolean),
    )
    _create(
        "relations",
        _COLLECTION | dict.fromkeys(["one", "other"], "contents.hash"),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("view", sa.Double, nullable=False),
    )
    _create("dismissals", _COLLECTION | {"key": "", "hash": ""})
    _create("acceptances", _COLLECTION | {"key": ""})
    _create("keepers", {"picture_id": "pictures.id"})
    for table, name in [("compared", "hash"), ("relations", "one"), ("relations", "other")]:
        op.create_index(f"ix_{table}_{name}", table, [name])


def _create(table: str, keys: dict[str, str], *others: sa.schema.SchemaItem) -> None:
    """`keys` has the columns of the primary key, each with what it refers to."""
    op.create_table(
        table,
        *(
            sa.Column(
                name,
                sa.Integer() if name.endswith("_id") else _HASH,
                nullable=False,
                autoincrement=False,
            )
            for name in keys
        ),
        *others,
        *(
            sa.ForeignKeyConstraint([name], [target], name=f"fk_{table}_{name}", ondelete="CASCADE")
            for name, target in keys.items()
            if target
        ),
        sa.PrimaryKeyConstraint(*keys, name=f"pk_{table}"),
    )
