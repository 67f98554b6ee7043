"""From related pairs to groups. Each member is related to its group's centre, so none chains."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select, update

from lookalike.catalog import Catalog, lookup, originals, pairs
from lookalike.catalog.database import in_chunks
from lookalike.catalog.schema import duplicates, members
from lookalike.catalog.scopes import Scope
from lookalike.duplicates import keepers
from lookalike.duplicates.candidates import Comparer
from lookalike.duplicates.comparison import Kind, Relation, is_colourless
from lookalike.duplicates.decisions import Dismissals
from lookalike.duplicates.keepers import Merit
from lookalike.duplicates.tables import compared, relations

_MOST_LOOKED_AT = 2000
"""Of a centre's friends' friends."""


@dataclass(frozen=True)
class Grouped:
    kind: str
    hashes: list[str]
    """The one to keep first."""
    reasons: Sequence[str] = ()
    """For keeping each, if those before it are gone. A crop has none."""


class Grouper:
    def __init__(self, catalog: Catalog, collection_id: int, comparer: Comparer) -> None:
        self._catalog, self._collection_id, self._comparer = catalog, collection_id, comparer
        self._related: dict[str, dict[str, Relation]] = defaultdict(dict)
        with catalog.reading() as db:
            rows = db.execute(
                select(relations).where(relations.c.collection_id == collection_id)
            ).all()
            own = members.c.collection_id == collection_id, members.c.pictures > 1
            repeated = db.scalars(select(members.c.hash).where(*own))
            named = {*repeated, *(hash for row in rows for hash in (row.one, row.other))}
            self._entries = lookup.copies(db, collection_id, named)
            # A shot's RAW file is no spare copy of its JPEG.
            paired = pairs.among(db, Scope((collection_id,)), named).keys()
            self._dismissals = Dismissals(db, collection_id)
        for _, one, other, *relation in rows:
            if {one, other} <= self._entries.keys() and not {one, other} & paired:
                self._related[other][one] = Relation(*relation)
                self._related[one][other] = Relation(*relation).reversed()

    def groups(self) -> list[Grouped]:
        """Copies, the largest groups first; then similar shots, with one picture of each."""
        copies = [self._by_merit(views) for views in self._stars(set(self._related), Kind.COPIES)]
        grouped = {hash for group in copies for hash in group.hashes}
        copies += [
            Grouped(Kind.COPIES, [hash], ["They are identical files."])
            for hash, entries in self._entries.items()
            if len(entries) > 1
            and hash not in grouped
            and not self._dismissals.separate(hash, hash)
        ]
        shots = set(self._related) - {hash for group in copies for hash in group.hashes[1:]}
        similar = [
            Grouped(Kind.SIMILAR, sorted(views)) for views in self._stars(shots, Kind.SIMILAR)
        ]
        return sorted(
            copies + similar, key=lambda each: (each.kind, -len(each.hashes), each.hashes)
        )

    def _stars(self, free: set[str], kind: Kind) -> Iterator[dict[str, float]]:
        """Each group's contents, with how much of the scene they show."""

        def centrality(hash: str) -> tuple[float, int, str]:
            own = [each.view for each in self._related[hash].values() if each.kind == kind]
            entry = self._entries[hash][0]
            weight = max([1, *own]) if kind == Kind.COPIES else -len(own)
            return round(weight, 1), -entry.width * entry.height, hash

        for centre in sorted(free, key=centrality):
            if centre in free and len(views := self._around(centre, free, kind)) > 1:
                free -= views.keys()
                yield views

    def _around(self, centre: str, free: set[str], kind: Kind) -> dict[str, float]:
        """Candidates are few for each content, so friends of friends are compared here."""
        views, queue, seen = {centre: 1.0}, [centre], {centre}
        while queue and len(seen) < _MOST_LOOKED_AT:
            friends = self._related[queue.pop()]
            for hash in sorted(
                each for each in friends.keys() & free - seen if friends[each].kind == kind
            ):
                seen.add(hash)
                relation = self._related[centre].get(hash) or self._comparer.relation(hash, centre)
                if (
                    relation
                    and relation.kind == kind
                    and not self._dismissals.separate_any(hash, views)
                ):
                    views[hash] = relation.view
                    queue.append(hash)
        return views

    def _by_merit(self, views: Mapping[str, float]) -> Grouped:
        merits = {
            hash: self._merit(hash, view / max(views.values())) for hash, view in views.items()
        }
        best, *others = (merits := keepers.in_order(merits)).values()
        seconds = ["It is the best that is left." if each.is_whole else "" for each in others]
        return Grouped(Kind.COPIES, list(merits), [keepers.reason_for(best, others), *seconds])

    def _merit(self, hash: str, view: float) -> Merit:
        entry, subject = self._entries[hash][0], self._comparer.subject(hash)
        own = compared.c.collection_id == self._collection_id, compared.c.hash == hash
        with self._catalog.reading() as db:
            known = db.scalar(select(compared.c.has_camera_data).where(*own))
        if known is None and (data := originals.read(self._catalog, None, hash)):
            known = keepers.has_camera_data(entry, data)
            with self._catalog.writing() as db:
                db.execute(update(compared).where(*own).values(has_camera_data=known))
        has_colour = not (subject and is_colourless(subject.rgb))
        return Merit.of(entry, view, has_camera_data=bool(known), has_colour=has_colour)


def save(db: Connection, collection_id: int, groups: list[Grouped]) -> None:
    """A group that was dismissed while these were being made stays away."""
    dismissals = Dismissals(db, collection_id)
    db.execute(delete(duplicates).where(duplicates.c.collection_id == collection_id))
    rows = (
        {"collection_id": collection_id, "number": number, "hash": hash, "place": place}
        | {"kind": group.kind, "reason": group.reasons[place] if group.reasons else ""}
        for number, group in enumerate(groups)
        if not dismissals.separate_any(group.hashes[0], group.hashes[1:] or group.hashes)
        for place, hash in enumerate(group.hashes)
    )
    for chunk in in_chunks(rows):
        db.execute(insert(duplicates), chunk)
