"""Filters narrow searching and browsing by folder, label, date, camera or words."""

import re
from calendar import monthrange
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import date
from functools import partial
from pathlib import PurePath
from typing import Any, Self, TypeAlias

from sqlalchemy import ColumnElement, Connection, and_, false, func, or_, select

from lookalike.errors import InvalidInputError
from lookalike.library import facets, withheld, words
from lookalike.library.facets import Facet
from lookalike.library.lookup import in_folder
from lookalike.library.tables import pictures
from lookalike.storage.names import composed

Value: TypeAlias = str | int | PurePath | None
_MAX_LENGTH, _MAX_WORDS = 1000, 50
_MAX_COUNT = 5000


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
    """Each of these words must start one in its path, title, caption, keywords or fields."""

    @classmethod
    def of(cls, **given: Value) -> Self:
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
        return bool(self.given.keys() - {"folder", "label"})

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
    raise InvalidInputError(f"{text!r} is no date. Write it as 2008, 2008-10 or 2008-10-22.")


_TIDY: dict[str, Callable[[str], str]] = {
    "folder": lambda text: "/".join(part for part in text.split("/") if part not in {"", "."}),
    "label": composed,
    "taken_from": _tidy_date,
    "taken_to": _tidy_date,
}


def unindexed(column: Any) -> Any:
    """Return the same value, as an expression that keeps the database off that column's indexes."""
    return column + (0 if column.type.python_type is int else "")


class Conditions:
    """This class turns filters into SQL. Each has an index, and the caller says which to use."""

    def __init__(self, db: Connection, collection_ids: Sequence[int], filters: Filters) -> None:
        self._db, self._words = db, words.split(filters.q)
        self._by_column: dict[str, Callable[[Any], ColumnElement[bool]]] = {}
        if filters.folder:
            self._by_column["path"] = partial(in_folder, filters.folder)
        if filters.label:
            self._by_column["label"] = lambda label: label == filters.label
        if filters.taken_from or filters.taken_to:
            self._by_column["taken"] = partial(_between, filters.taken_from, filters.taken_to)
        if filters.camera:
            cameras = _cameras_named(db, collection_ids, filters.camera)
            self._by_column["camera"] = lambda camera: camera.in_(cameras)
        if filters.q:
            self._by_column["words"] = lambda _: (
                words.start_with(self._words) if self._words else false()
            )
        if tests := withheld.conditions(db, collection_ids).values():
            self._by_column["source_id"] = lambda _: ~or_(*tests)

    @property
    def columns(self) -> set[str]:
        return set(self._by_column)

    def on_each_row(self, *, besides: Sequence[str] = ()) -> list[ColumnElement[bool]]:
        return [
            test(unindexed(pictures.c[name]))
            for name, test in self._by_column.items()
            if name not in besides
        ]

    def by_index(self, collection_id: int, *names: str) -> ColumnElement[bool]:
        """Return a test for the collection's pictures that pass the filters on these columns."""
        if "words" in names and self._words:
            return and_(
                pictures.c.id.in_(words.look_up(self._db, self._words)),
                unindexed(pictures.c.collection_id) == collection_id,
                ~pictures.c.hidden,
                self._by_column["words"](None),
            )
        tests = (test(pictures.c[name]) for name, test in self._by_column.items() if name in names)
        return and_(pictures.c.collection_id == collection_id, pictures.c.hidden == false(), *tests)

    def by_narrowest(self, collection_id: int) -> ColumnElement[bool]:
        """Return a test for all the filters, which uses the index of the narrowest."""

        def size(name: str) -> int:
            some = select(pictures.c.id).where(self.by_index(collection_id, name)).limit(_MAX_COUNT)
            return self._db.scalar(select(func.count()).select_from(some.subquery())) or 0

        name, *others = self._by_column
        name = min(self._by_column, key=size) if others else name
        return and_(self.by_index(collection_id, name), *self.on_each_row(besides=[name]))


def _between(first: str, last: str, taken: Any) -> ColumnElement[bool]:
    """Return a test for a range of dates. A bare year or month passes if all of it does."""

    def is_inside(period: str) -> bool:
        days = monthrange(int(period[:4]), int(period[5:] or 12))[1]
        end = f"{period}-{days}" if period[5:] else f"{period}-12-31"
        return first <= f"{period}-01-01"[:10] and end <= f"{last}~"

    edges = {each[:length] for each in (first, last) if each for length in (4, 7)}
    inside = set(filter(is_inside, edges))
    within = (taken >= min([first or "0", *inside])) & (taken <= f"{last}~")
    return and_(within, *(taken != each for each in sorted(edges - inside)))


def _cameras_named(db: Connection, collection_ids: Sequence[int], name: str) -> list[str]:
    cameras, wanted = facets.children(db, collection_ids, Facet.CAMERA), name.casefold()
    exact = [each for each in cameras if each.casefold() == wanted]
    return exact or [each for each in cameras if wanted in each.casefold()]
