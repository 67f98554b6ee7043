"""This module builds the archive of videos, documents and stills that `videos` searches."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import footage
from benchmarks.harness import Workshop
from lookalike.engine import Engine

BOOK, MAGAZINE = "GeoTopo-komprimiert.pdf", "magazine.pdf"
REST = "rest"
_MADE, _STILLS, _MAGAZINE_PAGES = 8, 60, 32


@dataclass(frozen=True)
class Archive:
    engine: Engine
    real: dict[str, list[Path]]
    """The real clips, by collection. Each has its own, so that it can be left out."""
    made: list[Path]
    continuations: list[Path]
    """What follows each made clip, and isn't indexed: new scenes, and other shots of objects."""
    book: Path
    magazine: Path
    magazine_photos: list[Path]


def build(workshop: Workshop) -> Archive:
    data, root = workshop.data, workshop.work / "video files"
    real: dict[str, list[Path]] = {}
    for path in sorted((data / "video").glob("*.mp4")):
        name = path.stem.split("_")[0]  # One clip is there twice, clean and distorted.
        real.setdefault(name, []).append(root / name / path.name)
        _copy(path, root / name)
    objects = [sorted(each.iterdir()) for each in sorted(data.glob("ukbench/*/"))]
    coco = sorted(data.glob("coco/pictures/*"))
    photos, scenes = coco[:_MAGAZINE_PAGES], coco[_MAGAZINE_PAGES:]
    made, continuations = (
        [root / folder / f"made-{number}.mp4" for number in range(_MADE)]
        for folder in (REST, "absent")
    )
    for take, paths in enumerate((made, continuations)):
        for number, path in enumerate(paths):
            if not path.exists():
                shown = scenes[take::2][number::_MADE]
                shown += [each[take] for each in objects[number::_MADE][:2]]
                footage.write_video(path, footage.shots(shown, np.random.default_rng(number)))
    for path in [*workshop.wang_files()[:: 1000 // _STILLS + 1], data / "pdf" / BOOK]:
        _copy(path, root / REST)
    if not (magazine := root / REST / MAGAZINE).exists():
        footage.write_magazine(magazine, photos, np.random.default_rng(0))
    engine = workshop.engine("videos")
    for name in [*real, REST]:
        engine.import_path(root / name, name)
    return Archive(engine, real, made, continuations, root / REST / BOOK, magazine, photos)


def _copy(path: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / path.name).exists():
        shutil.copyfile(path, folder / path.name)
