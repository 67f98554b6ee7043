"""This module turns related pairs into groups. Each member is related to its group's centre."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, delete, func, insert, select

from lookalike.duplicates import trait_store
from lookalike.duplicates.advantages import SAME_DENSITY
from lookalike.duplicates.candidates import Comparer
from lookalike.duplicates.companions import Companions
from lookalike.duplicates.comparison import Kind, Relation
from lookalike.duplicates.decisions import Dismissals
from lookalike.duplicates.files import Member, is_same_view
from lookalike.duplicates.groups import assemble
from lookalike.duplicates.tables import compared, plans, relations
from lookalike.library import lookup, raw_pairs
from lookalike.library.scopes import Scope
from lookalike.library.tables import duplicates, members
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks, insert_or_update

_MAX_NEIGHBOURS_CHECKED = 2000
_MAX_CLASSES_TRIED = 4
_MAX_ENLARGEMENTS_TRIED = 6


@dataclass(frozen=True)
class Grouped:
    kind: str
    members: Sequence[Member]
    """Among copies that have been planned, the best comes first."""
    freed: int = 0

    @property
    def hashes(self) -> list[str]:
        return [member.hash for member in self.members]


class Grouper:
    def __init__(self, backend: Backend, collection_id: int, comparer: Comparer) -> None:
        self._backend, self._collection_id, self._comparer = backend, collection_id, comparer
        self._related: dict[str, dict[str, Relation]] = defaultdict(dict)
        with backend.reading() as db:
            rows = db.execute(
                select(*relations.c["one", "other", *Relation._fields]).where(
                    relations.c.collection_id == collection_id, relations.c.kind != Kind.PENDING
                )
            ).all()
            is_repeated = members.c.collection_id == collection_id, members.c.pictures > 1
            repeated = db.scalars(select(members.c.hash).where(*is_repeated))
            named = {*repeated, *(hash for row in rows for hash in (row.one, row.other))}
            self._entries = lookup.copies(db, collection_id, named)
            # A shot's RAW file is no spare copy of its JPEG.
            paired = raw_pairs.among(db, Scope((collection_id,)), named).keys()
            self._dismissals = Dismissals(db, collection_id)
        for one, other, *relation in rows:
            if {one, other} <= self._entries.keys() and not {one, other} & paired:
                self._related[other][one] = Relation(*relation)
                self._related[one][other] = Relation(*relation).reversed()

    def groups(self) -> list[Grouped]:
        """Return the copies, those that free most space first; then the similar shots."""
        copies = [self._measured(star) for star in self._stars(set(self._related), Kind.COPIES)]
        grouped = {hash for group in copies for hash in group.hashes}
        copies += [
            Grouped(Kind.COPIES, [Member(hash, 1)])
            for hash, entries in self._entries.items()
            if len(entries) > 1
            and hash not in grouped
            and not self._dismissals.separate(hash, hash)
        ]
        shots = set(self._related) - {hash for group in copies for hash in group.hashes[1:]}
        similar = [
            Grouped(Kind.SIMILAR, [Member(hash) for hash in sorted(star)])
            for star in self._stars(shots, Kind.SIMILAR)
        ]
        return sorted(
            [*self._planned(copies), *similar],
            key=lambda each: (each.kind, -each.freed, -len(each.members), each.hashes),
        )

    def _stars(self, free: set[str], kind: Kind) -> Iterator[dict[str, Relation]]:
        """Yield each group's contents, the centre first, with their relations to the centre."""

        def centrality(hash: str) -> tuple[float, int, str]:
            views = [each.view for each in self._related[hash].values() if each.kind == kind]
            entry = self._entries[hash][0]
            weight = max([1, *views]) if kind == Kind.COPIES else -len(views)
            return round(weight, 1), -entry.width * entry.height, hash

        for centre in sorted(free, key=centrality):
            if centre in free and len(star := self._around(centre, free, kind)) > 1:
                free.difference_update(star)
                yield star

    def _around(self, centre: str, free: set[str], kind: Kind) -> dict[str, Relation]:
        """Return the free contents that are related to a centre, each with that relation.

        A content has few candidates, so its neighbours' neighbours are compared here too.
        """
        star, queue, seen = {centre: Relation(kind)}, [centre], {centre}
        while queue and len(seen) < _MAX_NEIGHBOURS_CHECKED:
            neighbours = self._related[queue.pop()]
            for hash in sorted(
                each
                for each in neighbours
                if each in free and each not in seen and neighbours[each].kind == kind
            ):
                seen.add(hash)
                relation = self._relation(hash, centre)
                if (
                    relation
                    and relation.kind == kind
                    and not self._dismissals.separate_any(hash, star)
                    and (hash not in self._comparer.summaries or self._is_copy_of_all(hash, star))
                ):
                    star[hash] = relation
                    queue.append(hash)
        return star

    def _is_copy_of_all(self, hash: str, others: Iterable[str]) -> bool:
        """Check a video against a whole group, since a silent one agrees with any two sounds."""
        relations = (self._related[hash].get(each) for each in others)
        return all(each and each.kind == Kind.COPIES for each in relations)

    def _relation(self, one: str, other: str) -> Relation | None:
        return self._related[other].get(one) or self._comparer.relation(one, other)

    def _measured(self, star: Mapping[str, Relation]) -> Grouped:
        """Read the contents' traits, and find which of them share a framing and a look."""
        centre, traits = next(iter(star)), trait_store.ensure(self._backend, star)

        def as_copies(one: str, other: str) -> Relation | None:
            relation = star[one] if other == centre else self._relation(one, other)
            return relation if relation and relation.kind == Kind.COPIES else None

        def has_same_framing(one: str, other: str) -> bool:
            relation = is_same_view(star[one].view / star[other].view) and as_copies(one, other)
            return bool(relation and is_same_view(relation.view))

        def has_same_look(one: str, other: str) -> bool:
            return bool((relation := as_copies(one, other)) and not relation.is_retouched)

        # A grey copy agrees with any colours, so it must not vouch for two that have some.
        coloured_first = sorted(
            star, key=lambda each: not (each in traits and traits[each].has_colour)
        )
        framings = _classes(list(star), has_same_framing)
        looks = _classes(coloured_first, has_same_look)
        densest = sorted(traits, key=lambda each: (-star[each].density, each))
        for hash in densest[:_MAX_ENLARGEMENTS_TRIED]:
            limit = star[hash].density / SAME_DENSITY
            alike = (each for each in densest if framings[each] == framings[hash])
            smaller = [each for each in alike if star[each].density < limit]
            trait_store.find_enlargements(
                self._backend, hash, traits[hash], smaller[:_MAX_ENLARGEMENTS_TRIED]
            )
        return Grouped(
            Kind.COPIES,
            [
                Member(hash, relation.view, relation.density, framings[hash], looks[hash])
                for hash, relation in star.items()
            ],
        )

    def _planned(self, copies: Sequence[Grouped]) -> Iterator[Grouped]:
        """Yield each group with its first keeper first, and with the space that it frees."""
        companions = Companions()
        for chunk in in_chunks(copies):
            stored = [(each.kind, each.members) for each in chunk]
            with self._backend.reading() as db:
                planned = assemble(self._backend, db, self._collection_id, stored, companions)
            for grouped, group in zip(chunk, planned, strict=True):
                first = group.pictures[0].hash if group else None
                ordered = sorted(grouped.members, key=lambda each: each.hash != first)
                yield replace(grouped, members=ordered, freed=group.freed if group else 0)


def save(db: Connection, collection_id: int, groups: list[Grouped]) -> None:
    """Replace the stored groups. One that was dismissed while these were being made stays away."""
    dismissals = Dismissals(db, collection_id)
    db.execute(delete(duplicates).where(duplicates.c.collection_id == collection_id))
    rows = (
        {"collection_id": collection_id, "number": number, "kind": group.kind, "place": place}
        | {"freed": 0 if place else group.freed, **member._asdict()}
        for number, group in enumerate(groups)
        if not dismissals.separate_any(group.hashes[0], group.hashes[1:] or group.hashes)
        for place, member in enumerate(group.members)
    )
    for chunk in in_chunks(rows):
        db.execute(insert(duplicates), chunk)
    row = {"collection_id": collection_id, "comparisons": _comparisons(db, collection_id)}
    insert_or_update(db, plans, [row])


def is_current(db: Connection, collection_id: int) -> bool:
    """Return whether the stored groups were made from the comparisons as they now stand."""
    query = select(plans.c.comparisons).where(plans.c.collection_id == collection_id)
    return bool(db.scalar(query) == _comparisons(db, collection_id))


def _comparisons(db: Connection, collection_id: int) -> str:
    """Summarise the comparisons, in a way that changes when any is added, redone or decided."""
    contents = select(func.count(), func.sum(compared.c.position))
    count, positions = db.execute(contents.where(compared.c.collection_id == collection_id)).one()
    kinds = select(relations.c.kind, func.count()).where(relations.c.collection_id == collection_id)
    kinds = kinds.where(relations.c.kind != Kind.PENDING)
    counts = db.execute(kinds.group_by(relations.c.kind).order_by(relations.c.kind))
    return " ".join([f"{count}:{positions}", *(f"{kind}:{number}" for kind, number in counts)])


def _classes(hashes: Sequence[str], is_same: Callable[[str, str], bool]) -> dict[str, int]:
    """Number the contents, so that each has the number of the first one that it is the same as."""
    firsts: list[str] = []
    numbers = {}
    for hash in hashes:
        tried = enumerate(firsts[:_MAX_CLASSES_TRIED])
        numbers[hash] = next((at for at, first in tried if is_same(hash, first)), len(firsts))
        if numbers[hash] == len(firsts):
            firsts.append(hash)
    return numbers
