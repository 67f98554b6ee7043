"""Finding objects: kinds of object in COCO, and one object from another angle among other scenes.

Settings were chosen on the even-numbered queries and objects. The odd ones had no say.
"""

import io
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple, TypeAlias

import numpy as np
from PIL import Image, ImageOps

from benchmarks.harness import Workshop, table
from lookalike.engine import Engine, Example, Page, Query
from lookalike.evaluation import annotations
from lookalike.evaluation.annotations import Annotations, ObjectsFile
from lookalike.evaluation.metrics import average_precision
from lookalike.library.items import ids_of
from lookalike.library.lookup import Entry
from lookalike.pictures import Box, Selection
from worker import running_jobs

_METHODS = ["neural", "keypoints", "objects"]
_HALVES = {"All": slice(None), "Even": slice(0, None, 2), "Odd": slice(1, None, 2)}
_MIDDLE = Box(0.15, 0.15, 0.85, 0.85)
_SHOTS = 4
_MARKS = _TOP = 10
_SEED = 2027


class Verdict(NamedTuple):
    """A Verdict has whether a page says that nothing is close, and its nearest distance."""

    is_poor: bool
    distance: float


Verdicts: TypeAlias = dict[tuple[str, str], list[list[tuple[Verdict, Verdict]]]]
"""By kind of query and method, then by object: each search's, if it is present and if absent."""


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    engine, verdicts = workshop.engine("objects"), Verdicts()
    with running_jobs(engine):
        engine.import_path(workshop.data / "coco/pictures", "coco", [*_METHODS, "roi"])
        yield "objects-angles", _angles(workshop, engine, verdicts)
        yield "objects-marks", _marks(workshop, engine, verdicts)
        yield "objects-absent", _absent(verdicts)
        yield "objects-kinds", _kinds(workshop, engine)


def _kinds(workshop: Workshop, engine: Engine) -> str:
    """Run the protocol `objects` on COCO."""
    rows = []
    for method in ("objects", "auto", "neural", "roi"):
        report = engine.evaluate("coco", method, "objects", boxes=workshop.data / "coco/boxes.csv")
        queries = list(report.figures[0].scores)
        for name, half in _HALVES.items():
            scores = (
                [figure.scores[each] for each in queries[half] if each in figure.scores]
                for figure in report.figures
            )
            rows.append([method, name, *map(fmean, scores)])
    return table(["Method", "Queries", *(each.name for each in report.figures)], rows, 3)


def _by_half(scores: Sequence[float]) -> list[float]:
    return [fmean(scores[half]) for half in _HALVES.values()]


def _angles(workshop: Workshop, engine: Engine, verdicts: Verdicts) -> str:
    """Measure the share of an object's other shots that reach the top 10, for each of its shots."""
    objects = [sorted(each.glob("*.jpg")) for each in sorted(workshop.data.glob("ukbench/*/"))]
    pictures = []
    for shot, folder in enumerate(_paste(workshop, objects)):
        engine.import_path(folder, f"without shot {shot}", _METHODS)
        pictures.append(engine.pictures.browse(f"without shot {shot}", limit=1000))
    kinds = {"An upload of only the object": _only_the_middle, "A box on the whole shot": _boxed}
    rows = []
    for kind, example_of in kinds.items():
        for method in ("auto", "objects", "neural"):
            shares, seen = np.empty((len(objects), _SHOTS)), defaultdict(list)
            for number, shot in np.ndindex(len(objects), _SHOTS):
                query = Query([example_of(objects[number][shot])])
                page = engine.searches.preview(
                    query, f"without shot {shot}", method=method, top=_TOP
                )
                wanted = {each.hash for each in pictures[shot] if each.label == f"object {number}"}
                found = {each.picture.hash for each in page.results}
                shares[number, shot] = len(found & wanted) / len(wanted)
                seen[number].append((_verdict(page, ()), _verdict(page, wanted)))
            rows.append([kind, method, *_by_half(shares.mean(axis=1).tolist())])
            if method != "neural":  # It never says that nothing is close.
                verdicts[kind, method] = list(seen.values())
    return table(["The query is", "Method", *_HALVES], rows, 3)


def _paste(workshop: Workshop, objects: Sequence[Sequence[Path]]) -> list[Path]:
    """Make a folder of 256 scenes for each shot, in which the objects' other shots are pasted.

    The folders share most of their files, so that these are described only once.
    """
    folders = [workshop.work / f"pasted-objects/{shot}" for shot in range(_SHOTS)]
    if (finished := workshop.work / "pasted-objects/finished").exists():
        return folders
    random, photos = np.random.default_rng(_SEED), sorted(workshop.data.glob("coco/pictures/*.jpg"))
    hosts = random.permutation(len(photos))[: len(objects) * _SHOTS].tolist()
    guests = dict(zip(hosts, np.ndindex(len(objects), _SHOTS), strict=True))
    for at, path in enumerate(photos):
        photo = _opened(path)
        plain = {f"scenes/{path.name}": path.read_bytes()}
        files = [plain] * _SHOTS
        if at in guests:
            number, shot = guests[at]
            scene = _jpeg(_pasted(_middle(objects[number][shot]), photo, random))
            pasted = {f"object {number}/{path.name}": scene}
            files = [plain if each == shot else pasted for each in range(_SHOTS)]
        mirrored = {f"mirrored/{path.name}": _jpeg(ImageOps.mirror(photo))}
        for folder, some in zip(folders, files, strict=True):
            for name, data in (some | mirrored).items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(data)
    finished.touch()
    return folders


def _pasted(part: Image.Image, photo: Image.Image, random: np.random.Generator) -> Image.Image:
    scale = random.uniform(0.12, 0.3) * max(photo.size) / max(part.size)
    small, scene = ImageOps.scale(part, scale, Image.Resampling.LANCZOS), photo.copy()
    left, top = (random.random(2) * np.subtract(photo.size, small.size)).astype(int).tolist()
    scene.paste(small, (left, top))
    return scene


def _opened(path: Path) -> Image.Image:
    with Image.open(path) as image:
        return image.convert("RGB")


def _jpeg(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def _middle(path: Path) -> Image.Image:
    image = _opened(path)
    return image.crop(_MIDDLE.in_pixels(*image.size))


def _only_the_middle(path: Path) -> Example:
    return Example.of_upload(_jpeg(_middle(path)))


def _boxed(path: Path) -> Example:
    return Example.of_file(path).selecting(Selection(_MIDDLE))


def _marks(workshop: Workshop, engine: Engine, verdicts: Verdicts) -> str:
    """Measure the mAP of the unmarked rest, after each method's own first ten have been marked."""
    pictures = {each.id: each for each in engine.pictures.browse("coco", limit=1000)}
    file = ObjectsFile((workshop.data / "coco/boxes.csv").read_bytes())
    with engine.backend.reading() as db:
        collection_id = next(iter(pictures.values())).collection_id
        truth = Annotations(annotations.resolve(db, collection_id, file)[0])
    scores: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    seen = verdicts.setdefault(("A box in COCO", "objects"), [])
    for number, query in enumerate(truth.queries):
        source, having = pictures[query.picture_id], truth.by_class[query.label]
        example = Example.of_picture(source).selecting(Selection(Box.parse(query.box)))
        for method in ("objects", "neural"):
            page = engine.searches.start(Query([example]), "coco", method=method, top=len(pictures))
            if method == "objects":
                every = [pictures[each].hash for each in having]
                seen.append([(_verdict(page, [source.hash]), _verdict(page, every))])
            for way, score in _after_marks(engine, page, source, having.keys()).items():
                scores[method, way][number] = score
    # Each method leaves something to find for other queries, so only those of both are compared.
    shared = sorted(set.intersection(*map(set, scores.values())))
    halves = [sorted(set(range(len(truth.queries))[half]) & {*shared}) for half in _HALVES.values()]
    means = {key: [fmean(own[n] for n in half) for half in halves] for key, own in scores.items()}
    ratios = np.divide(means["objects", "Feedback"], means["neural", "Feedback"]).tolist()
    rows: list[Sequence[object]] = [[*key, *each] for key, each in means.items()]
    rows += [["objects ÷ neural", "Feedback", *ratios], ["Queries", "", *map(len, halves)]]
    return table(["Method", "After ten marks", *_HALVES], rows, 3)


def _after_marks(
    engine: Engine, page: Page, source: Entry, relevant: Collection[int]
) -> Mapping[str, float]:
    """Return the rest's average precision with and without feedback, unless nothing is left."""

    def others(ranked: Page) -> list[int]:
        return [each.picture.id for each in ranked.results if each.picture.id != source.id]

    marked, rest = others(page)[:_MARKS], others(page)[_MARKS:]
    if not (left := sum(each in relevant for each in rest)):
        return {}
    good, bad = ([each for each in marked if (each in relevant) == side] for side in (True, False))
    refined = engine.searches.refine(page.search.id, good, bad, top=page.total)
    return {
        way: average_precision(np.isin(ids, list(relevant)), left)
        for way, ids in {"Feedback": others(refined), "Paging on": rest}.items()
    }


def _verdict(page: Page, without: Collection[str]) -> Verdict:
    """Return what the page would say if the pictures with these hashes weren't there."""
    gone, findings = ids_of(without), page.round.findings
    ranking = page.round.ranking[~np.isin(page.round.ranking["id"], gone)]
    if findings:
        matches = {id: match for id, match in findings.matches.items() if id not in gone}
        findings = replace(findings, matches=matches)
    rest = replace(page, round=replace(page.round, ranking=ranking, findings=findings))
    return Verdict(rest.is_poor, float(ranking["distance"].min()))


def _absent(verdicts: Verdicts) -> str:
    rows = []
    for (kind, method), by_object in verdicts.items():
        for half in ("Even", "Odd"):
            pairs = [pair for searches in by_object[_HALVES[half]] for pair in searches]
            present, absent = zip(*pairs, strict=True)
            said = [fmean(each.is_poor for each in some) for some in (absent, present)]
            nearest = [median(each.distance for each in some) for some in (absent, present)]
            rows.append([kind, method, half, *said, *nearest])
    said_columns = ["Said, if absent", "Said, if present"]
    distance_columns = ["Median distance, if absent", "Median distance, if present"]
    return table(["The query is", "Method", "Half", *said_columns, *distance_columns], rows)
