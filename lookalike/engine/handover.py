"""This module provides `engine.handover`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lookalike.engine.albums import Albums
from lookalike.engine.originals import Originals
from lookalike.engine.pictures import Pictures
from lookalike.engine.searches import Searches
from lookalike.engine.service import Service
from lookalike.engine.tags import Tags
from lookalike.errors import InvalidInputError
from lookalike.handover import figures
from lookalike.handover.document import MAX_FIGURES, Document, check_size
from lookalike.library.filtering.browsing import Order
from lookalike.library.filtering.filters import Filters, Value

HANDED_OVER_RESULTS = 100


@dataclass(frozen=True)
class Handover(Service):
    """These calls each return one HTML file that opens anywhere, to `save` or to read in pieces.

    `title` and `note` stand at its top. Only with `private` does it have the pictures' positions,
    places, people and paths on the server. It holds up to 5,000 pictures.
    """

    _searches: Searches
    _tags: Tags

    def album(
        self, album_id: int, *, title: str = "", note: str = "", private: bool = False
    ) -> Document:
        """Return an album's pictures, in its order.

        >>> engine.handover.album(1, note="For the cover.").save("picks.html")
        >>> Path("picks.html").read_text("utf-8").count("<img")
        2
        """
        albums = Albums(self._backend)
        check_size((album := albums.get(album_id)).size)
        sections = figures.of_pictures(albums.pictures(album_id))
        facts = {"Pictures": f"{album.size:,}", "Missing": album.missing or None}
        return Document(self._backend, title or album.name, note, facts, sections, private)

    def pictures(
        self,
        collections: str | Sequence[str] | None = None,
        *,
        order: str = Order.PATH,
        title: str = "",
        note: str = "",
        private: bool = False,
        **filters: Value,
    ) -> Document:
        """Return the pictures that pass the filters, which are as for `pictures.browse`.

        >>> "".join(engine.handover.pictures("holiday", folder="city")).count("<img")
        3
        """
        pictures, given = Pictures(self._backend), Filters.of(**filters)
        check_size(pictures.count(collections, **filters))
        entries = pictures.listing(collections, None, order=order, filters=filters).pictures
        facts = figures.described(given, private=private) | {"Pictures": f"{len(entries):,}"}
        title = title or given.tag or (collections if isinstance(collections, str) else "Pictures")
        positions = self._tags.positions(given.tag, entries) if given.tag else None
        sections = figures.of_pictures(entries, positions)
        return Document(self._backend, title, note, facts, sections, private)

    def search(
        self,
        search_id: str,
        round: int | None = None,
        top: int = HANDED_OVER_RESULTS,
        *,
        title: str = "",
        note: str = "",
        private: bool = False,
    ) -> Document:
        """Return a search's examples, its marked pictures and its `top` results, which may be 0.

        >>> "".join(engine.handover.search(page.search.id, top=2)).count("<img")
        3
        """
        if top < 0:
            raise InvalidInputError("Ask for 0 results or more.")
        check_size(top)
        page = self._searches.page(search_id, round, top=max(top, 1))
        search, number, shown = page.search, page.round.number, page.results[:top]
        good, bad = self._searches.marked(search_id, number)
        regions = self._searches.regions(search_id, [each.id for each in good + bad], number)
        sections = figures.of_search(replace(page, results=shown), good + bad, regions)
        facts = {
            "Description": search.query.text,
            "Avoiding": search.query.avoid,
            "In": ", ".join(page.collections),
            **figures.described(search.scope.filters, private=private),
            "Method": page.plan.method.title,
            "Round": page.round.step or None,
            "Results": f"{len(shown):,} of {page.total:,}",
        }
        title = title or search.name or "Search results"
        return Document(self._backend, title, note, facts, sections, private)

    def originals(
        self, job_id: int, *, title: str = "", note: str = "", private: bool = False
    ) -> Document:
        """Return the queries that a run of originals has answered so far, each with its match.

        >>> job = engine.jobs.wait(engine.originals.find(["query.jpg"], method="roi").id)
        >>> "Query: query.jpg" in "".join(engine.handover.originals(job.id))
        True
        """
        job = self._job(job_id)
        rows = Originals(self._backend).rows(job_id, limit=MAX_FIGURES + 1)
        facts = {"Queries": f"{len(rows):,}", "Not yet answered": job.total - job.done or None}
        sections = figures.of_originals(rows, private=private)
        return Document(self._backend, title or "Originals", note, facts, sections, private)
