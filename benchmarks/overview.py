"""Every feature through each interface, beside an earlier release."""

import os
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TypeVar

from benchmarks import features, installations
from benchmarks.features import Feature, Site
from benchmarks.folders import large_photos
from benchmarks.harness import Workshop, medians, table
from benchmarks.installations import Installation

T = TypeVar("T")

_TRIALS, _SLOW_TRIALS = 9, 3


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    if "BENCHMARK_RELEASE" not in os.environ:
        return
    with installations.both(workshop) as both:
        for each in both:
            each.python(f"engine.import_path({str(workshop.data / 'wang')!r}, 'c')")
        yield "commands", _starting(both, workshop.wang_files()[0])
        with ExitStack() as stack:
            sites = [Site(each, stack.enter_context(each.server())) for each in both]
            for site in sites:
                features.prepare(site, workshop)
            features.prepare_new_features(sites[0], workshop)
            rows = [_row(feature, sites) for feature in features.every(workshop)]
        yield "overview", table(["", "Page", "API", "Command", "Python"], rows)
        yield "cpu", _cpu_times(workshop, both)


def _starting(both: tuple[Installation, Installation], query: Path) -> str:
    def first_page(installation: Installation) -> None:
        with installation.server() as client:
            client.get("/")

    def command(*arguments: object) -> Callable[[Installation], None]:
        return lambda installation: installation.command(*arguments)

    asked = {
        "`--help`": command("--help"),
        "`search` on Wang, with `roi`": command("search", query, "--collection=c", "--method=roi"),
        "`serve`, to the first page": first_page,
    }
    rows = []
    for title, work in asked.items():
        now, then = _in_turns(work, both, _TRIALS)
        rows.append([title, round(then), round(now), now / then])
    return table(["", "0.1.0, ms", "Now, ms", "Ratio"], rows)


def _cpu_times(workshop: Workshop, both: tuple[Installation, Installation]) -> str:
    def importing(folder: Path, methods: list[str] | None = None) -> tuple[str, int]:
        engine = "Engine(Settings(data_dir=tempfile.mkdtemp(dir='.')))"
        files = sum(path.is_file() for path in folder.rglob("*"))
        return f"{engine}.import_path({str(folder)!r}, 'c', {methods})", files

    files = list(map(str, workshop.wang_files()[::10]))
    for each, package in zip(both, ("media", "pictures"), strict=True):  # Today's, and 0.1.0's.
        each.python("import worker.threads; worker.threads.use_one_thread()")
        each.python("from lookalike.methods.neural import *")
        each.python(f"from lookalike.{package} import decode")
        each.python(f"pictures = [decode(Path(each).read_bytes()) for each in {files}]")
        each.python("(neural := Neural(ModelStore())).describe(pictures[0])")
    asked = {
        "Describing with `neural`": ("list(map(neural.describe, pictures))", len(files)),
        "Importing Wang with `neural`": importing(workshop.data / "wang", ["neural"]),
        "A default import of Wang": importing(workshop.data / "wang"),
        "A default import of 12 MP JPEGs": importing(large_photos(workshop, "JPEG")),
        "A default import of 12 MP HEICs": importing(large_photos(workshop, "HEIC")),
    }
    rows = []
    for title, (statements, number) in asked.items():
        trials = _TRIALS if "Describing" in title else 1 if "Wang" in title else _SLOW_TRIALS
        seconds = [[each.python(statements) for each in both] for _ in range(trials)]
        now, then = (1000 * statistics.median(own) / number for own in zip(*seconds, strict=True))
        rows.append([title, then, now, now / then])
    return table(["CPU ms a picture", "0.1.0", "Now", "Ratio"], rows)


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
