"""These functions hide pictures from visitors while their files may have been deleted.

To the owner they are offline: their folder has vanished or been replaced, as when a drive is away.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import URL, ColumnElement, Connection, or_, select

from lookalike.library import facets, visibility
from lookalike.library.facets import Counts
from lookalike.library.lookup import in_folder
from lookalike.library.tables import collections, pictures, sources

_FOLDERS = select(*sources.c["collection_id", "id", "withheld_folders"]).where(
    sources.c.withheld_folders.is_not(None)
)


@dataclass(frozen=True)
class Tally:
    """A Tally is what has to be taken off a collection's counters."""

    pictures: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    facets: Counts = field(default_factory=Counts)


_latest_tallies: dict[tuple[URL, int], tuple[int, Tally]] = {}
"""By database and collection, each with the revision that it is of."""


def conditions(db: Connection, collection_ids: Sequence[int]) -> dict[int, ColumnElement[bool]]:
    """Return, by collection, the test for a picture that is withheld from whoever is looking."""
    tests: dict[int, list[ColumnElement[bool]]] = defaultdict(list)
    for collection_id, source_id, folders in (
        db.execute(_FOLDERS) if visibility.is_visitor(db) else ()
    ):
        if collection_id in collection_ids:
            tests[collection_id] += [
                (pictures.c.source_id == source_id) & in_folder(each) for each in folders
            ]
    return {collection_id: or_(*folder_tests) for collection_id, folder_tests in tests.items()}


def tallies(db: Connection, collection_ids: Sequence[int]) -> dict[int, Tally]:
    """Count what is withheld, for each collection that has any such pictures."""
    found = {}
    for collection_id, is_withheld in conditions(db, collection_ids).items():
        current = select(collections.c.revision).where(collections.c.id == collection_id)
        revision, key = db.execute(current).scalar_one(), (db.engine.url, collection_id)
        if key not in _latest_tallies or _latest_tallies[key][0] != revision:
            query = select(*pictures.c["path", "label", "taken", "camera"])
            rows = db.execute(query.where(is_withheld, ~pictures.c.hidden)).all()
            labels = Counter(row.label for row in rows)
            _latest_tallies[key] = revision, Tally(len(rows), labels, facets.counts_of(rows))
        found[collection_id] = _latest_tallies[key][1]
    return found


def counts(db: Connection, collection_ids: Sequence[int], kind: str, parent: str) -> Counter[str]:
    """Count the withheld pictures in each folder, date or camera directly below a parent."""
    found = Counter[str]()
    for tally in tallies(db, collection_ids).values():
        found.update({key[2]: n for key, n in tally.facets.items() if key[:2] == (kind, parent)})
    return found
