"""Which decoder read each content, and which decoders each source has been offered to."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_DECODERS = {
    "image/jpeg": "jpeg:1",
    "image/png": "png:1",
    "image/webp": "webp:1",
    "image/gif": "gif:1",
    "image/bmp": "bmp:1",
    "image/x-icon": "ico:1",
    "image/x-portable-anymap": "pnm:1",
    "image/avif": "heif:1",
    "image/heif": "heif:1",
}


def upgrade() -> None:
    op.add_column("sources", sa.Column("edition", sa.Integer, nullable=False, server_default="0"))
    op.add_column("contents", sa.Column("decoder", sa.Text, nullable=False, server_default=""))
    contents = sa.table("contents", sa.column("media_type"), sa.column("decoder"))
    media_type = contents.c.media_type
    op.execute(contents.update().where(media_type == "image/mpo").values(media_type="image/jpeg"))
    op.execute(
        contents.update().values(decoder=sa.case(_DECODERS, value=media_type, else_="tiff:1"))
    )
    op.create_index("ix_contents_decoder", "contents", ["decoder"])
