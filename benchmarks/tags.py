"""How well tags learn and know themselves, and how long they take at a million pictures."""

import statistics
import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks import synthetic
from benchmarks.harness import Workshop, milliseconds, table
from lookalike.engine import Engine, Example, Query, Setup
from lookalike.evaluation.dataset import Dataset
from lookalike.evaluation.protocol import Trial, mean
from lookalike.evaluation.snapshot import Snapshot
from lookalike.evaluation.tags import ROUNDS, Tags
from lookalike.library import index_log
from lookalike.library.items import id_of

_SETS = {"wang": ("Wang", 50), "corel5k": ("Corel-5K", 300)}
_SIZES = {name: synthetic.SIZES[name] for name in ("hundred-thousand", "million")}


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    yield from quality(workshop)
    yield from speed(workshop)


def quality(workshop: Workshop) -> Iterator[tuple[str, str]]:
    engine, groups = workshop.engine("quality"), dict[str, list[Trial]]()
    for name, (title, count) in _SETS.items():
        engine.import_path(workshop.data / name, name, ["neural"])
        trials = _trials(engine, name, count)
        labels = sorted({each["label"] for each in trials})
        groups[title] = trials
        for at, half in enumerate(("even", "odd") if name == "corel5k" else ()):
            groups[f"Its {half} themes"] = [e for e in trials if e["label"] in labels[at::2]]
    keys = [*(f"f1 {round}" for round in range(ROUNDS + 1)), "precision 3", "recall 3"]
    rows = [
        [title, len(some), *(mean(some, key) for key in keys)] for title, some in groups.items()
    ]
    columns = ["Set", "Tags", "F1, no marks", "20", "40", "60", "Precision, 60", "Recall, 60"]
    yield "tags", table(columns, rows, 3)
    rows = [
        [title, name, *(_mean(some, name, end) for end in ("", " low", " high", " held"))]
        for title, some in groups.items()
        for name in ("precision", "recall")
    ]
    yield "tag-estimates", table(["Set", "Of", "Truth", "From", "To", "Truth within"], rows)


def _trials(engine: Engine, collection: str, count: int) -> list[Trial]:
    """Return the protocol's trials, which a report doesn't keep apart."""
    collection_id, protocol = engine.collections.get(collection).id, Tags()
    with engine.backend.reading() as db:
        log = index_log.of_collection(db, collection_id)["neural"]
        snapshot = Snapshot.take(db, collection_id, (), ())
    dataset = Dataset.load(engine.backend, [log], Setup("neural", "tags", queries=count), snapshot)
    return [protocol.measure(dataset, part) for part in protocol.parts(dataset)]


def _mean(trials: list[Trial], name: str, end: str) -> float:
    """Average over every round in which a range was given."""
    keys = [f"{name} {round}" for round in range(ROUNDS + 1)]
    return statistics.fmean(each[k + end] for each in trials for k in keys if f"{k} low" in each)


def speed(workshop: Workshop) -> Iterator[tuple[str, str]]:
    """Teach a tag one of Wang's classes. A synthetic picture has its nearest real one's class."""
    real = synthetic.real_vectors(workshop, "neural")
    wang = workshop.engine("quality").pictures.browse("wang", len(real))
    labels = np.array([each.label for each in sorted(wang, key=lambda each: each.hash)])
    engine = synthetic.filled(
        workshop.engine("large-neural"),
        lambda random, count: {"neural": synthetic.perturbed(real, count, random)},
        _SIZES,
    )
    index = synthetic.index_of(engine, "million", "neural")

    def label_of(hash: str) -> str:
        vector = np.asarray(index.features(np.array([id_of(hash)])), np.float32)[0]
        return str(labels[np.argmax(real @ vector)])

    example, name = engine.pictures.browse("million", 1)[0], f"Benchmark {time.time()}"
    query, wanted = Query([Example.of_picture(example)]), label_of(example.hash)
    engine.tags.create(name, engine.searches.start(query, "million").search.id)
    asked, rounds = engine.tags.questions(name), []

    def one_round(yes: list[int], no: list[int]) -> None:
        engine.tags.mark(name, yes, no)
        asked[:] = engine.tags.questions(name)

    for _ in range(5):
        answers = {each.picture.id: label_of(each.picture.hash) == wanted for each in asked}
        sides = ([id for id in answers if answers[id] == side] for side in (True, False))
        rounds.append(milliseconds(partial(one_round, *sides), time.process_time))
    applying = [milliseconds(partial(engine.tags.apply, name), time.process_time) for _ in range(3)]
    size = engine.tags.get(name).size
    engine.tags.delete(name)
    engine.runner.drain()
    row = [size, round(statistics.median(rounds)), round(statistics.median(applying))]
    yield "tag-speed", table(["Tagged of a million", "A round, CPU ms", "Applying, CPU ms"], [row])
