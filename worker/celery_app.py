"""This module runs jobs with Celery. A task is a batch's id; leases in SQL see it done."""

from contextlib import suppress
from functools import cache
from typing import Any

from celery import Celery, shared_task, signals
from celery.exceptions import WorkerLostError

from lookalike.engine import DatabaseError, Engine, with_certificate_checks
from lookalike.errors import InvalidInputError
from lookalike.settings import Settings
from worker.dispatch import QUEUE, Dispatcher
from worker.threads import use_one_thread

TASK = "lookalike.run_batch"
_TIMEOUT_SECONDS = 3


def create_app(settings: Settings) -> Celery:
    if settings.redis_url is None:
        raise InvalidInputError(
            "A worker needs LOOKALIKE_REDIS_URL. Without Redis, the server runs the jobs itself."
        )
    broker = with_certificate_checks(settings.redis_url)
    app = Celery("lookalike", broker=broker, set_as_current=False)
    app.conf.update(
        # As on macOS and Windows. Neither threads nor SQLite's locks would survive a fork.
        worker_pool_start_method="spawn",
        # A child gets this configuration, and nothing else of the parent's.
        imports=[__name__],
        lookalike_settings=settings,
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_proc_alive_timeout=30,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={
            "socket_timeout": _TIMEOUT_SECONDS,
            "socket_connect_timeout": _TIMEOUT_SECONDS,
            "max_retries": 0,
            # An acknowledgement that fails while Redis is down would hold its slot for good.
            "ack_emulation": False,
        },
    )
    return app


@shared_task(name=TASK, bind=True)  # type: ignore[untyped-decorator]
def run_batch(task: Any, batch_id: int) -> None:
    with suppress(DatabaseError):  # Unclaimed, it will be published again.
        _engine_of(task.app).runner.run_batch(batch_id)


@cache
def _engine_of(app: Celery) -> Engine:
    """Return the child process's engine, which is opened at its first task."""
    use_one_thread()
    engine = Engine(app.conf.lookalike_settings)
    engine.runner.limit_decoding_time()
    return engine


def run_worker(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C, which let the batches in hand finish."""
    app = create_app(settings)
    dispatcher = Dispatcher(
        Engine(settings), app.conf.broker_url, lambda batch_id: app.send_task(TASK, [batch_id])
    )

    def recover_if_lost(exception: BaseException, args: list[int], **_: Any) -> None:
        if isinstance(exception, WorkerLostError):
            dispatcher.recover(args[0])

    signals.task_failure.connect(recover_if_lost)
    solitary = ["--without-mingle", "--without-gossip", "--without-heartbeat"]
    with dispatcher:
        app.worker_main(["--quiet", "worker", f"--concurrency={settings.workers}", *solitary])
