"""Filters narrow searching and browsing by folder, label, date, camera, place, kind and more."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import date
from pathlib import PurePath
from typing import Self, TypeAlias

from lookalike.errors import InvalidInputError
from lookalike.library.filtering import words
from lookalike.media.sequences import Kind
from lookalike.storage.names import composed

Value: TypeAlias = str | int | PurePath | None
_MAX_LENGTH, _MAX_WORDS = 1000, 50


@dataclass(frozen=True)
class Filters:
    """A picture must pass all the filters that aren't empty."""

    folder: str = ""
    """A path within each source. Its subfolders are included."""
    label: str = ""
    taken_from: str = ""
    """2008, 2008-10 or 2008-10-22. Both ends are included, and a picture without a date isn't."""
    taken_to: str = ""
    camera: str = ""
    """Its name in any case; or else, a part of its name."""
    q: str = ""
    """Each of these words must be in its path, title, caption, keywords, place, fields or text.

    Words in quotation marks must stand together, as an exact phrase.
    """
    place: str = ""
    """A town, a region or a country; or a path such as "Japan/Tokyo"."""
    rating: str = ""
    """The least number of stars, or -1 for rejected pictures."""
    kind: str = ""
    """It is "picture", "video" or "document"."""
    tag: str = ""
    """The name of a tag."""
    theme: str = ""
    """The id of a theme."""

    @classmethod
    def of(cls, /, **given: Value) -> Self:
        if unknown := given.keys() - set(NAMES):
            raise InvalidInputError(f"There is no filter {min(unknown)}.")
        texts = {
            name: value.as_posix() if isinstance(value, PurePath) else str(value or "")
            for name, value in given.items()
        }
        for name, text in texts.items():
            if len(text) > _MAX_LENGTH or re.search("[\0\ud800-\udfff]", text):
                raise InvalidInputError(
                    f"{name}: Send up to {_MAX_LENGTH:,} characters, with no null character."
                )
        tidied = cls(**{name: _TIDY.get(name, str.strip)(text) for name, text in texts.items()})
        if tidied.taken_to and tidied.taken_from > f"{tidied.taken_to}~":
            raise InvalidInputError(f"The dates end, in {tidied.taken_to}, before they begin.")
        if len(words.split(tidied.q)) > _MAX_WORDS:
            raise InvalidInputError(f"Look for at most {_MAX_WORDS} words.")
        return tidied

    @property
    def given(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if value}

    @property
    def needs_metadata(self) -> bool:
        return bool(self.given.keys() - {"folder", "label", "kind", "tag", "theme"})

    def __bool__(self) -> bool:
        return bool(self.given)


NAMES = tuple(each.name for each in fields(Filters))
NO_FILTERS = Filters()


def _tidy_date(text: str) -> str:
    if not (text := text.strip()):
        return text
    if re.fullmatch(r"\d{4}(-\d\d){0,2}", text, re.ASCII):
        with suppress(ValueError):
            date.fromisoformat(f"{text}-01-01"[:10])
            return text
    raise InvalidInputError(f"{text!r} isn't a date. Write it as 2008, 2008-10 or 2008-10-22.")


def _tidy_rating(text: str) -> str:
    if not re.fullmatch("-1|[0-5]?", text := text.strip()):
        raise InvalidInputError(f"{text!r} isn't a rating. Give 1 to 5 stars, or -1 for rejected.")
    return text.lstrip("0")


def _tidy_kind(text: str) -> str:
    if (text := text.strip().lower()) and text not in list(Kind):
        raise InvalidInputError(f"{text!r} isn't a kind of file. Give picture, video or document.")
    return text


_TIDY: dict[str, Callable[[str], str]] = {
    "folder": lambda text: "/".join(part for part in text.split("/") if part not in {"", "."}),
    "kind": _tidy_kind,
    "label": composed,
    "place": lambda text: composed(text).strip(" ,/"),
    "rating": _tidy_rating,
    "tag": lambda text: composed(text).strip(),
    "taken_from": _tidy_date,
    "taken_to": _tidy_date,
}
