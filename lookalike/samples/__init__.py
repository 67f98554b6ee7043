"""This package holds the sample collection, which `scripts/make_samples.py` makes."""

from collections.abc import Iterator
from pathlib import Path

FOLDER = Path(__file__).with_name("pictures")


def files() -> Iterator[tuple[str, bytes]]:
    """Yield each picture's path within the collection, and its bytes."""
    for path in sorted(FOLDER.rglob("*.jpg")):
        yield path.relative_to(FOLDER).as_posix(), path.read_bytes()
