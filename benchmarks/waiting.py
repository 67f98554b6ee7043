"""What people wait for: commands and start-up against a release, and a query on all cores."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import httpx

from benchmarks import synthetic
from benchmarks.harness import Workshop, medians, table
from lookalike import cores
from lookalike.engine import Engine, Page
from lookalike.indexes import EncodedQuery, Index
from lookalike.methods.neural import ModelStore, Neural
from lookalike.pictures import decode

_CORES = 2


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    if release := os.environ.get("BENCHMARK_RELEASE"):
        yield "commands", _commands(workshop, Path(release))
    engine = synthetic.large_collections(workshop)
    yield "cores", _cores(workshop, engine)
    yield "rounds", _rounds(workshop, engine)


def _commands(workshop: Workshop, release: Path) -> str:
    """`release` is the Python of an environment that has the earlier release."""
    programs = {"commands-release": release, "commands-now": Path(sys.executable)}
    search = ["search", str(workshop.wang_files()[0]), "--collection=c", "--method=roi"]

    def run(name: str, arguments: list[str]) -> None:
        environment = os.environ | {"LOOKALIKE_DATA_DIR": str(workshop.work / name)}
        line = [str(programs[name].with_name("lookalike")), *arguments]
        with subprocess.Popen(line, env=environment, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            if arguments[0] == "serve":
                address = process.stdout.readline().split()[3].rstrip(",")
                httpx.get(f"{address}/sign-in", trust_env=False).raise_for_status()
                process.kill()
            else:
                process.communicate()
                assert process.returncode == 0

    for name in programs:
        run(name, ["import", str(workshop.data / "wang"), "--collection=c", "--methods=roi"])
    asked = {
        "`--help`": ["--help"],
        "`search` on Wang, with `roi`": search,
        "`serve`, to the first page": ["serve", "--port=0", "--no-browser"],
    }
    rows = []
    for title, arguments in asked.items():
        then, now = medians([arguments] * 5, *(partial(run, name) for name in programs))
        rows.append([title, round(then), round(now), now / then])
    return table(["", "0.1.0, ms", "Now, ms", "Ratio"], rows)


def _cores(workshop: Workshop, engine: Engine) -> str:
    def describer(count: int) -> Callable[..., object]:
        cores.use(count)
        (method := Neural(ModelStore())).describe(pictures[0])
        return method.describe

    def scan(index: Index, count: int, at: int) -> None:
        cores.use(count)
        index.search(EncodedQuery(index.features(index.contents().ids[[at]])), 20)

    pictures = [decode(path.read_bytes()) for path in workshop.wang_files()[::40]]
    times = {"Describing with `neural`": medians(pictures, describer(1), describer(_CORES))}
    for name in synthetic.ORIGINS:
        index = synthetic.index_of(engine, "million", name)
        both = (partial(scan, index, count) for count in (1, _CORES))
        times[f"Scanning a million with `{name}`"] = medians(range(15), *both)
    cores.use(1)
    rows = [[title, one, two, one / two] for title, (one, two) in times.items()]
    return table(["", "One core, ms", "Two, ms", "Speed-up"], rows)


def _rounds(workshop: Workshop, engine: Engine) -> str:
    def search(name: str, path: Path) -> None:
        pages.append(engine.search("million", path, method=name))

    def refine(_: Path) -> None:
        ids = [each.picture.id for each in pages[-1].results]
        engine.refine(pages[-1], ids[::2], ids[1::2])

    rows, pages = [], list[Page]()
    for name, origin in synthetic.ORIGINS.items():
        files = sorted((workshop.data / origin).rglob("*.[jp][pn]g"))[::80]
        first, again = medians(files, partial(search, name), refine)
        rows.append([name, first, again, again / first])
    return table(["Method", "A search, ms", "A round of feedback, ms", "Ratio"], rows)
