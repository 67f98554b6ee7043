"""This module has what a user asks: examples or words, and the options of the method."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from PIL.Image import Image

from lookalike.arrays import Array
from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.library.lookup import Entry
from lookalike.media.in_memory import file_of
from lookalike.pictures import WHOLE, Position, Selection
from lookalike.storage.files import content_hash
from lookalike.storage.names import to_text

MAX_EXAMPLES = 16
MAX_PICTURES = 100
"""Pictures of a collection have been described already, so a search can take more of them."""
MAX_TEXT_LENGTH = 1000
MAX_AVOIDED = 8
TEXT_WEIGHT = 0.5


@dataclass(frozen=True)
class Example:
    hash: str
    name: str
    collection_id: int | None = None
    """The collection that it was chosen from; None for an upload."""
    picture_id: int | None = None
    selection: Selection = WHOLE
    upload: bytes | None = field(default=None, repr=False, compare=False)
    """The bytes of an upload that hasn't been stored yet."""
    position: Position | None = None
    """Which frame or page of its file it is; None for the one that stands for the file."""
    copy_hash: str | None = field(default=None, repr=False, compare=False)
    """The hash of a kept search's copy of that frame or page, if the file is a video or a PDF."""

    @classmethod
    def of_file(cls, path: str | os.PathLike[str]) -> Self:
        """Make an example of a file on this machine.

        >>> Example.of_file("photos/beach/0.jpg").name
        '0.jpg'
        """
        return cls.of_upload(Path(path).read_bytes(), to_text(Path(path).name))

    @classmethod
    def of_upload(cls, data: bytes, name: str = "") -> Self:
        """Make an example of a file's bytes."""
        return cls(content_hash(data), name[-200:], upload=data)

    @classmethod
    def of_image(cls, image: Image | Array, name: str = "") -> Self:
        """Make an example of a PIL image, or of grey, RGB or RGBA pixels as bytes or from 0 to 1.

        >>> Example.of_image(numpy.zeros((8, 8, 3)), "black").name
        'black'
        """
        return cls.of_upload(file_of(image), name)

    @classmethod
    def of_picture(cls, entry: Entry) -> Self:
        """Make an example of a picture of any collection."""
        return cls(entry.hash, entry.name, entry.collection_id, entry.id)

    def selecting(self, selection: Selection) -> Self:
        return replace(self, selection=selection)

    def at(self, time: float | None = None, page: int | None = None) -> Self:
        """Return the example of a video's frame at a time in seconds, or of a document's page."""
        return replace(self, position=Position.of(time, page), copy_hash=None)

    @property
    def is_whole(self) -> bool:
        """Tell whether it shows just what stands for its file in an index."""
        return self.selection == WHOLE and not self.position

    def to_json(self) -> dict[str, Any]:
        crop, ignore = self.selection.crop, self.selection.ignore
        plain = {key: vars(self)[key] for key in ("hash", "name", "collection_id", "picture_id")}
        plain |= vars(self.position) if self.position else {}
        plain |= {"copy_hash": self.copy_hash} if self.copy_hash else {}
        return plain | {"crop": crop and str(crop), "ignore": [str(box) for box in ignore]}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        fields = dict(stored)
        selection = Selection.parse(fields.pop("crop"), fields.pop("ignore"))
        position = Position.of(fields.pop("time", None), fields.pop("page", None))
        return cls(selection=selection, position=position, **fields)


@dataclass(frozen=True)
class Query:
    """A Query has pictures, words or both, and the options of the method that is to answer.

    >>> Query([Example.of_file("query.jpg")], options={"margin": 20}).example(0).name
    'query.jpg'
    """

    examples: Sequence[Example] = ()
    text: str | None = None
    options: Mapping[str, float] = field(default_factory=dict)
    rerank: bool | None = None
    """Whether to re-rank by neighbourhood. None leaves it to the method."""
    avoid: str | None = None
    """Things that the results shouldn't show, with commas between them."""
    text_weight: float | None = None
    """How much `text` counts beside the examples, from 0 to 1."""

    def __post_init__(self) -> None:
        if self.text is not None and not self.text.strip():
            object.__setattr__(self, "text", None)
        if not (self.examples or self.text):
            raise InvalidInputError("Give a picture or some words to search by.")
        uploads = sum(each.collection_id is None for each in self.examples)
        if uploads > MAX_EXAMPLES or len(self.examples) > MAX_PICTURES:
            raise InvalidInputError(
                f"A search takes at most {MAX_EXAMPLES} uploads, "
                f"and {MAX_PICTURES} examples in all."
            )
        for words in filter(None, (self.text, self.avoid)):
            if len(words) > MAX_TEXT_LENGTH:
                raise InvalidInputError(f"A description has at most {MAX_TEXT_LENGTH} characters.")
        if len(self.avoided) > MAX_AVOIDED:
            raise InvalidInputError(f"Name at most {MAX_AVOIDED} things to avoid.")
        if not 0 <= self.weight_of_text <= 1:
            raise InvalidInputError("The weight of the words must be from 0 to 1.")

    @property
    def avoided(self) -> list[str]:
        things = (each.strip() for each in re.split("[,;\uff0c\u3001\u060c]", self.avoid or ""))
        return list(dict.fromkeys(filter(None, things)))

    @property
    def descriptions(self) -> list[str]:
        """Return the text, if there is one, and then each thing to avoid."""
        return [*filter(None, [self.text]), *self.avoided]

    @property
    def heeds_text(self) -> bool:
        return bool(self.text and (self.weight_of_text or not self.examples))

    @property
    def weight_of_text(self) -> float:
        return TEXT_WEIGHT if self.text_weight is None else self.text_weight

    def example(self, number: int) -> Example:
        if not 0 <= number < len(self.examples):
            raise NotFoundError(f"This search has no example {number}.")
        return self.examples[number]

    @property
    def first_numbers(self) -> list[int]:
        """Return, for each example, the number of the first one with the same pixels."""
        keys = [(e.hash, e.selection, e.position, e.collection_id is None) for e in self.examples]
        return [keys.index(key) for key in keys]

    def with_selection(self, number: int, selection: Selection) -> Self:
        changed = self.example(number).selecting(selection)
        return replace(
            self, examples=(*self.examples[:number], changed, *self.examples[number + 1 :])
        )

    def without(self, number: int) -> Self:
        self.example(number)
        return replace(self, examples=(*self.examples[:number], *self.examples[number + 1 :]))

    def for_another_method(self) -> Self:
        return replace(self, options={}, rerank=None)

    def to_json(self) -> dict[str, Any]:
        examples = [example.to_json() for example in self.examples]
        return vars(self) | {"examples": examples, "options": dict(self.options)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        fields = dict(stored)
        return cls(tuple(map(Example.from_json, fields.pop("examples"))), **fields)
