"""This module knows the classes of the Wang data set: 1,000 numbered photos, a hundred to each."""

from functools import cache
from importlib import resources

CLASSES = (
    "Africa",
    "beaches",
    "buildings",
    "buses",
    "dinosaurs",
    "elephants",
    "flowers",
    "horses",
    "mountains",
    "food",
)
CLASS_SIZE = 100


def class_of(name: str, hash: str, *, declared: bool) -> str | None:
    """Return the class, if the file is the picture that its number names, or is declared to be."""
    stem = name.partition(".")[0]
    if not stem.isdecimal() or len(stem) > 6 or (number := int(stem)) >= len(_fingerprints()):
        return None
    is_wang = declared or hash.startswith(_fingerprints()[number])
    return CLASSES[number // CLASS_SIZE] if is_wang else None


@cache
def _fingerprints() -> list[str]:
    """Return the start of the SHA-256 of each of the data set's files, in order."""
    return resources.files(__package__).joinpath("wang_hashes.txt").read_text("ascii").split()
