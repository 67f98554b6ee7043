"""These functions look up the text that a collection's methods have read in its pictures.

A content has that text in a collection for as long as it is listed in such a method's log there.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import TypeAlias

from sqlalchemy import Connection, and_, func, select

from lookalike.library.filtering import words
from lookalike.library.filtering.phrases import BARRIER
from lookalike.library.tables import features, index_rows, indexes, items
from lookalike.methods.transcript import Transcript
from lookalike.pictures import Position
from lookalike.storage.database import rows_in

Transcripts: TypeAlias = dict[Position | None, Transcript]
"""Those of one content, by frame or page, in order. A single picture's position is None."""

_LOGS = select(*indexes.c["id", "method_key"]).where(indexes.c.transcribes).order_by("method")


def of_contents(
    db: Connection, collection_id: int, hashes: Collection[str]
) -> dict[str, Transcripts]:
    """Return the transcripts of those contents in which something was read."""
    found = defaultdict[str, Transcripts](dict)
    for log_id, key in db.execute(_LOGS.where(indexes.c.collection_id == collection_id)).all():
        is_listed = select(index_rows.c.hash).where(
            index_rows.c.index_id == log_id,
            index_rows.c.hash == items.c.hash,
            index_rows.c.retired_at.is_(None),
        )
        query = (
            select(*items.c["hash", "part_of", "time", "page"], features.c.vector)
            .join(features, and_(features.c.hash == items.c.hash, features.c.method_key == key))
            .where(func.length(features.c.vector) > 0, items.c.box.is_(None), is_listed.exists())
        )
        rows = [row for by in items.c["hash", "part_of"] for row in rows_in(db, query, by, hashes)]
        for row in sorted(rows, key=lambda row: row.page or row.time or 0):
            position, transcript = (
                Position.of(row.time, row.page),
                Transcript.from_bytes(row.vector),
            )
            found[row.part_of or row.hash].setdefault(position, transcript)
    return dict(found)


def texts_of(transcripts: Transcripts) -> dict[Position | None, str]:
    """Return their texts, without the frames whose words the frame before them had too."""
    found, shown = {}, set[str]()
    for position, transcript in transcripts.items():
        own = set(words.split(text := transcript.text))
        if not (position and position.time is not None and own <= shown):
            found[position], shown = text, own
    return found


def joined(transcripts: Transcripts) -> str | None:
    """Return the value of a picture's column `recognised`."""
    return BARRIER.join(texts_of(transcripts).values()) or None
