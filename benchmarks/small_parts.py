"""Finding small logos and small crops with `auto`, and not finding those that aren't there.

Thresholds were set on every other logo, photo, scene and shop. The other half had no say,
but for the least size of a part, which one of its false matches led to.
"""

import csv
import io
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from statistics import fmean, median

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont, ImageOps

from benchmarks import drawings
from benchmarks.harness import Workshop, table
from lookalike.engine import Engine, Example, Page, Query
from lookalike.methods.keypoints import Likeness
from worker import running_jobs

METHODS = ["neural", "keypoints", "objects"]
_LOGO_SHARE, _CROP_AREA = 0.12, 1 / 40
_SEED = 2027
_PACKAGE_LOGOS = [
    ("skimage", "data/logo.png"),
    ("matplotlib", "mpl-data/images/matplotlib_large.png"),
    ("matplotlib", "mpl-data/sample_data/logo2.png"),
    ("importlinter", "ui/static/logo.png"),
]
_FONTS = ["DejaVuSans-Bold", "DejaVuSerif-BoldItalic", "STIXGeneralBol", "DejaVuSansMono-Bold"]
_SYLLABLES = ["ka", "lo", "mer", "vi", "zen", "ta", "bro", "fi", "gu", "nex", "sa", "dy"]
_HALVES = ["Tuned on", "Held out"]


@dataclass(frozen=True)
class Case:
    kind: str
    half: int
    data: bytes
    sought: tuple[str, ...] = ()
    """The names of the pictures that show it. There are none if it is absent."""


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    engine, cases = prepare(workshop)
    found = defaultdict[tuple[str, int], list[tuple[bool, bool, bool]]](list)
    absent = defaultdict(list)
    for case in cases:
        started = time.process_time()
        page = search(engine, case)
        seconds = time.process_time() - started
        if case.sought:
            found[case.kind, case.half] += [_outcome(page, name) for name in case.sought]
        else:
            tiers = set(page.tiers)
            verdicts = Likeness.PICTURE in tiers, bool(tiers & set(Likeness))
            absent[case.kind, case.half].append((*verdicts, 1000 * seconds))
    rows = [
        [kind, _HALVES[half], len(each), *map(fmean, zip(*each, strict=True))]
        for (kind, half), each in sorted(found.items())
    ]
    columns = ["The query is", "Half", "Sought", "In the top 10", "Confirmed", "Same picture"]
    yield "small-parts", table(columns, rows)
    rows = [
        [kind, _HALVES[half], len(same), sum(same), sum(confirmed), round(median(times))]
        for (kind, half), each in sorted(absent.items())
        for same, confirmed, times in [zip(*each, strict=True)]
    ]
    columns = ["The absent query is", "Half", "Count", "Same picture", "Any match", "CPU ms"]
    yield "small-parts-absent", table(columns, rows)


def prepare(workshop: Workshop) -> tuple[Engine, list[Case]]:
    """Return an engine that has Wang and the planted pictures, and the queries."""
    folder = workshop.work / "small-parts-pictures"
    is_new = not folder.exists()
    folder.mkdir(exist_ok=True)
    cases = [
        case
        for plant in (_logos, _crops, _second_shots, _receipts)
        for case in plant(workshop, folder, np.random.default_rng(_SEED))
    ]
    engine = workshop.engine("small-parts")
    if is_new:
        with running_jobs(engine):
            for source in (folder, workshop.data / "wang"):
                engine.import_path(source, "pictures", METHODS)
    return engine, cases


def search(engine: Engine, case: Case) -> Page:
    query = Query([Example.of_upload(case.data)])
    return engine.searches.start(query, ["pictures"], method="auto", top=10)


def _outcome(page: Page, name: str) -> tuple[bool, bool, bool]:
    tiers = {
        each.name: result.tier
        for result in page.results
        for each in (result.picture, *result.copies)
    }
    return name in tiers, tiers.get(name) in set(Likeness), tiers.get(name) == Likeness.PICTURE


def _logos(workshop: Workshop, folder: Path, random: Generator) -> Iterator[Case]:
    """Paste each logo into a photo of Wang and one of COCO. Others of its kind stay absent."""
    real = [Image.open(str(files(name) / path)).convert("RGBA") for name, path in _PACKAGE_LOGOS]
    kinds = {
        "A drawn emblem": [drawings.logo(random) for _ in range(24)],
        "A wordmark": [_wordmark(random) for _ in range(24)],
        "A package's logo": real,
    }
    hosts = zip(workshop.wang_files()[9::19], _coco(workshop)[64:], strict=False)
    for kind, marks in kinds.items():
        for number, mark in enumerate(marks):
            names = []
            for host in next(hosts):
                names.append(f"logo-{host.name}")
                _with_logo(_opened(host), mark, random).save(folder / names[-1], quality=85)
            yield Case(kind, number % 2, _encoded(mark, "PNG"), tuple(names))
    for number in range(40):
        mark = (drawings.logo if number % 4 < 2 else _wordmark)(random)
        yield Case("Another emblem or wordmark", number % 2, _encoded(mark, "PNG"))


def _crops(workshop: Workshop, folder: Path, random: Generator) -> Iterator[Case]:
    """Cut from photos of COCO. Those of Corel-5K are absent."""
    for number, path in enumerate(_coco(workshop)[:64]):
        shutil.copy(path, folder)
        yield Case("A fortieth of a photo", number % 2, _crop(_opened(path), random), (path.name,))
    others = sorted((workshop.data / "corel5k").rglob("*.jp*g"))
    for number, path in enumerate(others[::125]):
        yield Case("A photo of Corel-5K", number % 2, path.read_bytes())


def _second_shots(workshop: Workshop, folder: Path, random: Generator) -> Iterator[Case]:
    """Keep each scene's first shot. The second one is absent, and so are its parts."""
    for name in ("second-shots", "ukbench"):
        scenes = [sorted(each.glob("*.jpg")) for each in sorted((workshop.data / name).iterdir())]
        for number, (first, second, *_) in enumerate(each for each in scenes if each[1:]):
            shutil.copy(first, folder)
            half = number % 2
            yield Case("A fortieth of a photo", half, _crop(_opened(first), random), (first.name,))
            yield Case("A fortieth of a second shot", half, _crop(_opened(second), random))
            yield Case("A second shot", half, second.read_bytes())
            yield Case("A second shot without EXIF", half, _encoded(_opened(second), "JPEG"))


def _receipts(workshop: Workshop, folder: Path, random: Generator) -> Iterator[Case]:
    """Keep each shop's first receipt. Its next one with another total is absent."""
    shops = defaultdict[str, dict[str, Path]](dict)
    with (workshop.data / "receipts/receipts.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            path = workshop.data / "receipts/pictures" / row["picture"]
            shops[row["company"]].setdefault(row["total"], path)
    several = [[*shops[name].values()] for name in sorted(shops) if len(shops[name]) > 1]
    for number, (first, *others) in enumerate(several):
        shutil.copy(first, folder / (name := f"receipt-{first.name}"))
        half = number % 2
        yield Case("A fortieth of a receipt", half, _crop(_opened(first), random), (name,))
        for other in others[:2]:
            yield Case("A fortieth of another receipt", half, _crop(_opened(other), random))
            yield Case("Another receipt", half, other.read_bytes())


def _wordmark(random: Generator) -> Image.Image:
    """Draw a made-up name on a coloured plate."""
    path = files("matplotlib") / f"mpl-data/fonts/ttf/{random.choice(_FONTS)}.ttf"
    font, name = ImageFont.truetype(str(path), 100), "".join(random.choice(_SYLLABLES, 2)).title()
    dark, light = (tuple(random.integers(*each, 3).tolist()) for each in ((0, 130), (180, 256)))
    ground, ink = (dark, light) if random.random() < 0.5 else (light, dark)
    width = round(font.getlength(name)) + 50
    draw = ImageDraw.Draw(image := Image.new("RGBA", (width, 150)))
    draw.rounded_rectangle((0, 0, width, 150), 35, ground)
    draw.text((width / 2, 75), name, ink, font, "mm")
    return image


def _with_logo(photo: Image.Image, mark: Image.Image, random: Generator) -> Image.Image:
    small = ImageOps.contain(mark, (round(_LOGO_SHARE * max(photo.size)),) * 2)
    photo.paste(small, random.integers(np.subtract(photo.size, small.size)).tolist(), small)
    return photo


def _crop(image: Image.Image, random: Generator) -> bytes:
    """Cut out the most detailed of three random parts, since nobody searches by blank sky."""
    size = np.multiply(image.size, _CROP_AREA**0.5).astype(int)
    starts = random.integers(np.subtract(image.size, size), size=(3, 2))
    parts = [image.crop((*start, *start + size)) for start in starts]
    return _encoded(max(parts, key=lambda each: len(_encoded(each, "JPEG"))), "JPEG")


def _coco(workshop: Workshop) -> list[Path]:
    return sorted((workshop.data / "coco").rglob("*.jpg"))


def _opened(path: Path) -> Image.Image:
    with Image.open(path) as image:
        return ImageOps.exif_transpose(image).convert("RGB")


def _encoded(image: Image.Image, format: str) -> bytes:
    image.save(file := io.BytesIO(), format, quality=85)
    return file.getvalue()
