"""This is the quick half of an import, which saves what was read in one transaction."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, select

from lookalike.derived import decoding, features
from lookalike.errors import TryLaterError
from lookalike.importing import wang
from lookalike.importing.identity import Identified
from lookalike.importing.reading import DecodedFile
from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.library import lookup, membership, removals, tables
from lookalike.library.membership import Placement
from lookalike.library.sources import Source, SourceKind
from lookalike.media import metadata
from lookalike.media.metadata import Stated
from lookalike.storage.backend import Backend
from lookalike.storage.database import insert_new


def save_contents(backend: Backend, db: Connection, files: Sequence[DecodedFile]) -> None:
    """Save contents, features and thumbnails, which needs no lock on the collection."""
    in_order = sorted(files, key=lambda each: each.placement.hash)  # Or writers could deadlock.
    read = {each.placement.hash: each for each in in_order}
    relied_on = {hash for hash, each in read.items() if not each.decoded}
    if relied_on - lookup.known_contents(db, relied_on):
        raise TryLaterError("Reading some files again, since a deletion freed their features.")
    new = {hash: each.decoded for hash, each in read.items() if each.decoded}
    rows = [each.row | _metadata_columns(read[hash].metadata) for hash, each in new.items()]
    insert_new(db, tables.contents, rows)
    # An outdated content keeps its thumbnails, which tell its job whether the pixels have changed.
    current = new.keys() - lookup.outdated_contents(db, new)
    made = {item: data for hash in sorted(current) for item, data in new[hash].thumbnails.items()}
    decoding.save_items(backend, db, made)
    features.save(db, {hash: v for each in read.values() for hash, v in each.vectors.items()})


def _metadata_columns(details: Stated | None) -> dict[str, Any]:
    return {"details": details, "metadata_version": 0 if details is None else metadata.VERSION}


def place(
    db: Connection, source: Source, files: Sequence[Placement], identified: Identified
) -> list[FileOutcome]:
    """Give each file to the picture that it is, or else to a new one. Its content is saved."""
    at_path = membership.at_paths(db, source.id, (each.path for each in files))
    known = _revalidate(db, files, identified, at_path)
    hashes = {each.hash for each in files}
    held = set(membership.held(db, source.collection_id, hashes))
    displaced = {row.id for row in at_path.values()} - {row.id for row in known.values()}
    membership.mark_gone(db, source.collection_id, displaced)
    pairs = ((known[each.path], each) for each in files if each.path in known)
    membership.move(db, source, {row.id: _with_wang_label(row, file) for row, file in pairs})
    removal_ids = {path: row.removal_id for path, row in known.items() if row.removal_id}
    removals.retain(db, set(removal_ids.values()))

    new, excluded = [each for each in files if each.path not in known], {}
    if source.kind == SourceKind.UPLOADS:  # Uploading a picture again is a wish to have it.
        for removal_id in set(removal_ids.values()):
            removals.undo(db, removals.get(db, removal_id))
        removals.make_spares(db, source.collection_id, hashes)
        removal_ids = {}
    else:
        excluded = removals.applying_to(db, source.collection_id, {each.hash for each in new})
        removal_ids |= {each.path: excluded[each.hash] for each in new if each.hash in excluded}
        removals.retain(db, set(excluded.values()))
    membership.add(db, source, new, excluded)

    outcomes = []
    for each in files:
        row = known.get(each.path)
        if each.path in removal_ids:
            outcomes.append(FileOutcome(each.path, Outcome.SKIPPED, removals.REMOVED))
            continue
        if row and (row.source_id, row.path) != (source.id, each.path) and row.source_id:
            outcomes.append(FileOutcome(each.path, Outcome.MOVED, row.path))
        elif row and row.hash == each.hash and not row.gone_at:
            outcomes.append(FileOutcome(each.path, Outcome.UNCHANGED))
        else:
            outcomes.append(
                FileOutcome(each.path, Outcome.COPY if each.hash in held else Outcome.IMPORTED)
            )
        held.add(each.hash)
    return outcomes


def _revalidate(
    db: Connection, files: Sequence[Placement], identified: Identified, at_path: Identified
) -> Identified:
    """Return the pictures' present rows, leaving out any that another import has placed since."""
    ids = [row.id for each in files if (row := identified[each.path])]
    now = {
        row.id: row
        for row in db.execute(select(tables.pictures).where(tables.pictures.c.id.in_(ids)))
    }
    known = {}
    for each in files:
        then, there = identified[each.path], at_path.get(each.path)
        row = then and now.get(then.id)
        if there and there.hash == each.hash:
            known[each.path] = there
        elif row and row.hash == then.hash and (row.gone_at or _place_of(row) == _place_of(then)):
            known[each.path] = row
    return known


def _place_of(row: Any) -> tuple[int | None, str, float]:
    return row.source_id, row.path, row.gone_at


def _with_wang_label(row: Any, file: Placement) -> Placement:
    """Let a Wang picture keep its class as its label, although an edit has changed its hash."""
    by_name = wang.class_of(posixpath.basename(file.path), file.hash, declared=True)
    is_wang = row.label == by_name and row.label != posixpath.dirname(row.path)
    return replace(file, label=row.label) if is_wang else file
