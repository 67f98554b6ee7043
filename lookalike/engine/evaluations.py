"""`engine.evaluations`."""

from collections.abc import Iterator, Mapping
from typing import Literal

from lookalike.catalog import collections
from lookalike.engine.area import Area
from lookalike.errors import InvalidInputError
from lookalike.evaluation import charts, exports
from lookalike.evaluation.dataset import Setup
from lookalike.evaluation.report import Chart, Report
from lookalike.jobs import evaluations
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import records
from lookalike.jobs.queue.records import Job
from lookalike.search import coverage


class Evaluations(Area):
    """Runs that measure a method. Each is a job, and has that job's id."""

    def start(
        self,
        collection: str,
        method: str | None = None,
        protocol: str = "standard",
        *,
        k: int = Setup.k,
        seed: int = Setup.seed,
        queries: int | None = None,
        rerank: bool | None = None,
    ) -> Job:
        """Start a run, by default of the collection's best method, and return its job.

        `k` is that of P@k. At most `queries` pictures are drawn as queries, by `seed`.
        `rerank` turns neighbourhood re-ranking on or off, as in a search.

        >>> engine.evaluations.start("holiday", protocol="feedback", k=2).title
        'Feedback evaluation of roi'
        """
        with self._catalog.reading() as db:
            chosen = coverage.choose(
                self._catalog, db, [collections.named(db, collection)], method, {}
            )
        is_on = bool(chosen.ranking and chosen.ranking.method.reranks(rerank))
        setup = Setup(chosen.method.name, protocol, k, seed, queries, is_on)
        return self._job(evaluations.start(self._catalog, collection, setup))

    def all(self, limit: int | None = None) -> list[Job]:
        """The runs' jobs, the latest first.

        >>> report = engine.evaluate("holiday")
        >>> [job.params["setup"]["method"] for job in engine.evaluations.all()]
        ['roi']
        """
        with self._catalog.reading() as db:
            return records.of_kind(db, Kind.EVALUATION, limit=limit)

    def get(self, run_id: int) -> tuple[Job, Report | None]:
        """A run's job, and its report once it is done.

        >>> job, report = engine.evaluations.get(engine.evaluations.start("holiday").id)
        >>> job.state, report
        ('running', None)
        """
        with self._catalog.reading() as db:
            return evaluations.get(db, run_id)

    def report(self, run_id: int) -> Report:
        """The report of a run that is done.

        >>> run = engine.jobs.wait(engine.evaluations.start("holiday").id)
        >>> engine.evaluations.report(run.id).queries
        6
        """
        with self._catalog.reading() as db:
            return evaluations.finished(db, run_id)[1]

    def export(self, run_id: int, kind: Literal["csv", "tex", "run", "qrels"]) -> Iterator[str]:
        """The text, in pieces, of its tables as CSV or LaTeX, or of its TREC run or qrels file.

        >>> run = engine.jobs.wait(engine.evaluations.start("holiday").id)
        >>> len("".join(engine.evaluations.export(run.id, "qrels")).splitlines())
        12
        """
        with self._catalog.reading() as db:
            job, report = evaluations.finished(db, run_id)
        if kind == "csv":
            return iter([exports.report_csv(report)])
        if kind == "tex":
            return iter([exports.report_latex(report, f"{job.title} on {job.collection}")])
        if kind not in {"run", "qrels"}:
            raise InvalidInputError(
                f"There is no export {kind!r}. Choose from csv, tex, run, qrels."
            )
        return evaluations.trec_file(self._catalog, job, qrels=kind == "qrels")

    def forget(self, run_id: int) -> None:
        """Delete a run.

        >>> engine.evaluations.forget(engine.evaluations.start("holiday").id)
        """
        with self._catalog.writing() as db:
            evaluations.forget(db, run_id)

    def side_by_side(self, reports: Mapping[str, Report]) -> list[Chart]:
        """For each chart that these reports share, one with a series for each, by its name.

        >>> reports = {name: engine.evaluate("holiday", name) for name in ("roi", "legendre")}
        >>> list(engine.evaluations.side_by_side(reports)[0].series)
        ['roi', 'legendre']
        """
        return charts.side_by_side(reports)

    def draw(self, chart: Chart) -> bytes:
        """One of a report's charts, as SVG.

        >>> b"<svg" in engine.evaluations.draw(engine.evaluate("holiday").charts[0])
        True
        """
        return charts.to_svg(chart)
