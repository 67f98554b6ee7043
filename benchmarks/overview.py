"""Every feature through each interface, beside an earlier release."""

import io
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from benchmarks import features, installations
from benchmarks.features import Feature, Site
from benchmarks.folders import large_photos
from benchmarks.harness import Workshop, medians, table
from benchmarks.installations import Installation
from lookalike.evaluation.edits import edited

T = TypeVar("T")

_TRIALS, _SLOW_TRIALS, _QUERIES = 5, 3, 11
_RELEASED_METHODS = ["roi", "global", "legendre", "contour", "neural", "keypoints"]


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    if "BENCHMARK_RELEASE" not in os.environ:
        return
    with installations.both(workshop) as both:
        yield "cpu", _cpu_times(workshop, both)
        with ExitStack() as stack:
            sites = [Site(each, stack.enter_context(each.server())) for each in both]
            for site in sites:
                features.prepare(site, workshop)
            features.prepare_new_features(sites[0], workshop)
            yield "best-match", _best_match(workshop, sites)
            rows = [_row(feature, sites) for feature in features.every(workshop)]
        yield "overview", table(["", "Page", "API", "Command", "Python"], rows)


def _cpu_times(workshop: Workshop, both: tuple[Installation, Installation]) -> str:
    """Import with the release's default methods, and then add `objects`. Wang stays, as `c`."""
    folders = {"c": workshop.data / "wang", "large": large_photos(workshop, "JPEG")}
    rows = []
    for each in both:
        each.python("import worker.threads; worker.threads.use_one_thread()")
        each.python(f"engine.import_path({str(workshop.data / 'kimia99')!r}, 'u', ['neural'])")
    for title, (name, folder) in zip(("Wang", "12 MP JPEGs"), folders.items(), strict=True):
        count = sum(path.is_file() for path in folder.rglob("*"))
        importing = f"engine.import_path({str(folder)!r}, {name!r}, {{}})".format
        now, then = (1000 * each.python(importing(_RELEASED_METHODS)) / count for each in both)
        more = 1000 * both[0].python(importing([*_RELEASED_METHODS, "objects"])) / count
        rows.append([title, round(then), round(now), now / then, round(now + more)])
    for each in both:
        each.python("import lookalike.cores, os; lookalike.cores.use(os.cpu_count())")
    return table(["CPU ms a picture", "0.2.0", "Now", "Ratio", "With `objects` too"], rows)


def _best_match(workshop: Workshop, sites: list[Site]) -> str:
    """Time `auto` through the API, among Wang and half of the receipts."""
    random, receipts = np.random.default_rng(0), sorted(workshop.data.glob("receipts/pictures/*"))
    for site in sites:
        (folder := site.installation.folder / "receipts").mkdir()
        for path in receipts[::2]:
            shutil.copy(path, folder)
        site.installation.python("engine.import_path('receipts', 'r')")
    photos = workshop.wang_files()[11::37], sorted(workshop.data.glob("coco/pictures/*"))[::5]
    kinds = {
        "A photo": (None, photos),
        "A crop": ("A quarter", photos),
        "A screenshot": ("In a screenshot", photos),
        "A receipt": (None, (receipts[::2], receipts[1::2])),
    }

    def search(site: Site, form: dict[str, str], data: bytes) -> None:
        upload = {"image": data + os.urandom(8)}  # A new file misses every cache.
        site.post("/searches", data={"collection": ["c", "r"], **form}, files=upload)

    auto, first = {"method": "auto"}, {"method": "auto", "quick": "true"}
    searches = [*(partial(search, each, auto) for each in sites[::-1])]
    searches += [partial(search, sites[0], form) for form in (first, {"method": "neural"})]
    rows = []
    for title, (edit, both) in kinds.items():
        for state, paths in zip(("there", "absent"), both, strict=True):
            queries = [_query(path, edit, random) for path in paths[:_QUERIES]]
            then, now, quick, neural = medians(queries, *searches)
            rows.append([f"{title}, {state}", *map(round, (then, now)), now / then, quick / neural])
    return table(["", "0.2.0, ms", "Now, ms", "Ratio", "First results against `neural`"], rows)


def _query(path: Path, edit: str | None, random: np.random.Generator) -> bytes:
    with Image.open(path) as image:
        if edit:
            return edited(edit, image.convert("RGB"), random)
        image.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=80)
    return file.getvalue()


def _row(feature: Feature, sites: list[Site]) -> list[str]:
    def command(site: Site) -> None:
        assert feature.command
        site.installation.command(*feature.command())

    def cell(work: Callable[[Site], object] | None, trials: int) -> str:
        if work is None:
            return ""
        now, *then = _in_turns(work, sites[:1] if feature.is_new else sites, trials)
        return f"{now:,.0f}" + "".join(f" ({each:,.0f})" for each in then)

    trials = _SLOW_TRIALS if feature.is_slow else _TRIALS
    return [
        feature.title,
        cell(feature.page, trials),
        cell(feature.api, trials),
        cell(command if feature.command else None, _SLOW_TRIALS),
        cell(partial(_python, feature.python) if feature.python else None, trials),
    ]


def _python(statements: str, site: Site) -> None:
    site.installation.python(statements)


def _in_turns(work: Callable[[T], object], subjects: Sequence[T], trials: int) -> list[float]:
    return medians([work] * trials, *(partial(_apply, each) for each in subjects))


def _apply(subject: T, work: Callable[[T], object]) -> None:
    work(subject)
