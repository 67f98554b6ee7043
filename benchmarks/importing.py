"""What an import costs beyond its pictures, and how it scales."""

import os
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.folders import large_photos, tiny_pictures
from benchmarks.harness import (
    QUICK,
    Workshop,
    command,
    medians,
    milliseconds,
    table,
    wait_until_idle,
)
from lookalike.engine import Engine
from lookalike.importing.jobs import starting
from lookalike.media import decode, thumbnail
from worker import running_jobs

_ROUNDS = 5


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    folders = {"Wang": workshop.data / "wang", "12 MP JPEGs": large_photos(workshop, "JPEG")}
    rows = [[name, *_overhead(workshop, folder)] for name, folder in folders.items()]
    yield "import", table(["Folder", "Bare calls, ms a picture", "Whole import", "Ratio"], rows)
    rows = [
        [name, runner, *_speed_up(workshop, folder, celery=runner == "Celery")]
        for name, folder in folders.items()
        for runner in ("Local pool", "Celery")
    ]
    yield "workers", table(["Folder", "Runner", "One worker, s", "Two, s", "Speed-up"], rows)
    yield "evaluation", _evaluation(workshop)
    yield from _many_files(workshop)


@contextmanager
def _fresh(workshop: Workshop, **settings: Any) -> Iterator[Engine]:
    with tempfile.TemporaryDirectory(dir=workshop.work) as folder:
        yield workshop.engine(folder, **settings)


def _overhead(workshop: Workshop, folder: Path) -> list[float]:
    files = sorted(folder.rglob("*.jpg"))
    contents = [path.read_bytes() for path in files]
    with ExitStack() as stack:
        engines = [stack.enter_context(_fresh(workshop)) for _ in range(_ROUNDS)]

        def bare(engine: Engine) -> None:
            for data in contents:
                thumbnail(picture := decode(data))
                for name in QUICK:
                    engine.backend.methods[name].describe(picture)

        least, whole = medians(
            engines,
            bare,
            lambda engine: engine.import_path(folder, "c", QUICK),
            clock=time.process_time,
        )
    return [least / len(files), whole / len(files), whole / least]


def _speed_up(workshop: Workshop, folder: Path, *, celery: bool) -> list[float]:
    times = [[_seconds(workshop, folder, workers, celery) for workers in (1, 2)] for _ in range(3)]
    one, two = map(statistics.median, zip(*times, strict=True))
    return [one, two, one / two]


def _seconds(workshop: Workshop, folder: Path, workers: int, celery: bool) -> float:
    """With the workers already running, and an empty cache."""
    with ExitStack() as stack:
        redis_url = stack.enter_context(_redis()) if celery else None
        engine = stack.enter_context(_fresh(workshop, redis_url=redis_url, workers=workers))
        stack.enter_context(command(engine, "worker") if celery else running_jobs(engine))
        starting.from_samples(engine.backend)
        wait_until_idle(engine)
        time.sleep(1)
        starting.from_path(engine.backend, starting.Target("c", QUICK), folder)
        return milliseconds(lambda: wait_until_idle(engine)) / 1000


@contextmanager
def _redis() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = str(listener.getsockname()[1])
    line = ["redis-server", "--save", "", "--bind", "127.0.0.1", "--port", port]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as process:
        try:
            yield f"redis://127.0.0.1:{port}"
        finally:
            process.kill()


def _evaluation(workshop: Workshop) -> str:
    with ExitStack() as stack:
        importing, evaluating = medians(
            [stack.enter_context(_fresh(workshop)) for _ in range(_ROUNDS)],
            lambda engine: engine.import_path(workshop.data / "wang", "c", ["roi"]),
            lambda engine: engine.evaluate("c", "roi"),
            clock=time.process_time,
        )
    row = [importing / 1000, evaluating / 1000, evaluating / importing]
    return table(["Importing Wang with roi, CPU s", "The standard protocol", "Ratio"], [row])


def _many_files(workshop: Workshop) -> Iterator[tuple[str, str]]:
    few, many = (tiny_pictures(workshop, count) for count in (10_000, 100_000))
    with _fresh(workshop) as other, _fresh(workshop) as engine:
        peaks = [[10_000, _peak_megabytes(other, few)], [100_000, _peak_megabytes(engine, many)]]
        walk, rescan = medians([many] * _ROUNDS, _walk, lambda path: engine.import_path(path, "c"))
    yield "import-memory", table(["Files", "Peak private memory of one process, MB"], peaks)
    columns = ["Walking with stat, s", "Rescan, s", "Ratio"]
    yield "rescan", table(columns, [[walk / 1000, rescan / 1000, rescan / walk]])


def _peak_megabytes(engine: Engine, folder: Path) -> int:
    peak = 0
    with command(engine, "import", str(folder), "--collection=c", "--methods=global") as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                usage = (each.memory_info() for each in (parent, *parent.children()))
                peak = max(peak, *(each.rss - each.shared for each in usage))
            time.sleep(0.1)
    return peak // 10**6


def _walk(folder: str | Path) -> None:
    with os.scandir(folder) as entries:
        for entry in entries:
            entry.stat()
            if entry.is_dir():
                _walk(entry.path)
