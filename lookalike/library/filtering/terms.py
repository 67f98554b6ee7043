"""This module says which terms a picture is indexed under, such as "date2:2008-10" or "word:bus".

Folders, dates and places are trees. Their terms state their depth, so that the children of one
name share a prefix.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import accumulate
from typing import Any, Protocol

from lookalike.library.filtering import words

_PRIVATE = "@"
"""It marks a word that visitors can't find a picture by."""
WORD_KINDS = {False: "word:", True: "private word:"}
START_KINDS = {False: "start:", True: "private start:"}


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
        word, is_private = marked.removeprefix(_PRIVATE), marked[0] == _PRIVATE
        yield WORD_KINDS[is_private] + word
        yield from (START_KINDS[is_private] + start for start in words.prefixes(word))


def name_in(term: str) -> str:
    return term.partition(":")[2]


def suffixes_of(term: str) -> set[str]:
    """Return the suffixes by which the middle of a word is found. Other terms have none."""
    return words.suffixes(name_in(term)) if term.startswith(tuple(WORD_KINDS.values())) else set()


def place_name(name: str) -> str:
    return " ".join(words.split(name))


def words_of(path: str, label: str, details: Any, fields: Any, text: str = "") -> str:
    """Return the value of a picture's column `words`.

    Places and people are private. So is a document's text, which may not all show on its pages.
    """
    details, fields = details or {}, fields or {}
    texts = [path, label, details.get("title", ""), details.get("caption", "")]
    hidden = set(details.get("private_keywords", ()))
    texts += [each for each in details.get("keywords", ()) if each not in hidden]
    texts += [fields[name] for name in fields if name != "url"]
    named = [each for each in details.get("keywords", ()) if each in hidden]
    private = words.to_index([details.get("place", ""), *details.get("people", ()), *named, text])
    return " ".join([*words.to_index(texts), *(_PRIVATE + word for word in private)])
