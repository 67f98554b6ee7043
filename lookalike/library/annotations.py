"""This module fills the columns that a picture is filtered and found by.

They come from its file's metadata, its sidecar, its record and the text in it, and are made again
whenever one of those changes.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, select, update

from lookalike.library import side_files, sidecar_names, transcripts
from lookalike.library.filtering import postings, terms
from lookalike.library.side_files import SideFile
from lookalike.library.tables import collections, contents, pictures, records
from lookalike.media import metadata
from lookalike.media.metadata import Metadata, Stated
from lookalike.storage.database import in_chunks, rows_in

_DERIVED = ("taken", "folded_path", "details", "words", "recognised")
_WITH_INPUTS = (
    select(*pictures.c["id", "collection_id", "source_id", "path", "label", "hash", *_DERIVED])
    .add_columns(contents.c.details.label("embedded"), records.c.fields)
    .add_columns(*contents.c["kind", "text"])
    .join_from(pictures, contents, contents.c.hash == pictures.c.hash)
    .outerjoin(records, records.c.picture_id == pictures.c.id)
    .where(~pictures.c.hidden)
)
_SET = update(pictures).where(pictures.c.id == bindparam("picture"))


class Annotated(NamedTuple):
    """These are the facts about a picture that the counters and the inverted index need."""

    id: int
    source_id: int
    hash: str
    path: str
    label: str
    details: Metadata
    words: str


def remake(db: Connection, *where: ColumnElement[bool]) -> list[Annotated]:
    """Make the columns of visible pictures that have just come or changed. The caller counts."""
    return _remake(db, db.execute(_WITH_INPUTS.where(*where)).all())


def refresh(db: Connection, *where: ColumnElement[bool]) -> None:
    by_collection = defaultdict(list)
    for row in db.execute(_WITH_INPUTS.where(*where)).all():
        by_collection[row.collection_id].append(row)
    for collection_id, rows in by_collection.items():
        postings.update(db, collection_id, _remake(db, rows), rows)
        statement = update(collections).where(collections.c.id == collection_id)
        db.execute(statement.values(revision=collections.c.revision + 1))


def refresh_text(db: Connection, collection_id: int, hashes: Collection[str] | None = None) -> None:
    """Refresh the pictures of these contents that have, or had, recognised text.

    Without `hashes`, refresh all that had some.
    """
    is_ours = pictures.c.collection_id == collection_id
    had = select(pictures.c.hash).where(is_ours, pictures.c.recognised.is_not(None))
    if hashes is None:
        changed = set(db.scalars(had))
    else:
        changed = {row.hash for row in rows_in(db, had, pictures.c.hash, hashes)}
        changed.update(transcripts.of_contents(db, collection_id, hashes))
    for chunk in in_chunks(changed):
        refresh(db, is_ours, pictures.c.hash.in_(chunk))


def save_embedded(db: Connection, by_hash: Mapping[str, Stated]) -> None:
    if by_hash:
        rows = [{"content": hash, "details": details} for hash, details in by_hash.items()]
        statement = update(contents).where(contents.c.hash == bindparam("content"))
        db.execute(statement.values(metadata_version=metadata.VERSION), rows)
        refresh(db, pictures.c.hash.in_(by_hash))


def save_side_files(db: Connection, source_id: int, files: Mapping[str, SideFile | None]) -> None:
    """Save a source's side files, and refresh the pictures beside them. None deletes one."""
    near = select(pictures.c.id).where(
        pictures.c.source_id == source_id,
        pictures.c.folded_path >= bindparam("first"),
        pictures.c.folded_path <= bindparam("last"),
    )
    ranges = set(map(sidecar_names.range_of_pictures, side_files.save(db, source_id, files)))
    ids = {id for first, last in ranges for id in db.scalars(near, {"first": first, "last": last})}
    for chunk in in_chunks(ids):
        refresh(db, pictures.c.id.in_(chunk))


def _remake(db: Connection, rows: Sequence[Any]) -> list[Annotated]:
    sidecars = {
        source_id: side_files.sidecars_of(
            db, source_id, (row.path for row in rows if row.source_id == source_id)
        )
        for source_id in {row.source_id for row in rows}
    }
    read = {
        id: transcripts.of_contents(db, id, {row.hash for row in rows if row.collection_id == id})
        for id in {row.collection_id for row in rows}
    }
    annotated, changed = [], []
    for row in rows:
        name = row.path.rpartition("/")[2]
        details = metadata.combined(
            row.embedded or Stated(), sidecars[row.source_id][row.path], name
        )
        if row.kind != "picture":
            details["kind"] = row.kind
        recognised = transcripts.joined(read[row.collection_id].get(row.hash, {}))
        texts = row.text or "", recognised or ""
        words = terms.words_of(row.path, row.label, details, row.fields, *texts)
        folded_path = sidecar_names.folded(row.path)
        made = details.get("taken", ""), folded_path, details or None, words, recognised
        if made != (row.taken, row.folded_path, row.details, row.words, row.recognised):
            changed.append({"picture": row.id, **dict(zip(_DERIVED, made, strict=True))})
        annotated.append(
            Annotated(row.id, row.source_id, row.hash, row.path, row.label, details, words)
        )
    if changed:
        db.execute(_SET, changed)
    return annotated
