"""How well an audit finds labels that were changed at random, and pictures that don't belong."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Workshop, table
from lookalike.engine import Engine, Entry, Findings

_SETS = {"wang": ("Wang", 10), "corel5k": ("Corel-5K", 2)}
"""Each with its number of seeds, from 0. The vote was tuned on seeds from 100."""
_SHARE = 0.05
_SCRATCH = "audited"


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    engine, rows = workshop.engine("quality"), []
    for name, (title, seeds) in _SETS.items():
        engine.import_path(workshop.data / name, name, ["neural"])
        started = time.process_time()
        listed = len(engine.audit.run(name, "neural").mislabelled)
        seconds = f"{time.process_time() - started:.1f}"
        pictures = engine.pictures.browse(name)
        found = np.array([_changed_labels(workshop, engine, pictures, n) for n in range(seeds)])
        mean, least = found.mean(axis=0).tolist(), float(found[:, 0].min())
        rows.append([title, seeds, mean[0], least, *mean[1:], listed, seconds])
    columns = ["Set", "Seeds", "In the first 5%", "Worst seed", "Listed at all", "Right suggestion"]
    yield "audit", table([*columns, "Listed with no change", "CPU seconds"], rows, 3)
    yield "outliers", _strangers(workshop, engine, engine.pictures.browse("wang"))


def _changed_labels(
    workshop: Workshop, engine: Engine, pictures: list[Entry], seed: int
) -> list[float]:
    """Return the shares of the changed pictures that come first, are listed, and are put right."""
    random, names = np.random.default_rng(seed), sorted({each.label for each in pictures})
    labels = [each.label for each in pictures]
    changed = random.choice(len(pictures), round(_SHARE * len(pictures)), replace=False).tolist()
    for at in changed:
        labels[at] = str(random.choice([name for name in names if name != labels[at]]))
    truth = {pictures[at].hash: pictures[at].label for at in changed}
    listed = _audit(workshop, engine, pictures, labels).mislabelled
    return [
        sum(each.picture.hash in truth for each in listed[: len(truth)]) / len(truth),
        sum(each.picture.hash in truth for each in listed) / len(truth),
        sum(each.suggested == truth.get(each.picture.hash) for each in listed) / len(truth),
    ]


def _strangers(workshop: Workshop, engine: Engine, pictures: list[Entry]) -> str:
    """Keep only the first picture of each class in turn, and see where it is listed."""
    places, lengths = [], []
    for label in sorted({each.label for each in pictures}):
        stranger = next(each for each in pictures if each.label == label)
        kept = [stranger, *(each for each in pictures if each.label != label)]
        listed = [e.picture.hash for e in _audit(workshop, engine, kept, [""] * len(kept)).outliers]
        places.append(listed.index(stranger.hash) + 1 if stranger.hash in listed else np.inf)
        lengths.append(len(listed))
    row = [len(places), int(np.isfinite(places).sum()), sum(each <= 5 for each in places)]
    columns = ["Trials", "Listed", "Among the first five", "Mean length of the list"]
    return table(columns, [[*row, float(np.mean(lengths))]], 0)


def _audit(
    workshop: Workshop, engine: Engine, pictures: list[Entry], labels: list[str]
) -> Findings:
    """Audit the pictures as a collection of their own, each in its label's folder."""
    with tempfile.TemporaryDirectory(dir=workshop.work) as folder:
        for number, (picture, label) in enumerate(zip(pictures, labels, strict=True)):
            Path(folder, label).mkdir(exist_ok=True)
            # Under their own names, Wang's pictures would keep their labels in any folder.
            shutil.copyfile(picture.full_path, Path(folder, label, f"picture {number}.jpg"))
        engine.import_path(folder, _SCRATCH, ["neural"])
        try:
            return engine.audit.run(_SCRATCH)
        finally:
            engine.collections.delete(_SCRATCH)
            engine.runner.drain()
