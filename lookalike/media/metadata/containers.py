"""These functions read the facts in the tags of videos and of PDF files."""

import re
from collections.abc import Mapping
from typing import cast

from lookalike.media.metadata import dates, places
from lookalike.media.metadata.facts import Stated
from lookalike.media.metadata.reading import camera_name
from lookalike.media.metadata.tags import tidy

_APPLE, _ANDROID = "com.apple.quicktime.", "com.android."
_ISO_6709 = re.compile(r"([+-]\d\d?(?:\.\d+)?)([+-]\d{1,3}(?:\.\d+)?)(?!\d)")
_PDF_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(Z?)")


def read_video_tags(tags: Mapping[str, str]) -> Stated:
    """Read a video's tags, as FFmpeg names them. Most cameras state their time only in UTC."""
    folded = {key.lower(): tidy(text) for key, text in tags.items()}

    def first(*keys: str) -> str:
        return next(filter(None, map(folded.get, keys)), "")

    local = dates.parse(first(f"{_APPLE}creationdate", "date"))
    zoned = dates.parse_zoned(first("creation_time"))
    make = first(f"{_APPLE}make", f"{_ANDROID}manufacturer", "make")
    found = {
        "taken": local if "T" in local else "",
        "other_dates": [("metadata", each) for each in (zoned, local) if each],
        "camera": camera_name(make, first(f"{_APPLE}model", f"{_ANDROID}model", "model")),
        "title": first(f"{_APPLE}title", "title"),
        "caption": first(f"{_APPLE}description", "description"),
    }
    position = _ISO_6709.match(first(f"{_APPLE}location.iso6709", "location", "location-eng"))
    return _given(found) | places.located(*map(float, position.groups() if position else (0, 0)))


def read_pdf_tags(tags: Mapping[str, str]) -> Stated:
    """Read a PDF's information dictionary."""
    title, subject, keywords = (tidy(tags.get(key, "")) for key in ("Title", "Subject", "Keywords"))
    created = _PDF_DATE.match(tags.get("CreationDate", ""))
    moment = created and dates.parse_zoned("{}-{}-{}T{}:{}:{}{}".format(*created.groups()))
    found = {
        "other_dates": moment and [("metadata", moment)],
        "title": title,
        "caption": subject,
        "keywords": list(filter(None, map(str.strip, re.split("[,;]", keywords)))),
    }
    return _given(found)


def _given(found: Mapping[str, object]) -> Stated:
    return cast(Stated, {key: value for key, value in found.items() if value})
