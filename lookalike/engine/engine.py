"""This module has the engine, and its calls for the commonest tasks."""

import os
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import partial
from typing import Any, Self, cast

from PIL.Image import Image

from lookalike.arrays import Array
from lookalike.engine import visitors
from lookalike.engine.albums import Albums
from lookalike.engine.audit import Audit
from lookalike.engine.collections import Collections
from lookalike.engine.duplicates import Duplicates
from lookalike.engine.evaluations import Evaluations
from lookalike.engine.handover import Handover
from lookalike.engine.imports import Imports
from lookalike.engine.jobs import Jobs
from lookalike.engine.maintenance import Maintenance
from lookalike.engine.originals import Originals
from lookalike.engine.overview import Overview
from lookalike.engine.own_methods import OwnMethods
from lookalike.engine.pictures import Pictures
from lookalike.engine.records import Records
from lookalike.engine.runner import Runner
from lookalike.engine.searches import Searches
from lookalike.engine.tags import Tags
from lookalike.errors import InvalidInputError
from lookalike.evaluation.report import Report
from lookalike.importing.jobs.starting import Target
from lookalike.jobs.queue import Job
from lookalike.library.filtering.filters import Filters, Value
from lookalike.library.lookup import Entry
from lookalike.media.excerpts import Excerpt, excerpt
from lookalike.media.metadata import Shot, read_shot
from lookalike.methods import NO_OPTIONS, Method, Options
from lookalike.pictures import WHOLE, Bitmap, Selection
from lookalike.retrieval.query import Example, Query
from lookalike.searches.prepared import Caches
from lookalike.searches.results import TOP, Page
from lookalike.settings import Settings
from lookalike.storage.backend import Backend


class Engine:
    """An Engine is one installation of Lookalike. It needs no server, and threads may share it.

    Without `settings`, they are read from the environment. `methods` are your own, as classes or
    instances, beside the built-in and the installed ones.

    The calls here cover the commonest tasks, and wait for their jobs. All else is under
    `collections`, `pictures`, `imports`, `searches`, `albums`, `tags`, `records`, `originals`,
    `duplicates`, `overview`, `audit`, `handover`, `evaluations`, `own_methods`, `jobs` and
    `maintenance`.

    >>> Engine(Settings(data_dir="elsewhere")).collections.all()
    []
    """

    def __init__(
        self, settings: Settings | None = None, methods: Iterable[Method | type[Method]] = ()
    ) -> None:
        handed_in = tuple(methods)
        backend = Backend(settings or Settings(), handed_in)
        self.settings = backend.settings
        self.imports, self.jobs = Imports(backend), Jobs(backend)
        self.duplicates, self.evaluations = Duplicates(backend), Evaluations(backend)
        self.originals, self.records = Originals(backend), Records(backend)
        self.own_methods, self.audit = OwnMethods(backend), Audit(backend)
        self.overview = Overview(backend)
        self.maintenance, self.runner = Maintenance(backend), Runner(backend)
        self.reopen: Callable[[], Engine] = partial(Engine, self.settings, handed_in)
        """Makes another engine like this one. It can be sent to another process."""
        self._caches = Caches(backend)
        self._look_through(backend)
        self.handover = Handover(backend, self.searches, self.tags)

    def import_path(
        self,
        path: str | os.PathLike[str],
        collection: str,
        methods: Sequence[str] | None = None,
        *,
        wang: bool = False,
    ) -> Job:
        """Import or rescan a folder or an archive, wait for every method, and return the job.

        The collection is created if need be, and gains `methods`; without any, a new one gets the
        default methods. `wang` says that the files are a re-encoded copy of that data set.

        >>> engine.import_path("photos", "copy", methods=["roi"]).tally
        {'imported': 6}
        """
        return self.jobs.wait(self.imports.from_path(path, Target(collection, methods, wang)).id)

    def search(
        self,
        collection: str | Sequence[str] | None,
        *pictures: str | os.PathLike[str] | Image | Array | Entry,
        text: str | None = None,
        avoid: str | Iterable[str] = (),
        text_weight: float | None = None,
        method: str | None = None,
        selection: Selection = WHOLE,
        top: int = TOP,
        options: Options = NO_OPTIONS,
        rerank: bool | None = None,
        time: float | None = None,
        page: int | None = None,
        **filters: Value,
    ) -> Page:
        """Find the `top` pictures most like these files, images, arrays or results, or `text`.

        `collection` is a name, several, or None for all. `filters` narrow that: `folder`, `label`,
        `taken_from`, `taken_to`, `camera`, `place`, `rating`, `kind`, `tag`, `theme`, and `q` for
        words. Without `method`, the best one that they have answers. `time` or `page` takes one
        frame of each video, or one page of each document. `selection` crops each file or ignores
        parts of it, `options` are the method's own, and `rerank` turns neighbourhood re-ranking on
        or off. `avoid` names things that the results shouldn't show, with commas between them, and
        `text_weight` says how much `text` counts beside the pictures, from 0 to 1.

        >>> page = engine.search(None, "query.jpg", folder="city", top=2)
        >>> [result.picture.label for result in page.results], page.total
        (['city', 'city'], 3)
        """
        if misplaced := filters.keys() & {"crop", "ignore"}:
            name = min(misplaced)
            raise InvalidInputError(f"Give {name} as selection=Selection({name}=...).")
        examples = tuple(_example(each).at(time, page).selecting(selection) for each in pictures)
        things = avoid if isinstance(avoid, str) else ",".join(avoid)
        query = Query(examples, text, options, rerank, things or None, text_weight)
        if Filters.of(**filters).needs_metadata and not self.backend.for_visitor:
            for job in self.imports.read_metadata():
                self.jobs.wait(job.id)
        return self.searches.start(
            query, collection, method=method, top=top, quick=False, **filters
        )

    def refine(
        self,
        page: Page,
        relevant: Iterable[int] = (),
        irrelevant: Iterable[int] = (),
        top: int = TOP,
    ) -> Page:
        """Add marks, by picture id, to the page's search, and rank the unmarked pictures again.

        >>> engine.refine(page, relevant=[1, 2], irrelevant=[6]).total
        3
        """
        return self.searches.refine(page.search.id, relevant, irrelevant, top=top)

    def evaluate(
        self, collection: str, method: str | None = None, protocol: str | None = None, **setup: Any
    ) -> Report:
        """Measure a method, and return the report. `setup` is as for `evaluations.start_several`.

        >>> engine.evaluate("holiday", "roi", k=1).figures[0].value
        1.0
        """
        job = self.evaluations.start(collection, method, protocol, **setup)
        return self.evaluations.report(self.jobs.wait(job.id).id)

    def for_visitors(self) -> Self:
        """Return the engine for visitors: only public collections, and no places or server paths.

        It can search, refine and browse, within lower limits, and its clicks on the owner's
        searches go to copies. Anything else raises `OwnerOnlyError`, which is an `AttributeError`.

        >>> engine.for_visitors().collections.all()
        []
        >>> hasattr(engine.for_visitors(), "jobs")
        False
        """
        view = copy(self)
        view._look_through(self.backend.for_visitors(visitors.methods_in_use))
        return cast(Self, visitors.Restricted(view, visitors.ALLOWED, "engine"))

    def decode_with(
        self,
        decode: Callable[..., Bitmap],
        excerpt: Callable[..., Excerpt] = excerpt,
        read_shot: Callable[[bytes], Shot] = read_shot,
    ) -> None:
        """Decode queries and previews with this stand-in for `lookalike.media.decode`.

        `excerpt` reads a few seconds of a video, and `read_shot` a photo's camera and time.

        >>> from lookalike.media import decode
        >>> engine.decode_with(decode)
        """
        decoders = self.backend.decoders
        decoders.decode, decoders.excerpt, decoders.read_shot = decode, excerpt, read_shot

    def close(self) -> None:
        """Let go of the data for good, so that a backup can be restored over it.

        >>> engine.close()
        """
        self.backend.close()

    def _look_through(self, backend: Backend) -> None:
        self.backend, self.methods = backend, backend.methods
        self.collections, self.pictures = Collections(backend), Pictures(backend)
        self.albums = Albums(backend)
        self.searches = Searches(backend, self._caches)
        self.tags = Tags(backend, self._caches)


def _example(picture: str | os.PathLike[str] | Image | Array | Entry) -> Example:
    if isinstance(picture, Entry):
        return Example.of_picture(picture)
    return (
        Example.of_file(picture)
        if isinstance(picture, str | os.PathLike)
        else Example.of_image(picture)
    )
