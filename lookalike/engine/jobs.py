"""`engine.jobs` lists, waits for, cancels and retries background jobs."""

from dataclasses import replace

from lookalike.derived import indexing
from lookalike.derived.describing import FeatureProducer
from lookalike.engine import steps
from lookalike.engine.service import Service
from lookalike.errors import ConflictError, NotFoundError
from lookalike.importing.jobs import history
from lookalike.jobs import health, queue, report
from lookalike.jobs.health import Health
from lookalike.jobs.kinds import Kind
from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.jobs.queue import Job, State
from lookalike.library import collections

_STOPPED = {State.FAILED, State.CANCELLED}


class Jobs(Service):
    """This service manages jobs, by id. A server or a worker runs them, or else `wait` does."""

    def get(self, job_id: int) -> Job:
        """Return the job as it stands now.

        >>> job = engine.jobs.get(1)
        >>> job.state, job.done, job.total
        ('done', 6, 6)
        """
        return self._job(job_id)

    def with_followers(self, job_id: int) -> list[Job]:
        """Return the job, and then the jobs that it has set off, such as indexing.

        >>> [job.title for job in engine.jobs.with_followers(1)]
        ['Import photos']
        """
        with self._backend.reading() as db:
            return steps.with_followers(self._backend, db, job_id)

    def awaited(self, job_id: int) -> list[Job]:
        """Return those of the job and its followers that `wait` would still wait for.

        >>> engine.jobs.awaited(1)
        []
        """
        return [job for job in self.with_followers(job_id) if steps.is_awaited(job, job_id)]

    def wait(self, job_id: int) -> Job:
        """Work in this process until the job and its followers have ended, and return the job.

        If one of them failed or was cancelled, that is raised as a ConflictError. A follower
        that waits for a drive isn't waited for.

        >>> engine.jobs.wait(engine.duplicates.find("holiday").id).state
        'done'
        """
        job = self.get(job_id)
        try:
            steps.drain(self._backend, job_id)
            job, *followers = self.with_followers(job_id)
        except NotFoundError:
            if job.kind != Kind.DELETION:
                raise
            return replace(job, state=State.DONE)  # A collection takes its jobs with it.
        if job.kind == Kind.IMPORT and job.state == State.DONE and job.collection_id:
            # A process that lacks one of this engine's own methods may have closed the import.
            begun = {each.requires for each in followers}
            others = (FeatureProducer(m) for m in self._backend.methods if m.name not in begun)
            with self._backend.writing() as db:
                indexing.catch_up(db, job.collection_id, others, parent=job, unless_begun=True)
            steps.drain(self._backend, job_id)
            job, *followers = self.with_followers(job_id)
        if faults := [each for each in (job, *followers) if each.state in _STOPPED]:
            raise ConflictError(
                " ".join(f"{each.title}: {each.note or each.state}" for each in faults)
            )
        return job

    def running(self, collection: str | None = None) -> list[Job]:
        """Return the jobs that haven't ended, of one collection or of all; the latest first.

        >>> job = engine.duplicates.find("holiday")
        >>> [job.title for job in engine.jobs.running()]
        ['Find duplicates', 'Index with keypoints']
        """
        return self.recent(collection, 0)

    def recent(
        self, collection: str | None = None, limit: int = 20, *, before: int | None = None
    ) -> list[Job]:
        """Return running jobs, then the latest `limit` others; with `before`, only earlier others.

        >>> [job.title for job in engine.jobs.recent("holiday")]
        ['Import photos']
        """
        with self._backend.reading() as db:
            collection_id = None if collection is None else collections.named(db, collection).id
            return queue.recent(db, collection_id, limit, before)

    def unfinished_indexing(self, collection: str) -> dict[str, Job]:
        """Return, by method, the indexing job that is running, has failed or was cancelled.

        >>> jobs = engine.collections.add_method("holiday", "global")
        >>> list(engine.jobs.unfinished_indexing("holiday"))
        ['global']
        """
        with self._reading(collection) as (db, collection_id):
            unfinished = indexing.unfinished(db, collection_id)
        return {name: job for name, job in unfinished.items() if job.requires}

    def files(
        self, job_id: int, outcome: Outcome = Outcome.SKIPPED, limit: int = 1000, *, after: str = ""
    ) -> list[FileOutcome]:
        """Return up to `limit` of the job's files with one outcome, from the path `after` on.

        >>> [file.path for file in engine.jobs.files(1, Outcome.IMPORTED, limit=2)]
        ['beach/0.jpg', 'beach/1.jpg']
        """
        with self._backend.reading() as db:
            return report.outcomes(db, queue.get(db, job_id).id, outcome, limit, after)

    def cancel(self, job_id: int) -> Job:
        """Stop a job, and return it. What it has done stays.

        >>> engine.jobs.cancel(engine.duplicates.find("holiday").id).state
        'cancelled'
        """
        with self._backend.writing() as db:
            steps.cancel(db, job_id)
            return queue.get(db, job_id)

    def retry(self, job_id: int) -> Job:
        """Carry on with a job that failed or was cancelled, and return it.

        >>> stopped = engine.jobs.cancel(engine.duplicates.find("holiday").id)
        >>> engine.jobs.retry(stopped.id).state
        'running'
        """
        with self._backend.writing() as db:
            queue.retry(db, job_id)
            return queue.get(db, job_id)

    def discard(self, job_id: int) -> None:
        """Forget a job that has ended, with any uploads that it has yet to read.

        >>> engine.jobs.discard(1)
        >>> engine.jobs.recent()
        []
        """
        history.discard(self._backend, job_id)

    def health(self) -> Health:
        """Return the workers, the queue, the cache, and anything that holds jobs up.

        >>> engine.jobs.health().problems
        []
        """
        return health.examine(self._backend)
