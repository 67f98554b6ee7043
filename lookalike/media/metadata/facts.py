"""This module defines a picture's facts, and combines those of its file, sidecars and name."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias, TypedDict, cast

from lookalike.media.metadata import dates

DateSource: TypeAlias = Literal["sidecar", "takeout", "metadata", "png", "gps", "modified", "name"]


class _Facts(TypedDict, total=False):
    taken: str
    """ISO 8601 in local time. It may stop at the year, the month or the day."""
    date_source: DateSource
    camera: str
    lens: str
    title: str
    caption: str
    keywords: list[str]
    private_keywords: list[str]
    """Those of the keywords that visitors aren't shown."""
    people: list[str]
    rating: int
    """1 to 5 stars, 0 for none, or -1 for a rejected picture."""
    position: list[float]
    """Latitude and longitude, in degrees."""
    area: list[str]
    """Those of its country, region and town that are known, in that order."""


class Metadata(_Facts, total=False):
    """Metadata holds what is known of a picture, from all its sources."""

    kind: str
    """It is "video" or "document". A picture has none."""
    is_utc: bool
    """No local time is known, and `taken` is in UTC."""
    place: str
    """The place in words, from the smallest part to the country."""


class Stated(_Facts, total=False):
    """Stated holds what one file or sidecar says. A time in UTC ends in Z.

    A file's `taken` is only ever the moment of the shot, since that tells shots from copies.
    """

    other_dates: list[tuple[DateSource, str]]
    """Dates to use if there is no better one, the best first."""
    sublocation: str
    nearest_area: list[str]
    """The area that its position lies in."""
    for_extension: str
    """A sidecar's note of which kind of file it belongs to."""
    for_name: str
    """The whole name of a sidecar's file, which the sidecar's own name may have cut short."""


def merged(statements: Iterable[Stated]) -> Stated:
    """Return one statement, in which each of these overrides those before it."""
    found = Stated()
    for each in statements:
        if each.get("area", found.get("area")) != found.get("area"):  # It was somewhere else.
            found.pop("sublocation", None)
        found |= each
    return found


def combined(embedded: Stated, sidecars: Sequence[Stated], name: str) -> Metadata:
    """Return a picture's facts. Each sidecar overrides the file, and the sidecars before it."""
    stated = merged([embedded, *sidecars])
    facts = cast(
        Metadata, {key: each for key, each in stated.items() if key in _Facts.__annotations__}
    )
    candidates: list[tuple[DateSource, str]] = [
        *((each.get("date_source", "sidecar"), each.get("taken", "")) for each in sidecars[::-1]),
        ("metadata", embedded.get("taken", "")),
        *embedded.get("other_dates", ()),
        ("name", dates.in_name(name)),
    ]
    if chosen := dates.best([each for each in candidates if each[1]]):
        facts |= {"date_source": chosen[0], "taken": chosen[1].removesuffix("Z")}
        if chosen[1].endswith("Z"):
            facts["is_utc"] = True
    if area := _area(stated.get("area", []), stated.get("nearest_area", [])):
        facts["area"] = area
    if parts := list(filter(None, [stated.get("sublocation"), *area[::-1]])):
        facts["place"] = ", ".join(dict.fromkeys(parts))
    facts.pop("private_keywords", None)
    if private := _private_among(facts.get("keywords", []), [embedded, *sidecars]):
        facts["private_keywords"] = private
    return facts


def _private_among(keywords: list[str], statements: Sequence[Stated]) -> list[str]:
    """Return the keywords that any statement, even an overridden one, gives as person or place."""
    names = {
        name.casefold()
        for each in statements
        for name in (
            *each.get("private_keywords", ()),
            *each.get("people", ()),
            *each.get("area", ()),
            *each.get("nearest_area", ()),
            each.get("sublocation", ""),
        )
    }
    return [each for each in keywords if each.casefold() in names]


def _area(stated: list[str], nearest: list[str]) -> list[str]:
    """Return the stated area, unless the position agrees with it and says more."""
    agrees = {each.casefold() for each in stated} <= {each.casefold() for each in nearest}
    return nearest if agrees else stated
