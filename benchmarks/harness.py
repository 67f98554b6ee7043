"""What the benchmarks share: folders, clocks, processes and tables."""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import httpx
from tabulate import tabulate

from lookalike.engine import Engine
from lookalike.jobs import batches
from lookalike.settings import Settings

T = TypeVar("T")
QUICK = ["roi", "global", "legendre"]
SERVE = ("serve", "--port=0", "--no-browser")
PASSWORD = os.urandom(12).hex()


@dataclass(frozen=True)
class Workshop:
    data: Path
    work: Path
    """What is slow to build stays here between runs."""

    def engine(self, name: str, **settings: Any) -> Engine:
        return Engine(Settings(data_dir=self.work / name, **settings))

    def wang_files(self) -> list[Path]:
        return sorted((self.data / "wang").rglob("*.jpg"))


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 2) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.{digits}f}"
        return f"{value:,}" if isinstance(value, int) else str(value)

    cells = [list(map(cell, row)) for row in rows]
    return tabulate(cells, columns, "github", disable_numparse=True)


def milliseconds(
    work: Callable[[], object], clock: Callable[[], float] = time.perf_counter
) -> float:
    started = clock()
    work()
    return 1000 * (clock() - started)


def medians(
    items: Iterable[T],
    *works: Callable[[T], object],
    clock: Callable[[], float] = time.perf_counter,
) -> list[float]:
    """Each work's median milliseconds. They take turns, so a noisy machine slows all alike."""
    times = [[milliseconds(partial(work, item), clock) for work in works] for item in items]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def wait_until_idle(engine: Engine) -> None:
    with engine.backend.reading() as db:
        while batches.length(db):
            time.sleep(0.1)


@contextmanager
def command(engine: Engine, *arguments: str) -> Iterator["subprocess.Popen[str]"]:
    """`lookalike ARGUMENTS`, with the engine's settings."""
    own = engine.backend.settings.model_dump(
        include={"data_dir", "redis_url", "workers"}, exclude_none=True
    )
    variables = {f"LOOKALIKE_{key.upper()}": str(value) for key, value in own.items()}
    environment = os.environ | variables | {"LOOKALIKE_ADMIN_PASSWORD": PASSWORD}
    line = [sys.executable, "-m", "webapp", *arguments]
    with subprocess.Popen(line, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def server(engine: Engine) -> Iterator[tuple[httpx.Client, int]]:
    """A client of a real server, and the server's pid."""
    with command(engine, *SERVE) as process, client_of(process) as client:
        yield client, process.pid


def client_of(process: "subprocess.Popen[str]") -> httpx.Client:
    """It waits until the server has said where it listens."""
    assert process.stdout
    (address,) = re.findall(r"http://[\d.:]+", process.stdout.readline())
    return httpx.Client(
        base_url=address,
        headers={"Authorization": f"Bearer {PASSWORD}"},
        timeout=300,
        trust_env=False,
        verify=False,  # It is plain HTTP, and loading certificates would be timed.
        event_hooks={"response": [httpx.Response.raise_for_status]},
    )
