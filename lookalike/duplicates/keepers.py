"""Which picture of a group is worth keeping, and why."""

import io
from collections.abc import Sequence
from typing import NamedTuple

from PIL import ExifTags, Image

from lookalike.catalog.lookup import Entry

_SAME_VIEW = 0.97
_LOSSLESS = {"image/png", "image/tiff", "image/vnd.adobe.photoshop", "image/x-dcraw"}
_REASONS = (
    "It has the camera's metadata, which some of the others have lost.",
    "It shows the whole picture.",
    "It has kept its colours.",
    "It has the most pixels.",
    "Its format loses nothing.",
    "It is the least compressed.",
)


class Merit(NamedTuple):
    """In order of weight, as _REASONS explains them."""

    has_camera_data: bool
    is_whole: bool
    has_colour: bool
    pixels: int
    is_lossless: bool
    size: int

    @classmethod
    def of(cls, entry: Entry, view: float, *, has_camera_data: bool, has_colour: bool) -> "Merit":
        """`view` is how much of the scene it shows, if the widest of its group shows 1."""
        pixels = entry.width * entry.height
        return cls(
            has_camera_data,
            view > _SAME_VIEW,
            has_colour,
            pixels,
            entry.media_type in _LOSSLESS,
            entry.size,
        )


def reason_for(best: Merit, others: Sequence[Merit]) -> str:
    """What decides against each of the others."""
    deciding = {
        next(
            (at for at, pair in enumerate(zip(best, other, strict=True)) if pair[0] != pair[1]),
            None,
        )
        for other in others
    }
    return (
        " ".join(why for at, why in enumerate(_REASONS) if at in deciding)
        or "They are as good as each other."
    )


def has_camera_data(entry: Entry, data: bytes) -> bool:
    if entry.is_raw:
        return True
    try:
        tags = Image.open(io.BytesIO(data)).getexif()
    except (OSError, SyntaxError, ValueError):
        return False
    return bool(tags.get(ExifTags.Base.Make) or tags.get(ExifTags.Base.Model))
