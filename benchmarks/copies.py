"""The duplicate finder, on planted copies and on pictures that only look alike."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from benchmarks.drawings import LOOKALIKES, burst
from lookalike.engine import Engine

_Change = Callable[[Image.Image], Image.Image]
WAYS: dict[str, tuple[_Change, str, int]] = {
    "halved": (lambda image: ImageOps.scale(image, 0.5), "jpg", 85),
    "compressed": (lambda image: image, "jpg", 30),
    "shrunk": (lambda image: ImageOps.scale(image, 0.35), "jpg", 60),
    "converted": (lambda image: ImageOps.scale(image, 0.75), "webp", 50),
    "enlarged": (lambda image: ImageOps.scale(image, 2), "jpg", 70),
    "turned": (lambda image: image.rotate(90, expand=True), "jpg", 80),
    "mirrored": (ImageOps.mirror, "jpg", 80),
    "cropped": (
        lambda image: image.crop(tuple(np.tile(image.size, 2) * [0.1, 0.05, 0.8, 0.85])),
        "jpg",
        80,
    ),
    "grey": (lambda image: image.convert("L"), "jpg", 80),
    "brightened": (lambda image: ImageEnhance.Brightness(image).enhance(1.3), "jpg", 80),
}
"""A change, a format and a quality."""


def plant(
    photos: Sequence[Path], folder: Path, copies: int, lookalikes: int, seed: int = 0
) -> None:
    """Each kind gets a subfolder. A copy has the name of its source, before its own suffix."""
    random = np.random.default_rng(seed)
    chosen = iter([photos[at] for at in random.permutation(len(photos))])

    def save(image: Image.Image, name: str, quality: int = 90) -> None:
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        image.save(path, quality=quality, compress_level=1)

    def opened(path: Path) -> Image.Image:
        with Image.open(path) as image:
            return image.convert("RGB")

    for way, source in zip(itertools.islice(itertools.cycle(WAYS), copies), chosen, strict=False):
        change, suffix, quality = WAYS[way]
        save(change(opened(source)), f"{way}/{source.name}.{suffix}", quality)
    for (kind, draw), number in itertools.product(LOOKALIKES.items(), range(lookalikes)):
        save(draw(random), f"{kind}/{number}.{'jpg' if kind == 'skies' else 'png'}")
    for number in range(lookalikes // 2):
        photo, subject = ImageOps.scale(opened(next(chosen)), 2), opened(photos[number])
        for frame in range(2):
            save(burst(photo, subject, frame, random), f"bursts/{number}-{frame}.jpg")


def shares(engine: Engine, collection: str) -> dict[str, float]:
    """By way, the copies that are grouped with their source; by other kind, those in any group."""
    hits = dict.fromkeys([*WAYS, *LOOKALIKES, "bursts"], 0)
    for group in engine.duplicates.groups(collection, limit=None):
        names = {each.name for each in group.pictures}
        for each in (each for each in group.pictures if each.label in hits):
            hits[each.label] += each.label not in WAYS or each.name.rpartition(".")[0] in names
    sizes = engine.collections.labels(collection)
    return {label: count / sizes[label] for label, count in hits.items()}
