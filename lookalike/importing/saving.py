"""The quick half of an import: what was read goes into the catalogue, in one transaction."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select, true

from lookalike.catalog import Catalog, features, lookup, membership, removals, schema, thumbnails
from lookalike.catalog.database import insert_new
from lookalike.catalog.membership import Placement
from lookalike.catalog.sources import Source, SourceKind
from lookalike.errors import TryLaterError
from lookalike.importing import links
from lookalike.importing.reading import REMOVED, DecodedFile
from lookalike.importing.source_files import FileOutcome, Outcome


def save_contents(
    catalog: Catalog, db: Connection, source: Source, files: Sequence[DecodedFile]
) -> None:
    """The larger part of the writing, which needs no turn at the collection."""
    # Asked again, since the user may have removed a picture while its file was being read.
    rejected = removals.rejected(db, source, [each.placement for each in files])
    in_order = sorted(files, key=lambda each: each.placement.hash)  # Or writers could deadlock.
    wanted = (each for each in in_order if each.placement.path not in rejected)
    decoded = {each.placement.hash: each for each in wanted}
    relied_on = {hash for hash, each in decoded.items() if not each.content}
    if relied_on - lookup.known_contents(db, relied_on):
        raise TryLaterError("Reading some files again, since a deletion freed their features.")
    new = [each.content | {"details": each.metadata} for each in decoded.values() if each.content]
    insert_new(db, schema.contents, new)
    features.save(db, {hash: each.vectors for hash, each in decoded.items()})
    made = {hash: each.thumbnail for hash, each in decoded.items() if each.thumbnail}
    for hash in lookup.outdated_contents(db, made):  # Its old thumbnail tells what needs mending.
        del made[hash]
    thumbnails.save(catalog, db, made)


def place(db: Connection, source: Source, placements: Sequence[Placement]) -> list[FileOutcome]:
    """For files whose contents have been saved."""
    removals.identify_spares(db, source, placements)
    skipped = dict.fromkeys(removals.rejected(db, source, placements), REMOVED)
    placements = [each for each in placements if each.path not in skipped]
    for path, other in links.settle_aliases(db, source, placements).items():
        skipped[path] = f"It is the very file that the collection has as {other}."
    outcomes = _place(db, source, [each for each in placements if each.path not in skipped])
    return outcomes + [FileOutcome(path, Outcome.SKIPPED, why) for path, why in skipped.items()]


def _place(db: Connection, source: Source, placements: Sequence[Placement]) -> list[FileOutcome]:
    before = membership.at_paths(db, source.id, [each.path for each in placements])
    same = {
        each.path: old
        for each in placements
        if (old := before.get(each.path)) and old.hash == each.hash
    }
    new = [each for each in placements if each.path not in same]
    origins = _origins(db, source, new, {row.id for row in same.values()})
    held = set(membership.held(db, source.collection_id, [each.hash for each in placements]))
    outcomes = []
    for each in placements:
        if each.path in same and not same[each.path].missing:
            outcomes.append(FileOutcome(each.path, Outcome.UNCHANGED))
        elif each.path in origins:
            former = origins[each.path].path.partition(membership.VACATED)[0]
            outcomes.append(FileOutcome(each.path, Outcome.MOVED, former))
        else:
            outcome = Outcome.COPY if each.hash in held else Outcome.IMPORTED
            outcomes.append(FileOutcome(each.path, outcome))
        held.add(each.hash)
    membership.move(
        db, source, {origins[each.path].id: each for each in new if each.path in origins}
    )
    membership.place(db, source, placements)
    if source.kind == SourceKind.UPLOADS:
        removals.welcome(db, source, placements)
    return outcomes


def _origins(
    db: Connection, source: Source, new: Sequence[Placement], staying: set[int]
) -> dict[str, Any]:
    """By path, the picture that went from elsewhere with the same bytes, and so keeps its id."""
    if not source.can_rescan:
        return {}
    table, gone = schema.pictures, defaultdict(list)
    query = select(*table.c["id", "hash", "path"]).where(
        table.c.hash.in_({each.hash for each in new}),
        table.c.collection_id == source.collection_id,
        table.c.missing == true(),
        table.c.stored == (source.kind != SourceKind.FOLDER),
    )
    for row in db.execute(query):
        if row.id not in staying:
            gone[row.hash].append(row)
    origins = {}
    for each in new:
        if candidates := gone[each.hash]:
            name = posixpath.basename(each.path)
            origin = max(candidates, key=lambda row: (posixpath.basename(row.path) == name, row.id))
            candidates.remove(origin)
            origins[each.path] = origin
    return origins
