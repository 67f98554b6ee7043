"""This module says which terms a picture is indexed under, such as "date2:2008-10" or "word:bus".

Folders, dates and places are trees. Their terms state their depth, so that the children of one
name share a prefix.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import accumulate
from typing import Any, Protocol

from lookalike.library.filtering import words


class Origin(StrEnum):
    """An Origin says who may find a picture by a word. Its value starts the word's terms."""

    PUBLIC = ""
    PRIVATE = "private "
    RECOGNISED = "recognised "
    """It was read in the picture. Each collection says whether visitors may use it."""

    @property
    def word_kind(self) -> str:
        return f"{self}word:"

    @property
    def start_kind(self) -> str:
        return f"{self}start:"


_MARKS = {Origin.PUBLIC: "", Origin.PRIVATE: "@", Origin.RECOGNISED: "#"}
"""What a word starts with in a picture's column `words`."""
_KINDS_BY_MARK = {mark: (each.word_kind, each.start_kind) for each, mark in _MARKS.items()}
_WORD_KINDS = tuple(each.word_kind for each in Origin)


class Indexed(Protocol):
    """These are the columns of a picture that its terms are made from."""

    @property
    def id(self) -> int: ...
    @property
    def source_id(self) -> int: ...
    @property
    def path(self) -> str: ...
    @property
    def label(self) -> str: ...
    @property
    def details(self) -> Any: ...
    @property
    def words(self) -> str: ...


class Kind(StrEnum):
    FOLDER = "folder"
    DATE = "date"
    CAMERA = "camera"
    PLACE = "place"
    RATING = "rating"
    LABEL = "label"
    KIND = "kind"
    TAG = "tag"
    THEME = "theme"
    SOURCE = "source"
    PLACE_NAME = "place name"

    @property
    def separator(self) -> str:
        """Return what parts the levels of a name, or nothing if this kind is no tree."""
        return _SEPARATORS.get(self, "")

    def term(self, name: str) -> str:
        return f"{self}{name.count(self.separator) + 1 if self.separator else ''}:{name}"

    def below(self, parent: str) -> str:
        """Return the prefix of the terms of a parent's children."""
        return self.term(parent and f"{parent}{self.separator}")

    def ancestry(self, name: str) -> list[str]:
        """Return a name of a tree after those above it, as in 2008, 2008-10, 2008-10-22."""
        parts = name.split(self.separator) if name else []
        return list(accumulate(parts, lambda above, part: f"{above}{self.separator}{part}"))


ASSIGNED = (Kind.TAG, Kind.THEME)
"""A feature assigns these terms to pictures. They don't follow from a picture's columns."""
_SEPARATORS = {Kind.FOLDER: "/", Kind.DATE: "-", Kind.PLACE: "/"}


def of(picture: Indexed) -> Iterator[str]:
    """Yield a picture's terms. Some may come twice."""
    details = picture.details or {}
    area, stars = details.get("area", ()), details.get("rating", 0)
    names: dict[Kind, Iterable[object]] = {
        Kind.SOURCE: [picture.source_id],
        Kind.LABEL: [picture.label],
        Kind.FOLDER: Kind.FOLDER.ancestry(picture.path.rpartition("/")[0]),
        Kind.DATE: Kind.DATE.ancestry(details.get("taken", "")[:10]),
        Kind.KIND: [details.get("kind")],
        Kind.CAMERA: [details.get("camera")],
        Kind.PLACE: Kind.PLACE.ancestry("/".join(each.replace("/", "-") for each in area)),
        Kind.PLACE_NAME: map(place_name, area),
        Kind.RATING: range(1, stars + 1) or [stars],  # It has at least this many stars.
    }
    for kind, each in names.items():
        yield from (kind.term(str(name)) for name in each if name)
    for marked in picture.words.split():
        mark = marked[0] if marked[0] in _KINDS_BY_MARK else ""
        (word_kind, start_kind), word = _KINDS_BY_MARK[mark], marked[len(mark) :]
        yield word_kind + word
        yield from (start_kind + start for start in words.prefixes(word))


def name_in(term: str) -> str:
    return term.partition(":")[2]


def suffixes_of(term: str) -> set[str]:
    """Return the suffixes by which the middle of a word is found. Other terms have none."""
    return words.suffixes(name_in(term)) if term.startswith(_WORD_KINDS) else set()


def place_name(name: str) -> str:
    return " ".join(words.split(name))


def texts_of(
    path: str, label: str, details: Any, fields: Any, text: str
) -> tuple[list[str], list[str]]:
    """Return the texts that anybody can find a picture by, and those that only the owner can.

    Places and people are private. So is a document's text, which may not all show on its pages.
    """
    details, fields = details or {}, fields or {}
    public = [path, label, details.get("title", ""), details.get("caption", "")]
    private = [details.get("place", ""), *details.get("people", ())]
    hidden = details.get("private_keywords", ())
    for keyword in details.get("keywords", ()):
        (private if keyword in hidden else public).append(keyword)
    return [*public, *(fields[name] for name in fields if name != "url")], [*private, text]


def words_of(
    path: str, label: str, details: Any, fields: Any, text: str = "", recognised: str = ""
) -> str:
    """Return the value of a picture's column `words`."""
    by_origin = zip(
        Origin,
        (*texts_of(path, label, details, fields, text), [words.with_lost_spaces(recognised)]),
        strict=True,
    )
    return " ".join(
        _MARKS[key] + word for key, texts in by_origin for word in words.to_index(texts)
    )
