"""A real server on the large collections: requests, scopes, pages and load."""

import itertools
import os
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from benchmarks import synthetic
from benchmarks.harness import Workshop, medians, milliseconds, server, table, wait_until_idle
from lookalike.engine import TOP, Engine
from lookalike.indexes import EncodedQuery
from lookalike.media import decode
from lookalike.methods.features import describe
from lookalike.retrieval.pipeline import rank

Row = list[object]
_CLIENTS = 16
_LOAD_SECONDS = 60


class Session:
    def __init__(self, workshop: Workshop, engine: Engine, client: httpx.Client) -> None:
        self.workshop, self.engine, self.client = workshop, engine, client

    def queries(self, method: str, count: int) -> list[bytes]:
        """Real pictures, with bytes added so that nothing about them is known or cached."""
        files = synthetic.real_files(self.workshop, method)
        return [path.read_bytes() + os.urandom(8) for path in files[:: len(files) // count][:count]]

    def search(self, collection: str, method: str, data: bytes, top: int = TOP) -> Any:
        url, fields = f"/api/v1/collections/{collection}/searches", {"method": method, "top": top}
        return self.client.post(url, data=fields, files={"image": data}).json()

    def start_import(self, collection: str, folder: Path) -> Any:
        return self.client.post(
            "/api/v1/imports", data={"collection": collection, "path": str(folder)}
        ).json()


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    engine = synthetic.large_collections(workshop)
    with server(engine) as (client, _):
        session = Session(workshop, engine, client)
        columns = ["Method", "Describing and ranking, ms", "Search and page, ms"]
        yield "request", table(columns, [_request(session, method) for method in synthetic.ORIGINS])
        yield "scopes", _scopes(session)
        yield "page-times", _pages(session)
        yield "adding", _adding(session)
        yield "load", _load(session)


def _search_and_refine(session: Session, collection: str, method: str, data: bytes) -> list[float]:
    started = time.perf_counter()
    found = session.search(collection, method, data)
    session.client.get(found["url"])
    between = time.perf_counter()
    ids = [result["id"] for result in found["results"]]
    marks = {"relevant": ids[::2], "irrelevant": ids[1::2]}
    session.client.get(
        session.client.post(f"/api/v1/searches/{found['id']}/feedback", json=marks).json()["url"]
    )
    return [1000 * (between - started), 1000 * (time.perf_counter() - between)]


def _request(session: Session, name: str) -> Row:
    method = session.engine.backend.methods[name]
    index = synthetic.index_of(session.engine, "hundred-thousand", name)
    bare, whole = medians(
        session.queries(name, 61),
        lambda data: rank(index, method, EncodedQuery(describe(method, decode(data))[None]), 20),
        lambda data: session.client.get(session.search("hundred-thousand", name, data, 1)["url"]),
    )
    return [name, bare, whole]


def _scopes(session: Session) -> str:
    scopes: list[dict[str, Any]] = [
        {"collection": "million"},
        {"collection": "million", "folder": "0/1"},
        {"collection": "million", "folder": "0"},
        {},
    ]

    def search(method: str, scope: dict[str, Any], data: bytes) -> None:
        fields, files = {"method": method, **scope}, {"image": data + os.urandom(8)}
        found = session.client.post("/api/v1/searches", data=fields, files=files).json()
        assert len(found["results"]) == 20

    rows = []
    for method in synthetic.ORIGINS:
        times = medians(
            session.queries(method, 21), *(partial(search, method, each) for each in scopes)
        )
        rows.append([method, *times, times[1] / times[0]])
    columns = ["No filter, ms", "A folder of 0.1%", "A folder of 10%", "All three collections"]
    return table(["Method", *columns, "0.1% against no filter"], rows)


def _pages(session: Session) -> str:
    def addresses(name: str) -> dict[str, str]:
        last = session.client.get(f"/api/v1/collections/{name}/pictures?label=1&limit=400").json()
        found = session.search(name, "roi", session.queries("roi", 1)[0])
        return {
            "Browsing": f"/collections/{name}",
            "Browsing, further on": f"/collections/{name}?after={last['pictures'][-1]['id']}",
            "Browsing one label": f"/collections/{name}?label=1",
            "Results, page 5": f"{found['url']}&page=5",
            "Admin": f"/admin/collections/{name}",
        }

    def visit(both: tuple[str, str], which: int) -> None:
        session.client.get(both[which])

    small, large = addresses("thousand"), addresses("million")
    rows = [
        [
            page,
            *medians(
                [(small[page], large[page])] * 21, partial(visit, which=0), partial(visit, which=1)
            ),
        ]
        for page in small
    ]
    return table(["Page", "At 1,000, ms", "At 1,000,000, ms"], rows, 1)


def _adding(session: Session) -> str:
    search = partial(session.search, "million", "roi")
    (before,) = medians(session.queries("roi", 9), search)
    added = session.queries("roi", 100)
    with tempfile.TemporaryDirectory(dir=session.workshop.work) as folder:
        for number, data in enumerate(added):
            Path(folder, f"{number}.jpg").write_bytes(data)
        session.start_import("million", Path(folder))
        wait_until_idle(session.engine)
    after = milliseconds(lambda: search(added[0]))
    best = search(added[0])["results"][0]
    columns = ["A search before, ms", "The first search after, ms", "A new picture finds itself"]
    return table(
        columns,
        [[before, after, "yes" if (best["path"], best["distance"]) == ("0.jpg", 0) else "no"]],
        0,
    )


def _load(session: Session) -> str:
    job = session.start_import("hundred-thousand", session.workshop.data / "corel5k")
    deadline, errors = time.monotonic() + _LOAD_SECONDS, []

    def client(number: int) -> list[list[float]]:
        method, times = list(synthetic.ORIGINS)[number % 3], []
        for data in itertools.cycle(session.queries(method, 20)):
            try:
                times.append(
                    _search_and_refine(session, "hundred-thousand", method, data + os.urandom(8))
                )
            except httpx.HTTPError as error:
                errors.append(error)
            if time.monotonic() > deadline:
                break
        return times

    with ThreadPoolExecutor(_CLIENTS) as pool:
        times = np.concatenate(list(pool.map(client, range(_CLIENTS))))
    imported = session.client.get(f"/api/v1/jobs/{job['id']}").json()["done"]
    for running in session.client.get("/api/v1/jobs").json()["jobs"]:
        if running["state"] == "running":
            session.client.post(f"/api/v1/jobs/{running['id']}/cancel")
    rows = [
        [step, len(own), *np.percentile(own, [50, 95]).tolist()]
        for step, own in zip(("Search and page", "Refine and page"), times.T, strict=True)
    ]
    summary = f"There were {len(errors)} errors, and the import read {imported:,} files meanwhile."
    return f"{table(['Step', 'Count', 'p50, ms', 'p95, ms'], rows, 0)}\n\n{summary}"
