"""The duplicate finder, on a folder with planted copies."""

import itertools
from pathlib import Path

import numpy as np
from PIL import Image

from lookalike.catalog import collections, lookup
from lookalike.duplicates import groups
from lookalike.engine import Engine
from lookalike.settings import Settings

PLANTED = 300
_WAYS = (
    ("jpg", 0.5, 85),
    ("jpg", 1.0, 30),
    ("jpg", 0.35, 60),
    ("png", 0.75, 0),
    ("webp", 1.0, 50),
    ("jpg", 2.0, 70),
)
"""Format, scale and quality."""


def measure_planted_copies(originals: Path, scratch: Path) -> tuple[float, float]:
    """The share of planted copies that is found, and the share of reported pairs that is true."""
    (planted := scratch / "planted").mkdir()
    files = sorted(path for path in originals.rglob("*") if path.is_file())
    sources = {}
    chosen = np.random.default_rng(0).choice(len(files), PLANTED, replace=False)
    for number, (format, scale, quality) in zip(chosen, itertools.cycle(_WAYS), strict=False):
        with Image.open(files[number]) as image:
            copy = image.resize((round(image.width * scale), round(image.height * scale)))
        copy.save(path := planted / f"copy-{number}.{format}", quality=quality)
        sources[path.name] = files[number].relative_to(originals).as_posix()

    engine = Engine(Settings(data_dir=scratch / "copies", database_url=None, redis_url=None))
    for folder in (originals, planted):
        engine.import_path(folder, "copies", ["global"])
    with engine.catalog.reading() as db:
        collection_id = collections.named(db, "copies").id
        found = [
            [
                entry.path
                for own in lookup.copies(db, collection_id, group).values()
                for entry in own
            ]
            for group in groups.find(engine.catalog, collection_id, lambda *_: None)
        ]
    reported = {frozenset(pair) for group in found for pair in itertools.combinations(group, 2)}
    true = reported & {frozenset(pair) for pair in sources.items()}
    return len(true) / PLANTED, len(true) / max(len(reported), 1)
