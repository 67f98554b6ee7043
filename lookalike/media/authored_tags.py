"""This module lists every tag that a person or a camera wrote into a file.

A tag counts unless it is known to describe only how the file is stored.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

from PIL import Image

from lookalike.media.metadata.tags import Tags, library

CAMERA, DATE, CHANGE_DATE = "the camera's metadata", "a date", "a date of change"
Tag = tuple[str, str]
"""What it is in plain words, and its name with its value."""

_TECHNICAL = re.compile(
    r"""Iptc\.Envelope\.
    |Iptc\.Application2\.(RecordVersion|Program|Preview)
    |Xmp\.(xmpMM|xmpNote|x)\.(?!PreservedFileName)|Xmp\.xmp\.Thumbnails
    |(Exif\.\w+|Xmp\.(tiff|exif|exifEX|xmp|dc|photoshop))\.(
        (Exif|GPS|Interoperability)Tag|(Exif|Flashpix)Version|GPSVersionID|Orientation|Padding
        |Image(Width|Length|Resources)|Pixel[XY]Dimension|[XY](Resolution|Position)|ResolutionUnit
        |BitsPerSample|Compress\w+|Photometric\w+|SamplesPerPixel|\w*Sample(s|Format|Value)
        |PlanarConfiguration|\w*Strip\w*|Tile\w+|Predictor|FillOrder|\w*SubfileType|PageNumber
        |JPEG\w+|YCbCr\w+|ComponentsConfiguration|Color(Space|Map|Mode)|Gamma|WhitePoint|InkSet
        |PrimaryChromaticities|ReferenceBlackWhite|TransferFunction|InterColorProfile|ICCProfile
        |XMLPacket|IPTCNAA|OffsetSchema|OffsetTime|SubSecTime|\w*Software|CreatorTool|format
        |MetadataDate|NativeDigest|LegacyIPTCDigest|0x010[01]|0x51[01].
    )\b
    |Text\.(Software|XML:com\.adobe\.xmp|Raw\ profile|date:|exif:|icc:|jpeg:)""",
    re.VERBOSE,
)
_STANDARD_EXIF = ("Exif.Image.", "Exif.Photo.", "Exif.GPSInfo.")
_ENCODERS_COMMENT = re.compile(
    r"(CREATOR: gd-jpeg.*quality[ =\d]*|Lavc[\d.]+|Created with GIMP|AppleMark"
    r"|LEAD Tech.*V[\d.]+)[\s\0]*"
)
_KINDS = {  # The first that matches a tag's name wins.
    "a position": r"GPS",
    "a gain map": r"hdrgm|HDRGainMap",
    "a motion clip": r"MicroVideo|MotionPhoto",
    "faces": r"Region|PersonInImage",
    "stars": r"Rating",
    CHANGE_DATE: r"\.DateTime$|ModifyDate|0x0132",
    DATE: r"Date|Time(Created|Original|Digitized)|Creation Time",
    "keywords": r"Keyword|dc\.subject|hierarchicalSubject|TagsList",
    "a title": r"(?i)title|ObjectName|Headline",
    "a caption": r"(?i)description|caption|comment",
    "a copyright notice": r"(?i)rights|copyright",
    "an artist": r"Artist|creator|Byline|Author",
    CAMERA: r"\.(Make|Model|MakerNote)$",
    "the camera's settings": r"^Exif\.Photo\.|^Xmp\.(exif|exifEX|aux)\.",
    "other tags": r"",
}


def authored_tags(data: bytes, image: Image.Image | None) -> Iterator[Tag]:
    """Yield the file's tags, with one for each item of a list, so that subsets can be told."""
    for name, value in _all_tags(data, image):
        text = re.sub(r"^(charset|type)=\S+", "", value).replace("\0", "").strip()
        if text and not _TECHNICAL.match(name):
            kind = next(kind for kind, pattern in _KINDS.items() if re.search(pattern, name))
            unnumbered = re.sub(r"\[\d+\]", "", name)
            yield kind, f"{unnumbered}={_with_reduced_fractions(text)}"


def _all_tags(data: bytes, image: Image.Image | None) -> Iterator[tuple[str, str]]:
    for name, text in getattr(image, "text", {}).items():
        yield f"Text.{name}", str(text)
    comment = image.info.get("comment", b"") if image else b""
    comment = comment.decode("latin-1") if isinstance(comment, bytes) else str(comment)
    if not _ENCODERS_COMMENT.fullmatch(comment):
        yield "Comment", comment
    exiv2, tags = library(), Tags(data)
    try:
        for family in tags.families.values():
            for datum in family:
                yield from _values(exiv2, datum)
    except (exiv2.Exiv2Error, UnicodeError):
        tags.is_damaged = True
    if tags.is_damaged:  # No other file can be shown to have the same.
        yield "Damaged", hashlib.sha256(data).hexdigest()


def _values(exiv2: Any, datum: Any) -> Iterator[tuple[str, str]]:
    name = datum.key()
    if name.startswith("Exif.") and not name.startswith(_STANDARD_EXIF):
        return  # A part of the maker note or of the thumbnail.
    if name == "Exif.Photo.MakerNote":  # Its offsets change whenever a file is saved.
        yield name, "present"
    elif name.startswith("Xmp.") and isinstance(value := datum.value(), exiv2.XmpArrayValue):
        yield from ((name, each) for each in value)
    elif not _TECHNICAL.match(name):
        yield name, datum.toString()


def _with_reduced_fractions(text: str) -> str:
    """Reduce the text's fractions, since programs write one exposure as 10/1000 or as 1/100."""
    if re.fullmatch(r"(-?\d{1,10}/\d{1,10} ?)+", text):
        with suppress(ZeroDivisionError, ValueError):
            return " ".join(str(Fraction(each)) for each in text.split())
    return text
