"""Finding originals, logos and duplicates, in Wang with Corel-5K and UKBench as distractors."""

import io
import itertools
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image, ImageOps

from benchmarks import copies, drawings
from benchmarks.harness import Workshop, medians, table
from lookalike.engine import Engine, Example, Page, Query
from lookalike.evaluation.edits import EDITS, edited, page_of_text
from lookalike.media import decode
from lookalike.methods import features
from lookalike.methods.keypoints import Likeness
from worker import running_jobs

METHODS = ["neural", "keypoints"]
_SETS = ["wang", "corel5k", "ukbench"]
_QUERIES = 100
_SEED = 2027


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    engine = workshop.engine("originals")
    with running_jobs(engine):
        yield "copies", _copies(workshop, engine)
        for name in _SETS:
            engine.import_path(workshop.data / name, name, METHODS)
        yield "edits", _edits(workshop, engine)
        yield "screenshots", _screenshots(workshop, engine)
        yield "absent", _absent(workshop, engine)
        rows = [
            [each, engine.evaluate("wang", each).figures[0].value] for each in ("neural", "auto")
        ]
        yield "auto", table(["Method", "Wang P@20"], rows, 4)
    yield "keypoints", _cost(workshop, engine)


def _search(engine: Engine, data: bytes, among: list[str], method: str) -> Page:
    return engine.searches.start(Query([Example.of_upload(data)]), among, method=method, top=10)


def _edited(files: Iterable[Path], name: str) -> Iterator[tuple[Path, bytes]]:
    random = np.random.default_rng(_SEED)
    for file in files:
        with Image.open(file) as image:
            yield file, edited(name, image.convert("RGB"), random)


def _is_among(page: Page, name: str, top: int) -> bool:
    return any(
        each.name == name
        for result in page.results[:top]
        for each in (result.picture, *result.copies)
    )


def _edits(workshop: Workshop, engine: Engine) -> str:
    wang, objects = workshop.wang_files(), sorted(workshop.data.glob("ukbench/*/*"))
    rows = []
    for number, name in enumerate(EDITS):
        firsts = defaultdict(list)
        for file, data in _edited(wang[number :: len(wang) // _QUERIES], name):
            for method in ("auto", "keypoints"):
                firsts[method].append(_is_among(_search(engine, data, _SETS, method), file.name, 1))
        for file, data in _edited(objects[number % 3 :: 3], name):
            firsts["ukbench"].append(_is_among(_search(engine, data, _SETS, "auto"), file.name, 1))
        rows.append(list(map(fmean, firsts.values())))
    columns = ["The query is", "Wang, `auto`", "Wang, `keypoints`", "UKBench, `auto`"]
    named = zip([*EDITS, "Mean"], [*rows, np.mean(rows, axis=0).tolist()], strict=True)
    return table(columns, [[name, *row] for name, row in named], 3)


def _screenshots(workshop: Workshop, engine: Engine) -> str:
    """Search for photos that are pasted into a full HD screen of text."""
    random, rows = np.random.default_rng(_SEED), []
    for side in (120, 180, 260, 400):
        firsts = []
        for file in workshop.wang_files()[7::20]:
            with Image.open(file) as image:
                photo = ImageOps.contain(image.convert("RGB"), (side, side))
            screen = page_of_text((1920, 1080), random)
            screen.paste(photo, random.integers(50, np.subtract(screen.size, photo.size)).tolist())
            screen.save(data := io.BytesIO(), "JPEG", quality=85)
            page = _search(engine, data.getvalue(), _SETS, "auto")
            firsts.append(_is_among(page, file.name, 1))
        rows.append([side, len(firsts), fmean(firsts)])
    return table(["The photo's longer side, pixels", "Queries", "Source first"], rows)


def _absent(workshop: Workshop, engine: Engine) -> str:
    random, folder = np.random.default_rng(_SEED), workshop.work / "documents"
    folder.mkdir(exist_ok=True)
    kinds = [drawings.receipt, drawings.page, drawings.terminal]
    for number, draw in enumerate(kinds * 40):
        if not (path := folder / f"{number}.png").exists():
            draw(np.random.default_rng(number)).save(path, compress_level=1)
    engine.import_path(folder, "documents", METHODS)
    objects = sorted(workshop.data.glob("ukbench/*/*"))
    queries = {
        "UKBench, in Wang and Corel-5K": (
            _SETS[:2],
            (
                data
                for number, name in enumerate(EDITS)
                for _, data in _edited(objects[number % 2 :: 2], name)
            ),
        ),
        "Receipts, pages and terminals, among 120 others": (
            ["documents"],
            (
                edited(name, draw(random), random)
                for name, draw, _ in itertools.product(EDITS, kinds, range(8))
            ),
        ),
        "The same, unedited": (["documents"], (_png(draw(random)) for draw in kinds * 20)),
    }
    rows = []
    for title, (among, every) in queries.items():
        tiers = [
            {result.tier for result in _search(engine, data, among, "auto").results}
            for data in every
        ]
        same, confirmed = (
            fmean(bool(each & wanted) for each in tiers)
            for wanted in ({Likeness.PICTURE}, set(Likeness))
        )
        rows.append([title, len(tiers), same, confirmed])
    return table(
        ["Absent queries", "Count", "Called the same picture", "Any match confirmed"], rows, 4
    )


def _copies(workshop: Workshop, engine: Engine) -> str:
    if not (folder := workshop.work / "planted").exists():
        copies.plant(workshop.wang_files(), folder, 300, 100, _SEED)
    for source in (workshop.data / "wang", folder):
        engine.import_path(source, "planted", ["keypoints"])
    engine.jobs.wait(engine.duplicates.find("planted").id)
    shares = copies.shares(engine, "planted")
    found = [shares[way] for way in copies.WAYS]
    rows = [[f"Copies, {way}", shares.pop(way)] for way in copies.WAYS] + [
        ["All copies", fmean(found)]
    ]
    return table(
        ["Pictures", "Called copies"],
        rows + [[f"Different {kind}", share] for kind, share in shares.items()],
        3,
    )


def _cost(workshop: Workshop, engine: Engine) -> str:
    pictures = [decode(path.read_bytes()) for path in workshop.wang_files()[::10]]
    neural, keypoints = (partial(features.describe, engine.methods[name]) for name in METHODS)
    size = max(keypoints(each).nbytes for each in pictures)
    times = medians(pictures, keypoints, neural, clock=time.process_time)
    return table(
        ["Bytes a picture, at most", "Describing, ms", "With `neural`, ms"], [[size, *times]], 1
    )


def _png(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()
