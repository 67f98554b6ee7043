"""What decoding in other processes costs, and how much memory large queries take."""

import io
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

import httpx
import psutil
from PIL import Image

from benchmarks.harness import Workshop, medians, milliseconds, server, table
from lookalike.media import decode
from lookalike.media.isolation import IsolatedDecoder

_LOADS = (
    (8, "RGB", 50, "PNG"),
    (8, "RGBA", 50, "PNG"),
    (8, "RGB", 66, "BMP"),
    (1, "RGB", 250, "JPEG"),
    (1, "RGB", 250, "PNG"),
    (1, "RGBA", 250, "PNG"),
)
_COLUMNS = ("Load", "Answers", "Seconds", "Memory, MB", "Small search, p50 ms", "Slowest, ms")


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    files = workshop.wang_files()
    with IsolatedDecoder(2**30, 60, lambda _: nullcontext()) as decoder:
        here, there = medians((file.read_bytes() for file in files), decode, decoder.decode)
    columns = ["A Wang JPEG in the same process, ms", "In another, ms", "Added, ms"]
    yield "isolation", table(columns, [[here, there, there - here]])

    engine = workshop.engine("decoding")
    engine.import_path(workshop.data / "wang", "wang", ["roi"])
    with server(engine) as (client, pid):
        process = psutil.Process(pid)
        _search(client, files[0].read_bytes())
        rows: list[list[object]] = [["None", "", "", _megabytes(process), "", ""]]
        for count, mode, megapixels, format in _LOADS:
            data = _drawing(mode, megapixels, format)
            load = f"{count} × {megapixels} MP {mode} {format} of {len(data) / 1e6:.1f} MB"
            rows.append([load, *_under_load(client, process, [data] * count, files[0])])
    yield "decoding", table(_COLUMNS, rows, digits=1)


def _under_load(
    client: httpx.Client, process: psutil.Process, queries: list[bytes], small: Path
) -> list[object]:
    def probe() -> list[float]:
        times = []
        while not all(each.done() for each in large):
            times.append(milliseconds(partial(_search, client, small.read_bytes())))
        return times

    peak, started = 0, time.perf_counter()
    with ThreadPoolExecutor(len(queries) + 1) as pool:
        large = [pool.submit(_status_of, client, query) for query in queries]
        probing = pool.submit(probe)
        while wait(large, 0.02).not_done:
            peak = max(peak, _megabytes(process))
    seconds, times = time.perf_counter() - started, probing.result()
    answers = ", ".join(map(str, Counter(each.result() for each in large)))
    return [answers, seconds, peak, statistics.median(times), max(times)]


def _search(client: httpx.Client, data: bytes, **fields: str) -> httpx.Response:
    unseen = data + str(time.perf_counter_ns()).encode()  # Or its vector might be known.
    files = {"image": io.BytesIO(unseen)}
    return client.post("/api/v1/collections/wang/searches", files=files, data=fields)


def _status_of(client: httpx.Client, data: bytes) -> int:
    try:
        return _search(client, data, ignore="0,0,0.2,0.2").status_code
    except httpx.HTTPStatusError as error:
        return error.response.status_code


def _drawing(mode: str, megapixels: int, format: str) -> bytes:
    blobs = Image.effect_noise((200, 200), 60).convert(mode)
    image = blobs.resize((10_000, megapixels * 100), Image.Resampling.NEAREST)
    image.save(file := io.BytesIO(), format)
    return file.getvalue()


def _megabytes(parent: psutil.Process) -> int:
    total = 0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return round(total / 1e6)
