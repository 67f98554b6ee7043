"""The quick half of an import: what was read goes into the catalogue, in one transaction."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from lookalike.catalog import Catalog, features, membership, pictures
from lookalike.catalog.collections import Source
from lookalike.catalog.database import insert_new
from lookalike.catalog.membership import Placement
from lookalike.catalog.schema import contents
from lookalike.errors import TryLaterError
from lookalike.importing.found import Outcome, Verdict
from lookalike.importing.reading import REMOVED, Reading


def save(
    catalog: Catalog, db: Connection, source: Source, readings: Sequence[Reading]
) -> list[Verdict]:
    # Asked again, since the user may have removed a picture while its file was being read.
    removed = membership.removed(db, source.id, [each.placement for each in readings])
    wanted = [each for each in readings if each.placement.path not in removed]
    _save_contents(catalog, db, {each.placement.hash: each for each in wanted})
    placements = [each.placement for each in wanted]
    verdicts = _judge(db, source, placements)
    membership.place(db, source, placements)
    return verdicts + [Verdict(path, Outcome.SKIPPED, REMOVED) for path in removed]


def _save_contents(catalog: Catalog, db: Connection, readings: Mapping[str, Reading]) -> None:
    relied_on = {hash for hash, each in readings.items() if not each.content}
    if relied_on - pictures.known_contents(db, relied_on):
        raise TryLaterError("Reading some files again, since a deletion freed their features.")
    insert_new(db, contents, [each.content for each in readings.values() if each.content])
    features.save(db, {hash: each.vectors for hash, each in readings.items()})
    for hash, each in readings.items():
        if each.thumbnail:
            catalog.thumbnails.put(hash, each.thumbnail)


def _judge(db: Connection, source: Source, placements: Sequence[Placement]) -> list[Verdict]:
    before = membership.at_paths(db, source.id, [each.path for each in placements])
    held = set(membership.held(db, source.collection_id, [each.hash for each in placements]))
    verdicts = []
    for each in placements:
        old = before.get(each.path)
        if old and old.hash == each.hash and not old.missing:
            verdicts.append(Verdict(each.path, Outcome.UNCHANGED))
        else:
            verdicts.append(
                Verdict(each.path, Outcome.COPY if each.hash in held else Outcome.IMPORTED)
            )
        held.add(each.hash)
    return verdicts
