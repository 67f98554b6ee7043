"""The two runners of background jobs: a local process pool, and Celery."""

from collections.abc import Iterator
from contextlib import contextmanager

from lookalike.catalog import Catalog
from worker.pool import LocalPool
from worker.supervision import Supervisor


@contextmanager
def running_jobs(catalog: Catalog) -> Iterator[None]:
    """See to the jobs meanwhile. With Redis, workers elsewhere run them, so this only tidies."""
    with Supervisor(catalog) if catalog.settings.redis_url else LocalPool(catalog):
        yield
