"""Lookalike from a script or a notebook. Jobs run in the calling process."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from lookalike.catalog import Catalog
from lookalike.catalog.names import to_text
from lookalike.errors import ConflictError
from lookalike.evaluation.bench import Setup
from lookalike.evaluation.report import Report
from lookalike.jobs import evaluations, imports, indexing, records
from lookalike.jobs.execution import drain
from lookalike.jobs.records import Job, State
from lookalike.methods import NO_OPTIONS, Options
from lookalike.pictures import WHOLE, Selection
from lookalike.search.question import Example, Question
from lookalike.search.results import Page
from lookalike.search.searcher import TOP, Searcher
from lookalike.settings import Settings


class Engine:
    def __init__(self, settings: Settings | None = None) -> None:
        self.catalog = Catalog(settings or Settings())
        self.searcher = Searcher(self.catalog)

    def import_path(
        self, path: str | os.PathLike[str], collection: str, methods: Sequence[str] | None = None
    ) -> Job:
        """Import or rescan a folder or an archive, and wait for every method."""
        indexing.rebuild_outdated(self.catalog)
        target = imports.Target(collection, methods)
        return self._finish(imports.from_path(self.catalog, target, Path(path)))

    def search(
        self,
        collection: str,
        *pictures: str | os.PathLike[str],
        text: str | None = None,
        method: str | None = None,
        selection: Selection = WHOLE,
        top: int = TOP,
        options: Options = NO_OPTIONS,
    ) -> Page:
        examples = tuple(
            Example.of_upload(path.read_bytes(), to_text(path.name)).selecting(selection)
            for path in map(Path, pictures)
        )
        return self.searcher.start(collection, Question(examples, text, options), method, top)

    def refine(
        self,
        page: Page,
        relevant: Iterable[int] = (),
        irrelevant: Iterable[int] = (),
        top: int = TOP,
    ) -> Page:
        return self.searcher.refine(page.search.id, relevant, irrelevant, top=top)

    def evaluate(
        self, collection: str, method: str, protocol: str = "standard", **setup: int
    ) -> Report:
        """`setup` may hold `k`, `seed` and `queries`."""
        job = self._finish(
            evaluations.start(self.catalog, collection, Setup(method, protocol, **setup))
        )
        with self.catalog.reading() as db:
            return evaluations.finished(db, job.id)[1]

    def _finish(self, job_id: int) -> Job:
        drain(self.catalog, job_id)
        with self.catalog.reading() as db:
            job, *followers = records.with_followers(db, job_id)
        for each in (job, *followers):
            if each.state != State.DONE:
                raise ConflictError(f"{each.title}: {each.note or each.state}")
        return job
