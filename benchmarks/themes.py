"""How pure themes are, how many neighbours the map keeps, and how quick both are at scale."""

import shutil
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from benchmarks import synthetic
from benchmarks.harness import PASSWORD, Workshop, medians, milliseconds, server, table
from lookalike.arrays import Array
from lookalike.engine import Engine, Entry, Theme
from lookalike.library import items, membership, sources
from lookalike.library.membership import Placement
from lookalike.methods.distances import squared_distances
from lookalike.storage.files import content_hash

_SETS = {"wang": "Wang", "corel5k": "Corel-5K"}
_NEIGHBOURS, _LARGE, _NEW = 10, 100_000, 100
_SWEEP = """async (frames) => {
  const canvas = document.querySelector("#map canvas"), times = [];
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const next = () => new Promise(requestAnimationFrame);
  for (let frame = 0; frame < frames; frame++) {
    await next();
    const point = { clientX: left + width * (0.5 + 0.2 * Math.sin(frame / 9)), clientY: top + height / 2 };
    canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: frame % 120 < 60 ? -30 : 30, ...point }));
    times.push(performance.now());
  }
  return times.slice(1).map((time, at) => time - times[at]);
}"""  # noqa: E501


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    yield "themes-quality", _quality(workshop)
    yield "themes-speed", _speed(workshop)


def _quality(workshop: Workshop) -> str:
    engine, rows = workshop.engine("quality"), []
    for name, title in _SETS.items():
        engine.import_path(workshop.data / name, name, ["neural"])
        engine.jobs.wait(engine.overview.find_anew(name).id)
        entries = {each.id: each for each in engine.pictures.browse(name, 10_000)}
        top = engine.overview.themes(name)
        parts = [p for each in top for p in engine.overview.themes(name, each.id) or [each]]
        points = engine.overview.map(name)
        placed = [entries[each] for each in points["id"].tolist()]
        index = synthetic.index_of(engine, name, "neural")
        vectors = np.asarray(index.features(items.ids_of(e.hash for e in placed)), np.float32)
        np.fill_diagonal(squares := squared_distances(vectors, vectors), np.inf)
        alike = np.argpartition(squares, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        cells = np.stack([points["x"], points["y"]], axis=1)
        around = KDTree(cells).query(cells, 5 * _NEIGHBOURS + 1)[1][:, 1:]
        is_kept = alike[:, :, None] == around[:, None]
        labels = np.array([each.label for each in placed])
        rows.append(
            [
                title,
                *(cell for t in (top, parts) for cell in (len(t), _purity(engine, t, entries))),
                float(is_kept[:, :, :_NEIGHBOURS].any(axis=2).mean()),
                float(is_kept.any(axis=2).mean()),
                float((labels[around[:, :_NEIGHBOURS]] == labels[:, None]).mean()),
                float((labels[alike] == labels[:, None]).mean()),
            ]
        )
    columns = ["Set", "Themes", "Purity", "Smaller themes", "Purity", "Kept in 10", "Kept in 50"]
    return table([*columns, "Same label, on the map", "Same label, by `neural`"], rows)


def _purity(engine: Engine, themes: list[Theme], entries: dict[int, Entry]) -> float:
    labels = (Counter(entries[i].label for i in engine.overview.picture_ids(t.id)) for t in themes)
    return sum(max(each.values()) for each in labels) / len(entries)


def _speed(workshop: Workshop) -> str:
    engine = _large(workshop)
    overview, rows = engine.overview, list[list[Any]]()

    def cpu_seconds(job_id: int) -> str:
        return f"{milliseconds(lambda: engine.jobs.wait(job_id), time.process_time) / 1000:.1f} s"

    rows.append(
        ["Finding the themes and laying out the map", cpu_seconds(overview.find_anew("c").id)]
    )
    _add_copies(engine)
    overview.themes("c")
    job = overview.pending("c")
    assert job
    rows.append([f"Taking in {_NEW} new pictures", cpu_seconds(job.id)])
    reads = medians(["c"] * 5, overview.themes, overview.map, clock=time.process_time)
    rows += [
        ["Listing the themes", f"{reads[0]:.0f} ms"],
        ["Reading the map", f"{reads[1]:.0f} ms"],
    ]
    return table([f"{_LARGE:,} pictures", "Time"], [*rows, *_in_browser(engine)])


def _large(workshop: Workshop) -> Engine:
    """A collection of blends of Corel-5K's vectors. Its thumbnails are links to real ones."""

    @cache
    def real() -> Array:
        return synthetic.real_vectors(workshop, "neural", "corel5k")

    def make(random: np.random.Generator, count: int) -> dict[str, Array]:
        own, other = (synthetic.perturbed(real(), count, random) for _ in range(2))
        return {"neural": synthetic.with_noise((0.7 * own + 0.3 * other).astype(own.dtype), random)}

    engine = synthetic.filled(workshop.engine("themes"), make, {"c": _LARGE})
    small = workshop.engine("quality")
    files = [small.backend.thumbnails.path(e.hash) for e in small.pictures.browse("corel5k", 5000)]
    for number in range(_LARGE):
        path = engine.backend.thumbnails.path(content_hash(b"%d" % number))
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.hardlink_to(files[number % len(files)])
    return engine


def _add_copies(engine: Engine) -> None:
    entries, folder = engine.pictures.browse("c", _NEW), f"new-{time.time_ns()}"
    new = [Placement(f"{folder}/{e.id}.jpg", "", e.hash, e.size, 0, False) for e in entries]
    with engine.backend.writing() as db:
        membership.add(db, sources.get(db, entries[0].source_id), new)


def _in_browser(engine: Engine) -> list[list[str]]:
    """Time the frames while the map is zoomed in and out, and its thumbnails arrive."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    with server(engine) as (client, _), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"]).new_page(
            base_url=str(client.base_url),
            viewport={"width": 1440, "height": 900},
            extra_http_headers={"Authorization": f"Bearer {PASSWORD}"},
        )
        page.goto("/collections/c/map")
        page.wait_for_selector("canvas[aria-busy=false]", timeout=120_000)
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy_seconds() -> float:
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            return float(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))

        before, gaps = busy_seconds(), page.evaluate(_SWEEP, 360)
        work = 1000 * (busy_seconds() - before) / len(gaps)
    median, slow = np.percentile(gaps, [50, 95])
    return [
        ["The page's work for a frame, on average", f"{work:.1f} ms"],
        [
            "From frame to frame, the median and the 95th percentile",
            f"{median:.0f} and {slow:.0f} ms",
        ],
    ]
