"""This module reads a picture's facts from its tags, or from those of an XMP sidecar."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import chain, dropwhile, groupby
from mmap import mmap
from typing import Any, cast

from lookalike.media.metadata import captions, dates, places
from lookalike.media.metadata.facts import DateSource, Stated
from lookalike.media.metadata.shots import Shot
from lookalike.media.metadata.tags import Tags, library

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
    "Png.Title",
)
_RATING = ("Xmp.xmp.Rating", "Exif.Image.Rating")
_SHOWN = "Xmp.iptcExt.LocationShown[1]/Iptc4xmpExt:"
_SUBLOCATION = ("Xmp.iptc.Location", "Iptc.Application2.SubLocation", f"{_SHOWN}Sublocation")
_AREA = (
    ("Xmp.photoshop.Country", "Iptc.Application2.CountryName", f"{_SHOWN}CountryName"),
    ("Xmp.photoshop.State", "Iptc.Application2.ProvinceState", f"{_SHOWN}ProvinceState"),
    ("Xmp.photoshop.City", "Iptc.Application2.City", f"{_SHOWN}City"),
)
# Of these, every tag counts.
_CAPTIONS = (
    "Xmp.dc.description",
    "Iptc.Application2.Caption",
    "Exif.Image.ImageDescription",
    "Exif.Image.XPSubject",
    "Exif.Image.XPComment",
    "Exif.Photo.UserComment",
    "Xmp.exif.UserComment",
    "Png.Description",
)
_HIERARCHIES = {
    "Xmp.lr.hierarchicalSubject": "|",
    "Xmp.digiKam.TagsList": "/",
    "Xmp.MicrosoftPhoto.LastKeywordXMP": "/",
    "Xmp.mediapro.CatalogSets": "|",
}
_PRIVATE_BRANCH = re.compile(
    r"(?i)people|persons?|personen|personnes|personas|faces|who"
    r"|places?|locations?|orte?|lieux|lugares|where"
)
_NESTED_KEYWORD = re.compile(r"Xmp\.mwg-kw\..*:Keyword")
_PERSON = re.compile(
    r"Xmp\.(iptcExt\.PersonInImage(WDetails.*:PersonName)?|mwg-rs\..*\]/mwg-rs:Name"
    r"|MP\..*:PersonDisplayName|acdsee-rs\..*:Name|(mediapro|expressionmedia)\.People)"
)
_MAX_NAME_LENGTH = 150

Reader = Callable[[Tags], Any]


def read_metadata(data: bytes | mmap) -> Stated:
    """Read what a file says about its picture. A fact that can't be read costs only itself."""
    return _stated(Tags(data), {"taken": _taken, "other_dates": _other_dates})


def read_xmp(data: bytes) -> Stated:
    """Read an XMP sidecar. Its own dates of creation and change say nothing of the picture."""
    readers: dict[str, Reader] = {
        "taken": lambda tags: next(filter(None, map(dates.parse_zoned, tags.each(*_TAKEN))), ""),
        "for_extension": lambda tags: tags.first("Xmp.photoshop.SidecarForExtension"),
    }
    return _stated(Tags(data, is_xmp=True), readers)


def read_shot(data: bytes) -> Shot:
    """Read which camera took a picture, and when, to the fraction of a second."""
    return Shot(**_read(Tags(data), {"camera": _camera, "taken": _taken, "fraction": _fraction}))


def read_exposure(data: bytes) -> dict[str, str]:
    """Read those of a camera's notes that differ between two shots of one second."""
    readers: dict[str, Reader] = {
        "fraction": lambda tags: tags.first("Exif.Photo.SubSecTimeOriginal").rstrip("0"),
        "bias": lambda tags: f"{float(Fraction(tags.first('Exif.Photo.ExposureBiasValue'))):.1f}",
        # An iPhone marks an HDR photo here, and may leave the tag out of its twin.
        "rendering": lambda tags: (
            tags.first("Exif.Photo.CustomRendered")
            or (tags.first("Exif.Photo.ExposureTime") and "0")
        ),
    }
    return _read(Tags(data), readers)


def _stated(tags: Tags, more: Mapping[str, Reader]) -> Stated:
    found = _read(tags, {**_READERS, **more})
    position = places.located(*found.pop("position", (0, 0)))
    return cast(Stated, found) | position


def _read(tags: Tags, readers: Mapping[str, Reader]) -> dict[str, Any]:
    found = {}
    for name, read in readers.items() if tags else ():
        with suppress(library().Exiv2Error, ValueError, ArithmeticError, LookupError, TypeError):
            if (value := read(tags)) not in (None, "", []):
                found[name] = value
    return found


def _taken(tags: Tags) -> str:
    for key in (*_TAKEN, _CREATED):
        text = tags.first(key)
        if key.startswith("Iptc"):
            text += " " + tags.first("Iptc.Application2.TimeCreated")
        if moment := dates.parse(text):
            return moment
    return ""


def _fraction(tags: Tags) -> str:
    text = tags.first("Exif.Photo.SubSecTimeOriginal")
    return text if re.fullmatch("[0-9]{1,9}", text) else ""


def _other_dates(tags: Tags) -> list[tuple[DateSource, str]]:
    if _taken(tags):
        return []
    by_gps = tags.first("Exif.GPSInfo.GPSDateStamp")
    with suppress(ValueError, ZeroDivisionError):
        hour, minute, second = map(int, _numbers(tags.first("Exif.GPSInfo.GPSTimeStamp")))
        by_gps += f" {hour:02}:{minute:02}:{second:02}Z"
    found: list[tuple[DateSource, str]] = [
        ("png", dates.parse_zoned(tags.first("Png.Creation Time"))),
        (
            "gps",
            dates.parse_zoned(by_gps) or dates.parse_zoned(tags.first("Xmp.exif.GPSTimeStamp")),
        ),
        ("modified", dates.parse(tags.first("Exif.Image.DateTime", "Xmp.xmp.ModifyDate"))),
    ]
    return [each for each in found if each[1]]


def _camera(tags: Tags) -> str:
    return camera_name(tags.first(*_MAKE), tags.first(*_MODEL))


def camera_name(make: str, model: str) -> str:
    """Join make and model: "NIKON CORPORATION" and "NIKON D1", or "Apple" and "iPhone 8"."""
    make, model = make[:_MAX_NAME_LENGTH], model[:_MAX_NAME_LENGTH]
    is_named = make.casefold().partition(" ")[0] in model.casefold()
    brand = re.sub(r"(?i)[ ,]+(corp|company|imaging|optical|co\b|inc\b|electronics).*", "", make)
    return (model if is_named else f"{brand} {model}".strip())[:_MAX_NAME_LENGTH]


def _lens(tags: Tags) -> str:
    name = tags.first(*_LENS) or tags.lens_in_maker_note()
    return name if re.search(r"\d ?mm|[fF]/?\d", name) or tags.first(*_LENS).strip("-") else ""


def _caption(tags: Tags) -> str:
    """Join the captions. EXIF's may only repeat the title or the camera's name."""
    first_hand = captions.joined(tags.each(*_CAPTIONS[:2]))
    known = tags.first(*_TITLE), tags.first(*_MAKE), tags.first(*_MODEL), *first_hand.split("\n")
    others = captions.joined(filter(captions.is_authored, tags.each(*_CAPTIONS[2:])), *known)
    return f"{first_hand}\n{others}".strip()


def _keywords(tags: Tags) -> list[str]:
    """Return the keywords of every tag. Each level of a hierarchy is one."""
    return _distinct(chain(_plain_keywords(tags), *_keyword_paths(tags)))


def _private_keywords(tags: Tags) -> list[str]:
    """Return the keywords in the branches of people and places, with those branches' own names.

    Some programs write a whole path as one plain keyword.
    """
    in_trees = (level for path in _keyword_paths(tags) for level in dropwhile(_is_public, path))
    paths = (each for each in _plain_keywords(tags) if not _is_public(re.split("[|/]", each)[0]))
    return _distinct(chain(in_trees, paths))


def _is_public(branch: str) -> bool:
    return not _PRIVATE_BRANCH.fullmatch(branch.strip())


def _plain_keywords(tags: Tags) -> Iterator[str]:
    yield from tags.each("Xmp.dc.subject", "Iptc.Application2.Keywords")
    yield from map(str.strip, tags.first("Exif.Image.XPKeywords").split(";"))


def _keyword_paths(tags: Tags) -> Iterator[list[str]]:
    for key, separator in _HIERARCHIES.items():
        yield from ([level.strip() for level in each.split(separator)] for each in tags.each(key))
    for _, keys in groupby(tags.matching(_NESTED_KEYWORD), lambda key: key.partition("]")[0]):
        yield list(tags.each(*keys))


def _people(tags: Tags) -> list[str]:
    return _distinct(tags.each(*tags.matching(_PERSON)))


def _area(tags: Tags) -> list[str]:
    return list(filter(None, (tags.first(*keys)[:_MAX_NAME_LENGTH] for keys in _AREA)))


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def _rating(tags: Tags) -> int | None:
    stars = round(float(tags.first(*_RATING)))
    return stars if -1 <= stars <= 5 else None


def _degrees(tags: Tags, axis: str) -> float:
    """Read a coordinate, such as "43/1 28/1 281/100" and "N" apart, "43,28.05N" or "-43.47"."""
    family = "Exif.GPSInfo" if tags.first(f"Exif.GPSInfo.GPS{axis}") else "Xmp.exif"
    text, side = (tags.first(f"{family}.GPS{axis}{end}").upper() for end in ("", "Ref"))
    if not (parts := _numbers(text)):
        raise ValueError(text)
    size = sum(part / 60**place for place, part in enumerate(parts))
    return -size if side.startswith(("S", "W")) or re.search("^-|[SW]", text) else size


def _numbers(text: str) -> list[float]:
    fractions = re.findall(r"([\d.]+)(?:/(\d+))?", text)
    return [float(top) and float(top) / int(bottom or 1) for top, bottom in fractions]


_READERS: dict[str, Reader] = {
    "camera": _camera,
    "lens": _lens,
    "title": lambda tags: tags.first(*_TITLE),
    "caption": _caption,
    "keywords": _keywords,
    "private_keywords": _private_keywords,
    "people": _people,
    "rating": _rating,
    "sublocation": lambda tags: tags.first(*_SUBLOCATION),
    "area": _area,
    "position": lambda tags: (_degrees(tags, "Latitude"), _degrees(tags, "Longitude")),
}
