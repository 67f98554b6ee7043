"""Searching by descriptions: small things, saying that nothing fits, and words with a picture.

Settings were chosen on the even-numbered classes and pictures. The odd ones had no say.
"""

import csv
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import product
from statistics import fmean

import numpy as np

from benchmarks.harness import Workshop, table
from lookalike.engine import Engine, Example, Page, Query
from lookalike.evaluation.metrics import average_precision
from lookalike.importing.wang import CLASSES
from lookalike.pictures import Box
from lookalike.retrieval.execution import LIKELY
from worker import running_jobs

_HALVES = {"All": slice(None), "Even": slice(0, None, 2), "Odd": slice(1, None, 2)}
_DESCRIPTIONS = (
    *("people in an African village", "a beach", "old buildings", "a bus", "a dinosaur"),
    *("an elephant", "a flower", "horses", "mountains", "food"),
)
_NOT_IN_WANG = """laptop submarine giraffe zebra piano airplane toilet microwave skateboard penguin
    tiger keyboard refrigerator helicopter motorcycle guitar tennis astronaut receipt octopus
    traffic_jam a_cat_on_a_sofa birthday_party wedding_dress a_football_match a_coral_reef
    ein_Fahrrad_im_Regen un_ordinateur un_oso_polar 新幹線""".split()  # noqa: SIM905
_SMALL_AREA, _LEAST_PICTURES, _ALL = 0.05, 3, 1000
_Boxes = dict[str, dict[str, list[Box]]]
"""By class, and then by the picture's name."""


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    engine, boxes = workshop.engine("quality"), _boxes(workshop)
    with running_jobs(engine):
        engine.import_path(workshop.data / "coco/pictures", "coco", ["text"])
        engine.import_path(workshop.data / "wang", "wang", ["text"])
    pages = {name: _search(engine, Query(text=name)) for name in boxes}
    yield "words", _wang(engine)
    yield "words-things", _things(boxes, pages)
    yield "words-absent", _absent(engine, boxes, pages)
    yield "words-pictures", _with_pictures(engine, boxes, pages)
    yield "words-avoid", _avoiding(engine, boxes, pages)


def _boxes(workshop: Workshop) -> _Boxes:
    found: _Boxes = defaultdict(lambda: defaultdict(list))
    with (workshop.data / "coco/boxes.csv").open() as file:
        for picture, name, *sides in list(csv.reader(file))[1:]:
            found[name][picture].append(Box(*np.clip(np.array(sides, float), 0, 1)))
    return {name: dict(found[name]) for name in sorted(found)}


def _search(engine: Engine, query: Query, collection: str = "coco") -> Page:
    return engine.searches.preview(query, collection, method="text", top=_ALL)


def _precision(page: Page, relevant: Collection[str], without: Collection[str] = ()) -> float:
    names = [each.picture.name for each in page.results if each.picture.name not in without]
    return average_precision(np.isin(names, list(relevant)), len(relevant))


def _mean(values: Sequence[float | None]) -> float:
    return fmean(each for each in values if each is not None)


def _wang(engine: Engine) -> str:
    rows: list[list[object]] = []
    for label, words in zip(CLASSES, _DESCRIPTIONS, strict=True):
        found = _search(engine, Query(text=words), "wang").results
        likely = [each.picture.label == label for each in found if each.tier == LIKELY]
        first = fmean(each.picture.label == label for each in found[:20])
        rows.append([words, first, len(likely), sum(likely)])
    rows.append(["Mean", fmean(float(str(row[1])) for row in rows), "", ""])
    return table(["Description", "P@20", "Above the line", "Of those, in its class"], rows, 3)


def _things(boxes: _Boxes, pages: dict[str, Page]) -> str:
    def scores(name: str) -> list[float | None]:
        every, page = boxes[name], pages[name]
        large = {each for each in every if max(box.area for box in every[each]) >= _SMALL_AREA}
        small = every.keys() - large
        middles = {e.picture.name: e.region.middle for e in page.results if e.region}
        on_it = (
            any(b.left <= x <= b.right and b.top <= y <= b.bottom for b in every[each])
            for each, (x, y) in middles.items()
            if each in every
        )
        of_small = _precision(page, small, large) if small else None
        return [_precision(page, every), of_small, fmean(on_it)]

    found = [scores(name) for name in boxes if len(boxes[name]) >= _LEAST_PICTURES]
    rows = [[n, *map(_mean, zip(*found[half], strict=True))] for n, half in _HALVES.items()]
    return table(["Classes", "mAP", "mAP, small objects", "Region on the object"], rows, 3)


def _absent(engine: Engine, boxes: _Boxes, pages: dict[str, Page]) -> str:
    """A class is absent once its pictures are left out, while those of like scenes stay."""
    limit = engine.methods["text"].text_limit

    def verdicts(name: str) -> tuple[bool, bool]:
        others = (e.distance for e in pages[name].results if e.picture.name not in boxes[name])
        return (nearest := min(others)) > limit(nearest), pages[name].is_poor

    def share(outcomes: Sequence[bool]) -> str:
        return f"{sum(outcomes)} of {len(outcomes)}"

    found = list(map(verdicts, boxes))
    rows = [
        [f"COCO's classes, {name.lower()}", *map(share, zip(*found[half], strict=True))]
        for name, half in _HALVES.items()
    ]
    in_wang = (
        [_search(engine, Query(text=each.replace("_", " ")), "wang").is_poor for each in texts]
        for texts in (_NOT_IN_WANG, _DESCRIPTIONS)
    )
    rows.append(["Descriptions, on Wang", *map(share, in_wang)])
    return table(["Nothing fits", "If it isn't there", "If it is there"], rows)


def _with_pictures(engine: Engine, boxes: _Boxes, pages: dict[str, Page]) -> str:
    """The words name a thing that the example lacks, and that others have beside its largest."""
    things, found = {name: each for name, each in boxes.items() if name != "person"}, []
    for entry in engine.pictures.browse("coco", _ALL):
        areas = {
            name: max(box.area for box in each[entry.name])
            for name, each in things.items()
            if entry.name in each
        }
        main = things[max(areas, key=areas.__getitem__)] if areas else {}
        alone, trials = _search(engine, Query(examples := [Example.of_picture(entry)])), []
        for name in things.keys() - areas.keys():
            if relevant := main.keys() & things[name].keys():
                every = alone, pages[name], _search(engine, Query(examples, name))
                trials.append([_precision(page, relevant, [entry.name]) for page in every])
        found.append(trials)
    rows = []
    for name, half in _HALVES.items():
        picture, words, both = np.mean([t for each in found[half] for t in each], axis=0).tolist()
        rows.append([name, picture, words, both, both / max(picture, words)])
    return table(["Examples", "The picture alone", "The words alone", "Both", "Ratio"], rows, 3)


def _avoiding(engine: Engine, boxes: _Boxes, pages: dict[str, Page]) -> str:
    """A class is sought without another that it is often, but not always, seen with."""
    found: dict[str, list[list[float]]] = {name: [] for name in boxes}
    for name, other in product(boxes, repeat=2):
        relevant = boxes[name].keys() - boxes[other].keys()
        if min(len(relevant), len(boxes[name]) - len(relevant)) >= 2:
            every = pages[name], _search(engine, Query(text=name, avoid=other))
            found[name].append([_precision(page, relevant) for page in every])
    rows = [
        [name, *np.mean([t for each in [*found.values()][half] for t in each], axis=0).tolist()]
        for name, half in _HALVES.items()
    ]
    return table(["Classes", "mAP, not avoiding", "Avoiding"], rows, 3)
