"""A collection's exact and near copies, in groups. Nothing is ever deleted."""

import os
import tempfile
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, delete, insert, select

from lookalike.catalog import Catalog, lookup, originals, pairs
from lookalike.catalog.database import in_chunks
from lookalike.catalog.lookup import Entry
from lookalike.catalog.schema import contents, duplicates, members
from lookalike.catalog.scopes import Scope
from lookalike.duplicates import candidates
from lookalike.duplicates.perceptual_hash import PERCEPTUAL_HASH
from lookalike.methods import Progress

_RECORD = np.dtype([("hash", "S64"), *PERCEPTUAL_HASH.descr])
_PAGE = 5000


@dataclass(frozen=True)
class Group:
    number: int
    pictures: list[Entry]
    """The largest first."""

    @property
    def is_exact(self) -> bool:
        return len({picture.hash for picture in self.pictures}) == 1


def find(catalog: Catalog, collection_id: int, progress: Progress) -> list[list[str]]:
    """Groups of content hashes. A group of one is a file that is there several times."""
    held = select(members.c.hash, members.c.pictures, contents.c.perceptual_hash).where(
        members.c.collection_id == collection_id,
        members.c.pictures > 0,
        members.c.hash == contents.c.hash,
    )
    repeated: set[str] = set()
    with tempfile.TemporaryFile(dir=catalog.settings.data_dir) as spool, catalog.reading() as db:
        after = ""
        while rows := db.execute(
            held.where(members.c.hash > after).order_by(members.c.hash).limit(_PAGE)
        ).all():
            after = rows[-1].hash
            spool.writelines(row.hash.encode() + row.perceptual_hash for row in rows)
            repeated.update(row.hash for row in rows if row.pictures > 1)
        if not after:
            return []
        spool.flush()
        records = np.memmap(spool, _RECORD, "r")
        near = candidates.group(records, lambda done, total: progress("Comparing", done, total))
        groups = [sorted(hash.decode() for hash in records["hash"][group]) for group in near]
    groups += [[hash] for hash in repeated.difference(*groups)]
    return sorted(groups, key=lambda group: (-len(group), group))


def save(db: Connection, collection_id: int, groups: list[list[str]]) -> None:
    db.execute(delete(duplicates).where(duplicates.c.collection_id == collection_id))
    rows = (
        {"collection_id": collection_id, "number": number, "hash": hash}
        for number, group in enumerate(groups)
        for hash in group
    )
    for chunk in in_chunks(rows):
        db.execute(insert(duplicates), chunk)


def groups_between(
    catalog: Catalog, db: Connection, collection_id: int, start: int, stop: int
) -> list[Group]:
    """Groups that have since shrunk to one picture are left out."""
    query = select(duplicates.c.number, duplicates.c.hash).where(
        duplicates.c.collection_id == collection_id, duplicates.c.number.between(start, stop - 1)
    )
    rows = db.execute(query.order_by("number", "hash")).all()
    copies = lookup.copies(db, collection_id, (hash for _, hash in rows))
    found: dict[int, list[Entry]] = {}
    jpeg_of = pairs.among(db, Scope((collection_id,)), copies)
    listed = set(map(tuple, rows))
    for number, hash in rows:
        if (number, jpeg_of.get(hash)) in listed:  # A shot's RAW file is no spare copy of its JPEG.
            continue
        found.setdefault(number, []).extend(_distinct_files(catalog, copies.get(hash, [])))
    return [
        Group(number, sorted(entries, key=lambda entry: (-entry.width * entry.height, -entry.size)))
        for number, entries in found.items()
        if len(entries) > 1
    ]


def _distinct_files(catalog: Catalog, copies: list[Entry]) -> list[Entry]:
    """A file that has moved, or become a link, since the last scan must not pass for a spare."""
    files: dict[object, Entry] = {}
    for entry in copies:
        path = originals.path_of(catalog, entry)
        if entry.stored or entry.offline:
            files[entry.id] = entry
        elif os.access(path, os.F_OK) and ((real := path.resolve()) not in files or real == path):
            files[real] = entry
    return list(files.values())
