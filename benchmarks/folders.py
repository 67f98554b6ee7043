"""Generated folders of pictures. Each is made once, and kept in the workshop."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image

from benchmarks.formats import formats_of
from benchmarks.harness import Workshop

_LARGE = {"JPEG": ("jpg", 125), "HEIC": ("heic", 10), "RAW, no preview": ("dng", 10)}
"""Each format's suffix, and how many files."""


def large_photos(workshop: Workshop, format: str) -> Path:
    """Wang pictures at 4000x3000, with the grain that gives a camera's files their size."""
    suffix, count = _LARGE[format]
    if not (folder := workshop.work / f"large-{suffix}").exists():
        pillow_heif.register_heif_opener()
        grain = np.random.default_rng(0).integers(-7, 8, (3000, 4000, 1), np.int16)
        with _building(folder) as draft:
            for path in workshop.wang_files()[:: 1000 // count]:
                pixels = np.asarray(Image.open(path).resize((4000, 3000))) + grain
                write, _ = formats_of(pixels.clip(0, 255).astype(np.uint8))[format]
                (draft / f"{path.stem}.{suffix}").write_bytes(write())
    return folder


def tiny_pictures(workshop: Workshop, count: int) -> Path:
    if not (folder := workshop.work / f"tiny-{count}").exists():
        Image.open(workshop.wang_files()[0]).resize((48, 32)).save(file := io.BytesIO(), "JPEG")
        with _building(folder) as draft:
            for number in range(count):
                (path := draft / f"{number // 500}/{number}.jpg").parent.mkdir(exist_ok=True)
                path.write_bytes(file.getvalue() + str(number).encode())
    return folder


@contextmanager
def _building(folder: Path) -> Iterator[Path]:
    shutil.rmtree(draft := folder.with_suffix(".draft"), ignore_errors=True)
    draft.mkdir(parents=True)
    yield draft
    draft.rename(folder)
