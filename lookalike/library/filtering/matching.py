"""This module finds and counts the pictures that pass some filters."""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from pyroaring import BitMap
from sqlalchemy import Connection, select

from lookalike.library import visibility
from lookalike.library.filtering import terms
from lookalike.library.filtering.filters import NO_FILTERS, Filters
from lookalike.library.filtering.phrases import Wanted
from lookalike.library.filtering.postings import Postings, union
from lookalike.library.filtering.terms import Kind
from lookalike.library.filtering.word_matching import WordMatcher
from lookalike.library.tables import sources
from lookalike.storage.names import composed, spellings

FACETS = (
    Kind.FOLDER,
    Kind.DATE,
    Kind.CAMERA,
    Kind.PLACE,
    Kind.RATING,
    Kind.LABEL,
    Kind.KIND,
    Kind.TAG,
)
"""What pictures can be counted by."""
_SOURCES = select(*sources.c["id", "leaving", "withheld_folders"])


class Matches:
    """This class finds and counts the pictures that pass filters, of those that may be seen."""

    def __init__(
        self, db: Connection, collection_ids: Sequence[int], filters: Filters = NO_FILTERS
    ) -> None:
        self.postings, self._is_visitor = Postings(db, collection_ids), visibility.is_visitor(db)
        self._db, self.collection_ids, self._filters = db, collection_ids, filters
        self._passing: dict[str, BitMap] = {"": self._shown(db, collection_ids)}
        if filters.folder:
            self._passing[Kind.FOLDER] = self._named(Kind.FOLDER, *spellings(filters.folder))
        if filters.label:
            self._passing[Kind.LABEL] = self._named(Kind.LABEL, filters.label)
        if filters.taken_from or filters.taken_to:
            self._passing[Kind.DATE] = union(self._between(filters.taken_from, filters.taken_to))
        if filters.camera:
            self._passing[Kind.CAMERA] = self._by_camera(filters.camera)
        if filters.place:
            self._passing[Kind.PLACE] = BitMap() if self._is_visitor else self._in(filters.place)
        if filters.rating:
            self._passing[Kind.RATING] = self._named(Kind.RATING, filters.rating)
        if filters.kind:
            self._passing[Kind.KIND] = self._by_kind().get(filters.kind, BitMap())
        if filters.tag:
            is_hidden = self._is_visitor and filters.tag not in visibility.public_tags(db)
            self._passing[Kind.TAG] = BitMap() if is_hidden else self._named(Kind.TAG, filters.tag)
        if filters.theme:
            in_theme = self._named(Kind.THEME, filters.theme)
            self._passing[Kind.THEME] = BitMap() if self._is_visitor else in_theme
        if filters.q:
            matcher = WordMatcher(db, self.collection_ids, private=not self._is_visitor)
            self._passing["q"] = matcher.having(Wanted.parse(filters.q))

    def ids(self, *, besides: Kind | None = None) -> BitMap:
        """Return the ids of the pictures that pass every filter, or every filter but one."""
        return BitMap.intersection(*(ids for key, ids in self._passing.items() if key != besides))

    def counts(
        self, kind: Kind, parent: str = "", *, after: str = "", limit: int | None = None
    ) -> dict[str, int]:
        """Count the pictures that pass the other filters, for each name directly below a parent."""
        if kind == Kind.PLACE and self._is_visitor:
            return {}
        ids, spelt = self.ids(besides=kind), defaultdict(list)
        parents = spellings(parent) if ids else ()
        children = self._by_kind() if kind == Kind.KIND else self.postings.by_name(kind, parents)
        is_limited = kind == Kind.TAG and self._is_visitor
        for name in visibility.public_tags(self._db) & set(children) if is_limited else children:
            spelt[composed(name)].append(name)
        counts = (
            (name, sum(ids.intersection_cardinality(children[each]) for each in spelt[name]))
            for name in sorted(spelt)
            if name > after
        )
        return dict(islice((each for each in counts if each[1]), limit))

    def open_levels(
        self, facets: Sequence[Kind], folders_after: str, folder_limit: int
    ) -> dict[str, dict[str, dict[str, int]]]:
        """Count each facet's top level, and the levels that its own filter has opened."""
        filters, counts = self._filters, {}
        period = filters.taken_from if filters.taken_from == filters.taken_to else ""
        opened = {Kind.DATE: [period], Kind.PLACE: list(self._paths_of_place())}
        for kind in facets:
            if kind == Kind.FOLDER:
                found = self.counts(kind, filters.folder, after=folders_after, limit=folder_limit)
                counts[str(kind)] = {filters.folder: found}
            else:
                above = (each for name in opened.get(kind, ()) for each in kind.ancestry(name)[:2])
                parents = dict.fromkeys(["", *above])
                counts[str(kind)] = {parent: self.counts(kind, parent) for parent in parents}
        return counts

    def _shown(self, db: Connection, collection_ids: Sequence[int]) -> BitMap:
        """Return all the pictures, less those that a visitor isn't shown while they are offline."""
        found = db.execute(_SOURCES.where(sources.c.collection_id.in_(collection_ids))).all()
        shown = self._named(Kind.SOURCE, *(str(each.id) for each in found if not each.leaving))
        for source in found if self._is_visitor else ():
            if folders := [each.rstrip("/") for each in source.withheld_folders or ()]:
                withheld = self._named(Kind.SOURCE, str(source.id))
                shown -= withheld & (shown if "" in folders else self._named(Kind.FOLDER, *folders))
        return shown

    def _named(self, kind: Kind, *names: str) -> BitMap:
        return self.postings.with_any(map(kind.term, names))

    def _between(self, first: str, last: str, parent: str = "") -> Iterator[BitMap]:
        """Yield the pictures of the years, months and days that lie wholly in a range."""
        for period in (children := self.postings.by_name(Kind.DATE, [parent])):
            year, month = period[:4], period[5:7] or "12"
            day = period[8:] or monthrange(int(year), int(month))[1]
            if first <= f"{period}-01-01"[:10] and f"{year}-{month}-{day}" <= f"{last}~":
                yield children[period]
            elif first.startswith(period) or last.startswith(period):
                yield from self._between(first, last, period)

    def _by_kind(self) -> dict[str, BitMap]:
        consenting = set(self.collection_ids) - visibility.awaiting_consent(self._db)
        others = Postings(self._db, sorted(consenting)).by_name(Kind.KIND)
        return {"picture": self._passing[""] - union(others.values()), **others}

    def _by_camera(self, name: str) -> BitMap:
        cameras, wanted = self.postings.by_name(Kind.CAMERA), name.casefold()
        exact = [each for each in cameras if each.casefold() == wanted]
        fitting = exact or [each for each in cameras if wanted in each.casefold()]
        return union(cameras[each] for each in fitting)

    def _in(self, place: str) -> BitMap:
        """Return the pictures at a path such as "Japan/Tokyo", or else with all of those names."""
        return self._named(Kind.PLACE, place) or BitMap.intersection(
            *(self._named(Kind.PLACE_NAME, name) for name in _names_in(place))
        )

    def _paths_of_place(self, parent: str = "") -> Iterator[str]:
        """Yield the paths below a parent that the filter means, as "Japan/Tokyo" for "tokyo"."""
        if not (passing := self._passing.get(Kind.PLACE)):
            return
        for path, ids in self.postings.by_name(Kind.PLACE, [parent]).items():
            if ids.intersect(passing):
                is_meant = _names_in(self._filters.place) <= _names_in(path)
                is_above = self._filters.place.startswith(f"{path}/")
                yield from [path] if is_meant else ()
                yield from self._paths_of_place(path) if is_above or not is_meant else ()


def _names_in(place: str) -> set[str]:
    return set(map(terms.place_name, place.replace("/", ",").split(",")))
