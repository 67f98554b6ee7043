"""These functions read dates from tags and from file names, as ISO 8601 or else an empty text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import TypeVar

Source = TypeVar("Source")

_MOMENT = re.compile(
    r"(\d{4})(?:[-:/.](\d\d)(?:[-:/.](\d\d)(?:[ T](\d\d):(\d\d)(?::(\d\d))?)?)?)?(?!\d)"
)
_LENGTHS = (4, 7, 10, 19, 19, 19)
"""The length of an ISO 8601 text, by its number of parts."""
_UNSET_CLOCKS = ("1970-01-01T00:00:00", "1904-01-01T00:00:00")
_FIRST_PHOTO = 1826
_WIDEST_TIME_ZONE = timedelta(hours=14, minutes=5)
_IN_NAME = re.compile(
    r"""(?<!\d)(?P<year>19\d\d|20\d\d)(?P<gap>[-_.]?)(?P<month>\d\d)(?P=gap)(?P<day>\d\d)
    (?:
        (?:[-_T]?|,?\s(?:[^\W\d]{1,5}\s){0,2})  # As in "at", "um" and "à".
        (?P<hour>[01]\d|2[0-3]|\d(?=[.:]))(?P<colon>[-_.:]?)(?P<minute>[0-5]\d)(?P=colon)
        (?P<second>[0-5]\d)(?:\d{3})?(?:\s?(?P<half>[AP])\.?M\b(?!\ \w))?
    )?(?!\d)""",
    re.VERBOSE | re.IGNORECASE,
)
_BARE_DAY = re.compile(
    r"(?:(?:IMG|VID|STK|PXL|MVIMG|PANO|WP|Screenshot)[-_]\d{8}|\d{8}[-_ ]+[^\W\d_]{3,}[-_ .])",
    re.IGNORECASE,
)


def parse(text: str) -> str:
    """Return the local time in a tag's text. The date of a clock that was never set is none."""
    if not (found := _MOMENT.match(text)):
        return ""
    parts = [int(part) for part in found.groups() if part]
    if 0 in parts[1:3]:  # As archives write an unknown month or day.
        del parts[parts.index(0, 1) :]
    year, month, day, hour, minute, second = parts + [0, 1, 1, 0, 0, 0][len(parts) :]
    with suppress(ValueError):
        whole = datetime(year, month, day, hour % 24, minute, second).isoformat()  # noqa: DTZ001
        if year >= _FIRST_PHOTO and whole[: _LENGTHS[len(parts) - 1]] not in _UNSET_CLOCKS:
            return whole[: _LENGTHS[len(parts) - 1]]
    return ""


def is_unset(text: str) -> bool:
    """Tell whether a tag has the time of a clock that was never set."""
    return text.replace(" ", "T").startswith(_UNSET_CLOCKS)


def parse_zoned(text: str) -> str:
    """Parse a date that may be written as in email, and end it in Z if it is in UTC."""
    with suppress(ValueError):
        text = parsedate_to_datetime(text).isoformat()
    moment = parse(text)
    return f"{moment}Z" if "T" in moment and text.endswith(("Z", "+00:00")) else moment


def in_name(name: str) -> str:
    """Return the full date in a file's name, as phones, messengers and screenshots write it."""
    for found in _IN_NAME.finditer(name):
        moment = "{year}-{month}-{day}".format_map(found)
        if found["hour"]:
            hour = int(found["hour"])
            if found["half"] and hour <= 12:
                hour = hour % 12 + 12 * (found["half"].upper() == "P")
            moment += f"T{hour:02}:{found['minute']}:{found['second']}"
        elif found["gap"] == "." or not (found["gap"] or _BARE_DAY.match(name)):
            continue  # It may as well be a counter or an accession number.
        if parse(moment) == moment and int(found["year"]) <= datetime.now(UTC).year:
            return moment + "Z" * (name.startswith("PXL_") and "T" in moment)
    return ""


def best(candidates: Sequence[tuple[Source, str]]) -> tuple[Source, str] | None:
    """Return the first date, or if that is in UTC, a later one that may be its local time."""
    if not candidates or not (first := candidates[0][1]).endswith("Z"):
        return next(iter(candidates), None)
    for source, moment in candidates:
        if "T" in moment and not moment.endswith("Z"):
            apart = datetime.fromisoformat(f"{moment}Z") - datetime.fromisoformat(first)
            if abs(apart) <= _WIDEST_TIME_ZONE:
                return source, moment
    return candidates[0]
