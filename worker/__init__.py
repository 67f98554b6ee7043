"""This package runs background jobs, in a local process pool or with Celery."""

from collections.abc import Iterator
from contextlib import contextmanager

from lookalike.engine import Engine
from worker.pool import LocalPool
from worker.supervision import Supervisor


@contextmanager
def running_jobs(engine: Engine) -> Iterator[None]:
    """Run the jobs meanwhile. With Redis, workers elsewhere run them, so this only tidies."""
    with Supervisor(engine) if engine.settings.redis_url else LocalPool(engine):
        yield
