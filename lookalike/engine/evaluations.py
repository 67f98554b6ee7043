"""This module provides `engine.evaluations`."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, Literal

from lookalike.engine.service import Service
from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.evaluation import PROTOCOLS, charts, comparison, exports, latex, runs
from lookalike.evaluation.annotations import ObjectsFile
from lookalike.evaluation.comparison import Comparison, Run
from lookalike.evaluation.dataset import Setup
from lookalike.evaluation.judged import Judged
from lookalike.evaluation.objects import Objects
from lookalike.evaluation.query_sets import QuerySet
from lookalike.evaluation.report import Chart, Report, Table
from lookalike.evaluation.standard import Standard
from lookalike.importing import uploads
from lookalike.jobs import queue
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import Job
from lookalike.library import lookup
from lookalike.media import thumbnail
from lookalike.media.decoding import WORKING_SIDE
from lookalike.pictures import Selection
from lookalike.retrieval.encoding import picture_of
from lookalike.retrieval.query import Example
from lookalike.spreadsheets import Readable, read_bytes, to_csv
from lookalike.storage.names import to_text

MAX_COMPARED = 10
_WRITERS: dict[str, Callable[[str, Sequence[Table], Sequence[str]], str]] = {
    "csv": exports.tables_csv,
    "tex": latex.document,
}


class Evaluations(Service):
    """These calls manage the runs that measure a method. Each is a job, and has that job's id."""

    def start(
        self, collection: str, method: str | None = None, protocol: str | None = None, **setup: Any
    ) -> Job:
        """Start a run, by default of the collection's best method, and return its job.

        `setup` is as for `start_several`.

        >>> engine.evaluations.start("holiday", protocol="feedback", k=2).title
        'Feedback evaluation of roi'
        """
        return self.start_several(collection, [method], protocol, **setup)[0]

    def start_several(
        self,
        collection: str,
        methods: Sequence[str | None],
        protocol: str | None = None,
        *,
        k: int = Setup.k,
        seed: int = Setup.seed,
        queries: int | None = None,
        rerank: bool | None = None,
        qrels: Readable | None = None,
        query_set: str | os.PathLike[str] | Iterable[tuple[str, IO[bytes]]] | None = None,
        boxes: Readable | None = None,
        encoding: str | None = None,
        convention: str = Setup.convention,
    ) -> list[Job]:
        """Start a run for each method, all of one snapshot of the collection; or else none.

        `k` is that of P@k. At most `queries` queries are drawn, by `seed`. `rerank` is as in a
        search. With `qrels`, a file of judgements, the queries are the files of the folder
        `query_set`, or else pictures of the collection, and `boxes` may crop them. `encoding` is
        that of both files, if they aren't Unicode. For the protocol `objects`, `boxes` alone is the
        ground truth: a CSV with the picture, class and box of each object.

        >>> qrels = b"0 0 1 2\\n0 0 4 1"
        >>> [job.title for job in engine.evaluations.start_several("holiday", ["roi"], qrels=qrels)]
        ['Query set evaluation of roi']
        """
        backend = self._backend
        protocol = protocol or (Standard.name if qrels is None else Judged.name)
        box_file = read_bytes(boxes) if boxes or isinstance(boxes, bytes) else None
        takes_objects = protocol == Objects.name
        if qrels is None and (query_set or ((boxes or encoding) and not takes_objects)):
            raise InvalidInputError(
                "A folder of queries, boxes or an encoding need judgements too. "
                f"To evaluate by boxes alone, add --protocol {Objects.name} "
                f'(in a program, protocol="{Objects.name}").'
            )
        objects = None
        if takes_objects and box_file is not None:
            objects = ObjectsFile(box_file, encoding)
        common = Setup("", protocol, k, seed, queries, convention=convention)
        with uploads.staging(query_set or (), backend.incoming, backend.settings) as files:
            if query_set and not files:
                raise InvalidInputError("The folder of queries holds no pictures.")
            truth = None
            if qrels is not None:
                truth = QuerySet(read_bytes(qrels), files, box_file, _name_of(query_set), encoding)
            ids = runs.start(backend, collection, methods, common, rerank, truth, objects)
        return list(map(self._job, ids))

    def all(self, limit: int | None = None) -> list[Job]:
        """Return the runs' jobs, the latest first.

        >>> report = engine.evaluate("holiday")
        >>> [job.params["setup"]["method"] for job in engine.evaluations.all()]
        ['roi']
        """
        with self._backend.reading() as db:
            return queue.of_kind(db, Kind.EVALUATION, limit=limit)

    def get(self, run_id: int) -> tuple[Job, Report | None]:
        """Return a run's job, and its report once it is done.

        >>> job, report = engine.evaluations.get(engine.evaluations.start("holiday").id)
        >>> job.state, report
        ('running', None)
        """
        with self._backend.reading() as db:
            return runs.get(db, run_id)

    def report(self, run_id: int) -> Report:
        """Return the report of a run that is done.

        >>> run = engine.jobs.wait(engine.evaluations.start("holiday").id)
        >>> engine.evaluations.report(run.id).queries
        6
        """
        with self._backend.reading() as db:
            return runs.finished(db, run_id)[1]

    def export(self, run_id: int, kind: Literal["csv", "tex", "run", "qrels"]) -> Iterator[str]:
        """Return, in pieces, its tables as CSV or LaTeX, or its TREC run or qrels file.

        >>> run = engine.jobs.wait(engine.evaluations.start("holiday").id)
        >>> len("".join(engine.evaluations.export(run.id, "qrels")).splitlines())
        12
        """
        with self._backend.reading() as db:
            job, report = runs.finished(db, run_id)
        if kind in {"run", "qrels"}:
            return runs.trec_file(self._backend, job, qrels=kind == "qrels")
        return iter([_written(kind, f"{job.title} on {job.collection}", report)])

    def worst_example(self, run_id: int, number: int) -> Example:
        """Return one of a report's worst queries, from 0, just as it was asked.

        >>> run = engine.evaluate("holiday", protocol="occlusion").run_id
        >>> engine.evaluations.worst_example(run, 0).selection.crop is None
        False
        """
        with self._backend.reading() as db:
            if not (found := runs.finished(db, run_id)[1].worst[number : number + 1]):
                raise NotFoundError(f"That report has no worst query {number}.")
            if (query := found[0]).picture_id:
                example = Example.of_picture(lookup.get(db, query.picture_id))
            else:
                example = Example.of_upload(
                    self._backend.stored_files.read(query.file or "") or b"", query.path
                )
        return example.selecting(Selection.parse(query.crop, ()))

    def worst_thumbnail(self, run_id: int, number: int) -> bytes:
        """Return a small JPEG of that query.

        >>> engine.evaluations.worst_thumbnail(engine.evaluate("holiday").run_id, 0)[6:10]
        b'JFIF'
        """
        example = self.worst_example(run_id, number)
        return thumbnail(picture_of(self._backend, example, WORKING_SIDE))

    def forget(self, run_id: int) -> None:
        """Delete a run.

        >>> engine.evaluations.forget(engine.evaluations.start("holiday").id)
        """
        with self._backend.writing() as db:
            runs.forget(self._backend, db, run_id)

    def compare(self, *reports: int | Report) -> Comparison:
        """Set runs side by side, with a paired test of each difference.

        >>> reports = [engine.evaluate("holiday", name) for name in ("roi", "legendre")]
        >>> difference = engine.evaluations.compare(*reports).differences[0]
        >>> difference.figure, difference.queries, difference.p_corrected
        ('P@20, query counted', 6, 1.0)
        """
        ids = dict.fromkeys(each if isinstance(each, int) else each.run_id or 0 for each in reports)
        if not 1 <= len(ids) <= MAX_COMPARED:
            raise InvalidInputError(f"Set up to {MAX_COMPARED} runs side by side.")
        with self._backend.reading() as db:
            every = [
                Run(job.id, job.collection or "", Setup(**job.params["setup"]), report)
                for job, report in (runs.finished(db, each) for each in ids)
            ]
            numbered = (run for run in every if not PROTOCOLS[run.setup.protocol].names_queries)
            queries = {
                int(query)
                for run in numbered
                for each in run.report.figures
                for query in each.scores
            }
            paths = {str(id): path for id, path in lookup.paths_ever(db, queries).items()}
        return comparison.compare(every, paths)

    def export_comparison(self, compared: Comparison, kind: Literal["csv", "tex", "scores"]) -> str:
        """Return its tables as CSV or LaTeX, or every query's scores as CSV.

        >>> compared = engine.evaluations.compare(engine.evaluate("holiday"))
        >>> "Snapshot" in engine.evaluations.export_comparison(compared, "csv")
        True
        """
        if kind == "scores":
            return to_csv([compared.per_query.columns, *compared.per_query.rows])
        return _written(kind, "Runs side by side", compared)

    def draw(self, chart: Chart) -> bytes:
        """Draw one of a report's charts, as SVG.

        >>> b"<svg" in engine.evaluations.draw(engine.evaluate("holiday").charts[0])
        True
        """
        return charts.to_svg(chart)


def _name_of(folder: object) -> str:
    if not isinstance(folder, str | os.PathLike):
        return ""
    return to_text(Path(os.path.normpath(Path(folder).expanduser().absolute())).name)


def _written(kind: str, title: str, found: Report | Comparison) -> str:
    if kind not in _WRITERS:
        raise InvalidInputError(f"There is no export {kind!r}.")
    return _WRITERS[kind](title, found.every_table, found.notes)
