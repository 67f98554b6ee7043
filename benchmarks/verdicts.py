"""Verdicts on real receipts and second shots, and finding copies beside imagededup.

Thresholds were set on every other shop and scene. The rest is the half that had no say.
"""

import csv
import io
import itertools
import json
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image, ImageOps

from benchmarks import copies
from benchmarks.harness import Workshop, table
from lookalike.engine import Engine, Example, Page, Query
from lookalike.evaluation.edits import EDITS, edited
from lookalike.methods.keypoints import Likeness
from worker import running_jobs

_ALSO_TUNED_ON = "UNIHAKKA INTERNATIONAL SDN BHD"
_PYTHON = Path(__file__).parents[1] / ".venv-imagededup/bin/python"
_PLANTED = 300
_SEED = 2027

Pairs = set[frozenset[str]]


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    engine = workshop.engine("verdicts")
    with running_jobs(engine):
        yield "real-copies", _copies(workshop, engine)
        yield "receipts", _receipts(workshop, engine)
        yield "second-shots", _second_shots(workshop, engine)


def _search(engine: Engine, data: bytes, among: Sequence[str]) -> Page:
    return engine.searches.start(Query([Example.of_upload(data)]), among, method="auto", top=10)


def _opened(path: Path) -> Image.Image:
    with Image.open(path) as image:
        return ImageOps.exif_transpose(image).convert("RGB")


def _receipt_rows(workshop: Workshop) -> list[dict[str, str]]:
    with (workshop.data / "receipts/receipts.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _scans_of(row: dict[str, str], rows: Sequence[dict[str, str]]) -> set[str]:
    """Return the names of a receipt's scans, of which there may be two."""
    keys = "company", "date", "total"
    return {each["picture"] for each in rows if all(each[key] == row[key] for key in keys)}


def _receipts(workshop: Workshop, engine: Engine) -> str:
    folder, rows = workshop.data / "receipts/pictures", _receipt_rows(workshop)
    engine.import_path(folder, "receipts", ["global", "keypoints"])
    ids = {each.name: each.id for each in engine.pictures.browse("receipts", limit=len(rows))}
    tuned = {*sorted({row["company"] for row in rows})[::2], _ALSO_TUNED_ON}
    random, results = np.random.default_rng(_SEED), []

    def same(data: bytes) -> set[str]:
        found = _search(engine, data, ["receipts"]).tiers.get(Likeness.PICTURE, [])
        return {each.name for result in found for each in (result.picture, *result.copies)}

    for row in rows:
        path, own = folder / row["picture"], _scans_of(row, rows)
        tilted = _tilted(_opened(path), random)
        is_found = path.name in same(tilted)
        engine.pictures.remove(ids[path.name])
        mistakes = [bool(same(each) - own) for each in (path.read_bytes(), tilted)]
        engine.pictures.restore(engine.pictures.removed("receipts")[0].id)
        results.append((row["company"] in tuned, is_found, *mistakes))
    halves = {
        name: [each[1:] for each in results if each[0] == is_tuned]
        for name, is_tuned in (("Tuned on", True), ("Held out", False))
    }
    return table(
        ["Half", "Receipts", "Copy found", "Mistaken, if absent", "Its copy mistaken, if absent"],
        [[name, len(own), *np.mean(own, axis=0).tolist()] for name, own in halves.items()],
        3,
    )


def _tilted(image: Image.Image, random: np.random.Generator) -> bytes:
    small = ImageOps.scale(image, random.uniform(0.3, 0.7))
    angle = random.uniform(1, 8) * random.choice([-1, 1])
    turned = small.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    turned.save(file := io.BytesIO(), "JPEG", quality=int(random.integers(50, 86)))
    return file.getvalue()


def _second_shots(workshop: Workshop, engine: Engine) -> str:
    sets = ["second-shots", "ukbench"]
    for name in (*sets, "wang"):
        engine.import_path(workshop.data / name, name, ["neural", "keypoints"])
    scenes = [scene for name in sets for scene in sorted((workshop.data / name).iterdir())[1::2]]
    photos = [path for scene in scenes for path in sorted(scene.glob("*.jpg"))]
    random, shares = np.random.default_rng(_SEED), {}
    for name in EDITS:
        pages = (
            _search(engine, edited(name, _opened(each), random), [*sets, "wang"]) for each in photos
        )
        firsts = [page.results[0].picture.name for page in pages]
        shares[name] = fmean(first == each.name for first, each in zip(firsts, photos, strict=True))
    rows = [*shares.items(), ("Mean", fmean(shares.values()))]
    return table([f"The query is, of {len(photos)} photos", "Source first"], rows, 3)


def _copies(workshop: Workshop, engine: Engine) -> str:
    folder = workshop.work / "real-copies"
    truth = _plant(workshop, folder)
    started = time.perf_counter()
    engine.import_path(folder, "real copies", ["keypoints"])
    engine.jobs.wait(engine.duplicates.find("real copies").id)
    seconds = time.perf_counter() - started
    ours = {
        frozenset((one.path, other.path))
        for group in engine.duplicates.groups("real copies", limit=None)
        for one, other in itertools.combinations(group.pictures, 2)
    }
    rows = [["Lookalike, with the import", *_scores(ours, truth), seconds]]
    for bits in (10, 2):
        script = Path(__file__).with_name("imagededup_process.py")
        answer = json.loads(subprocess.check_output([_PYTHON, script, folder, str(bits)]))
        theirs = set(map(frozenset, answer["pairs"]))
        rows.append(
            [f"imagededup's PHash, within {bits} bits", *_scores(theirs, truth), answer["seconds"]]
        )
    return table(["Finder", "False pairs", "Precision", "Recall", "Seconds"], rows, 3)


def _plant(workshop: Workshop, folder: Path) -> Pairs:
    """Fill a folder with the real sets and copies of some pictures. Return the pairs of copies."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "real").mkdir(parents=True)
    sets = ("second-shots", "ukbench", "receipts")
    real = [path for name in sets for path in sorted((workshop.data / name).rglob("*.jpg"))]
    for path in real:
        shutil.copy(path, folder / "real")
    copies.plant(real, folder, _PLANTED, 0, _SEED)
    rows = _receipt_rows(workshop)
    firsts = {row["picture"]: min(_scans_of(row, rows)) for row in rows}
    by_source: dict[str, list[str]] = {}
    for path in folder.glob("*/*"):
        source = path.name if path.parent.name == "real" else path.stem
        by_source.setdefault(firsts.get(source, source), []).append(str(path.relative_to(folder)))
    return {
        frozenset(pair) for own in by_source.values() for pair in itertools.combinations(own, 2)
    }


def _scores(found: Pairs, truth: Pairs) -> tuple[int, float, float]:
    right = len(found & truth)
    return len(found) - right, right / max(len(found), 1), right / len(truth)
