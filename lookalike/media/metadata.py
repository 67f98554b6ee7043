"""This module reads a file's EXIF, XMP and IPTC with Exiv2."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from fractions import Fraction
from mmap import mmap
from typing import Any, TypedDict, cast


class Metadata(TypedDict, total=False):
    """Metadata holds what a file says about its picture, without what makes no sense."""

    taken: str
    """ISO 8601 in the camera's local time. It may stop at the year, the month or the day."""
    camera: str
    lens: str
    title: str
    caption: str
    keywords: list[str]
    rating: int
    """1 to 5 stars, 0 for none, or -1 for a rejected picture."""
    place: str
    position: list[float]
    """Latitude and longitude, in degrees."""


# In each list, the first tag that has a usable value wins.
_TAKEN = (
    "Exif.Photo.DateTimeOriginal",
    "Exif.Image.DateTimeOriginal",
    "Xmp.exif.DateTimeOriginal",
    "Xmp.photoshop.DateCreated",
    "Iptc.Application2.DateCreated",
    "Exif.Photo.DateTimeDigitized",
)
_CREATED = "Xmp.xmp.CreateDate"
_MAKE, _MODEL = ("Exif.Image.Make", "Xmp.tiff.Make"), ("Exif.Image.Model", "Xmp.tiff.Model")
_LENS = ("Exif.Photo.LensModel", "Xmp.exifEX.LensModel", "Xmp.aux.Lens")
_TITLE = (
    "Xmp.dc.title",
    "Iptc.Application2.ObjectName",
    "Exif.Image.XPTitle",
    "Xmp.photoshop.Headline",
    "Iptc.Application2.Headline",
)
_CAPTION = ("Xmp.dc.description", "Iptc.Application2.Caption")
_KEYWORDS = ("Xmp.dc.subject", "Iptc.Application2.Keywords")
_RATING = ("Xmp.xmp.Rating", "Exif.Image.Rating")
_PLACE = (
    ("Xmp.iptc.Location", "Iptc.Application2.SubLocation"),
    ("Xmp.photoshop.City", "Iptc.Application2.City"),
    ("Xmp.photoshop.State", "Iptc.Application2.ProvinceState"),
    ("Xmp.photoshop.Country", "Iptc.Application2.CountryName"),
)
_MOMENT = re.compile(
    r"(\d{4})(?:[-:/.](\d\d)(?:[-:/.](\d\d)(?:[ T](\d\d):(\d\d)(?::(\d\d))?)?)?)?(?!\d)"
)
_LENGTHS = (4, 7, 10, 19, 19, 19)
"""Of an ISO 8601 text that has so many parts."""
_UNSET_CLOCKS = ("1970-01-01T00:00:00", "1904-01-01T00:00:00")
_FIRST_PHOTO = 1826
_MAX_LENGTH, _MAX_NAME_LENGTH, _MAX_KEYWORDS = 2000, 150, 300


def read_metadata(data: bytes | mmap, *, is_sidecar: bool = False) -> Metadata:
    """Read what a file says about its picture. A fact that can't be read costs only itself."""
    return cast(Metadata, _read(data, _READERS, is_sidecar))


def read_exposure(data: bytes) -> dict[str, str]:
    """Read those of a camera's notes that differ between two shots of one second."""
    readers: dict[str, Callable[[_Tags], Any]] = {
        "fraction": lambda tags: tags.first("Exif.Photo.SubSecTimeOriginal").rstrip("0"),
        "bias": lambda tags: f"{float(Fraction(tags.first('Exif.Photo.ExposureBiasValue'))):.1f}",
        # An iPhone marks an HDR photo here, and may leave the tag out of its twin.
        "rendering": lambda tags: (
            tags.first("Exif.Photo.CustomRendered")
            or (tags.first("Exif.Photo.ExposureTime") and "0")
        ),
    }
    return _read(data, readers, is_sidecar=False)


def _read(
    data: bytes | mmap, readers: Mapping[str, Callable[["_Tags"], Any]], is_sidecar: bool
) -> dict[str, Any]:
    import exiv2  # noqa: PLC0415  (slow to import, and searches never need it)

    exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
    try:
        image = exiv2.ImageFactory.open(data)
    except exiv2.Exiv2Error:
        return {}
    with suppress(exiv2.Exiv2Error, UnicodeError):  # What came before the damage is still there.
        image.readMetadata()
    tags, found = _Tags(exiv2, image, is_sidecar), dict[str, Any]()
    for name, read in readers.items() if tags.families else ():
        with suppress(exiv2.Exiv2Error, ValueError, ArithmeticError, LookupError, TypeError):
            if (value := read(tags)) not in (None, "", []):
                found[name] = value
    return found


class _Tags:
    def __init__(self, exiv2: Any, image: Any, is_sidecar: bool) -> None:
        self._exiv2, self.is_sidecar = exiv2, is_sidecar
        families = {"Xmp": image.xmpData()}
        if not is_sidecar:  # Exiv2 makes up the others for a sidecar, and shifts their times.
            families |= {"Exif": image.exifData(), "Iptc": image.iptcData()}
        self.families = {name: data for name, data in families.items() if len(data)}

    def each(self, *keys: str) -> Iterator[str]:
        for key in keys:
            yield from filter(None, map(_tidy, self._texts(key)))

    def first(self, *keys: str) -> str:
        return next(self.each(*keys), "")

    def lens_in_maker_note(self) -> str:
        exif = self.families.get("Exif")
        found = exif and self._exiv2.lensName(exif)
        return _tidy(found.print(exif)) if found else ""

    def _texts(self, key: str) -> list[str]:
        data = self.families.get(key.partition(".")[0])
        if data is None or key not in data:
            return []
        if key.startswith("Iptc"):  # Its tags may repeat.
            return [each.toString() for each in data if each.key() == key]
        value = (datum := data[key]).value()
        if isinstance(value, self._exiv2.LangAltValue):
            languages = dict(value)
            return [languages.get("x-default", ""), *languages.values()]
        if isinstance(value, self._exiv2.XmpArrayValue):
            return list(value)
        return [datum.print() if ".XP" in key else datum.toString()]


def _tidy(text: str) -> str:
    """Clean up a text. Older programs wrote Windows-1252, which comes as lone surrogates."""
    stored = text.partition("\0")[0].encode(errors="surrogateescape")
    text = (
        stored.decode("cp1252", "replace")
        if re.search("[\udc80-\udcff]", text)
        else stored.decode()
    )
    return " ".join(text.split())[:_MAX_LENGTH]


def _taken(tags: _Tags) -> str | None:
    # A sidecar's own date of creation says nothing of the picture.
    for key in _TAKEN if tags.is_sidecar else (*_TAKEN, _CREATED):
        text = tags.first(key)
        if key.startswith("Iptc"):
            text += " " + tags.first("Iptc.Application2.TimeCreated")
        if moment := _moment(text):
            return moment
    return None


def _moment(text: str) -> str | None:
    if not (found := _MOMENT.match(text)):
        return None
    parts = [int(part) for part in found.groups() if part]
    if 0 in parts[1:3]:  # As archives write an unknown month or day.
        del parts[parts.index(0, 1) :]
    year, month, day, hour, minute, second = parts + [0, 1, 1, 0, 0, 0][len(parts) :]
    with suppress(ValueError):
        whole = datetime(year, month, day, hour % 24, minute, second).isoformat()  # noqa: DTZ001
        if year >= _FIRST_PHOTO and whole[: _LENGTHS[len(parts) - 1]] not in _UNSET_CLOCKS:
            return whole[: _LENGTHS[len(parts) - 1]]
    return None


def _camera(tags: _Tags) -> str:
    """Join make and model: "NIKON CORPORATION" and "NIKON D1", or "Apple" and "iPhone 8"."""
    make, model = tags.first(*_MAKE), tags.first(*_MODEL)
    is_named = make.casefold().partition(" ")[0] in model.casefold()
    brand = re.sub(r"(?i)[ ,]+(corp|company|imaging|optical|co\b|inc\b|electronics).*", "", make)
    return (model if is_named else f"{brand} {model}".strip())[:_MAX_NAME_LENGTH]


def _lens(tags: _Tags) -> str:
    name = tags.first(*_LENS) or tags.lens_in_maker_note()
    return name if re.search(r"\d ?mm|[fF]/?\d", name) or tags.first(*_LENS).strip("-") else ""


def _keywords(tags: _Tags) -> list[str]:
    of_windows = map(str.strip, tags.first("Exif.Image.XPKeywords").split(";"))
    listed = list(tags.each(_KEYWORDS[0])) or [*tags.each(_KEYWORDS[1]), *of_windows]
    return list(dict.fromkeys(filter(None, listed)))[:_MAX_KEYWORDS]


def _rating(tags: _Tags) -> int | None:
    stars = round(float(tags.first(*_RATING)))
    return stars if -1 <= stars <= 5 else None


def _position(tags: _Tags) -> list[float] | None:
    latitude, longitude = (_degrees(tags, axis) for axis in ("Latitude", "Longitude"))
    is_real = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)
    return [round(latitude, 6), round(longitude, 6)] if is_real else None


def _degrees(tags: _Tags, axis: str) -> float:
    """Read a coordinate. EXIF has "43/1 28/1 281/100" and "N" apart; XMP has "43,28.05N"."""
    text = tags.first(f"Exif.GPSInfo.GPS{axis}", f"Xmp.exif.GPS{axis}")
    text += tags.first(f"Exif.GPSInfo.GPS{axis}Ref")
    numbers = re.findall(r"([\d.]+)(?:/(\d+))?", text)
    parts = [float(top) and float(top) / int(bottom or 1) for top, bottom in numbers]
    size = sum(part / 60**place for place, part in enumerate(parts))
    return -size if text[-1] in "SW" or text[0] == "-" else size


_READERS: dict[str, Callable[[_Tags], object]] = {
    "taken": _taken,
    "camera": _camera,
    "lens": _lens,
    "title": lambda tags: tags.first(*_TITLE),
    "caption": lambda tags: tags.first(*_CAPTION),
    "keywords": _keywords,
    "rating": _rating,
    "place": lambda tags: ", ".join(dict.fromkeys(filter(None, (tags.first(*k) for k in _PLACE)))),
    "position": _position,
}
