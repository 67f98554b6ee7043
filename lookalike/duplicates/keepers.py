"""Which picture of a group is worth keeping, and why."""

import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from PIL import ExifTags, Image

from lookalike.catalog.lookup import Entry

_SAME_VIEW = 0.985
_LARGEST_UPSCALE = 20
"""In pixels. What is smaller still is a thumbnail, whatever metadata it has kept."""
_LOSSLESS = {"image/png", "image/tiff", "image/vnd.adobe.photoshop", "image/x-dcraw"}
_REASONS = (
    "It shows the whole picture.",
    "It has the camera's metadata, which some of the others have lost.",
    "It has kept its colours.",
    "It has the most pixels.",
    "Its format loses nothing.",
    "It is the least compressed.",
)


class Merit(NamedTuple):
    """In order of weight, as _REASONS explains them."""

    is_whole: bool
    has_camera_data: bool
    has_colour: bool
    pixels: int
    is_lossless: bool
    size: int

    @classmethod
    def of(cls, entry: Entry, view: float, *, has_camera_data: bool, has_colour: bool) -> "Merit":
        """`view` is how much of the scene it shows, if the widest of its group shows 1."""
        pixels = entry.width * entry.height
        return cls(
            view > _SAME_VIEW,
            has_camera_data,
            has_colour,
            pixels,
            entry.media_type in _LOSSLESS,
            entry.size,
        )


def in_order(merits: Mapping[str, Merit]) -> dict[str, Merit]:
    """The best first."""
    least = max(each.pixels for each in merits.values()) / _LARGEST_UPSCALE
    fair = {
        hash: each._replace(has_camera_data=each.has_camera_data and each.pixels >= least)
        for hash, each in merits.items()
    }
    return dict(sorted(fair.items(), key=lambda pair: pair[::-1], reverse=True))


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
