"""A query on all cores, a round of feedback, and many queries at once."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import synthetic
from benchmarks.harness import Workshop, medians, milliseconds, table
from lookalike import cores
from lookalike.engine import Engine, Example, Page, Query
from lookalike.indexes import EncodedQuery, Index
from lookalike.media import decode
from lookalike.methods.neural import ModelStore, Neural

_CORES = 2
_MANY = 200


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    engine = synthetic.large_collections(workshop)
    yield "cores", _cores(workshop, engine)
    yield "rounds", _rounds(workshop, engine)
    yield "many", _many(workshop, engine)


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
    for name in synthetic.ORIGINS:
        files = synthetic.real_files(workshop, name)[::80]
        first, again = medians(files, partial(search, name), refine)
        rows.append([name, first, again, again / first])
    return table(["Method", "A search, ms", "A round of feedback, ms", "Ratio"], rows)


def _many(workshop: Workshop, engine: Engine) -> str:
    def singly(method: str, queries: list[Query]) -> None:
        for query in queries:
            engine.searches.preview(query, "million", method=method)

    rows, stored = [], [Example.of_picture(engine.pictures.get(n)) for n in range(1, _MANY + 1)]
    for name in synthetic.ORIGINS:
        files = synthetic.real_files(workshop, name)[::5][:_MANY]
        for kind, examples in {
            "Stored": stored,
            "Files": list(map(Example.of_file, files)),
        }.items():
            singly(name, (queries := [Query([each]) for each in examples])[:1])
            apart = milliseconds(partial(singly, name, queries))
            together = milliseconds(
                partial(engine.searches.preview_each, queries, "million", method=name)
            )
            rows.append([name, kind, apart / 1000, together / 1000, apart / together])
    return table(["Method", "Queries", "One by one, s", "At once, s", "Speed-up"], rows)
