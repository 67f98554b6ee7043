"""These functions convert file names to text that any database and page can hold, and back.

Old drives have names that aren't UTF-8. Python gives their bytes as lone surrogates, which can't
be encoded; they are stored as private-use characters instead.
"""

import os
import posixpath
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable

_TO_TEXT = {0xDC80 + byte: 0x10FE80 + byte for byte in range(128)}
_TO_NAME = {text: name for name, text in _TO_TEXT.items()}


def to_text(name: str | os.PathLike[str]) -> str:
    name = os.fspath(name)
    return name if name.isascii() else name.translate(_TO_TEXT)


def to_file_name(text: str) -> str:
    return text.translate(_TO_NAME)


def composed(text: str) -> str:
    """Return the text in Unicode's NFC form. macOS writes a letter and its accent apart."""
    return unicodedata.normalize("NFC", text)


def spellings(text: str) -> list[str]:
    return sorted({text, composed(text), unicodedata.normalize("NFD", text)})


class Numbering:
    """A Numbering makes names unique: a.jpg, then a (2).jpg, and so on."""

    def __init__(self, taken: Iterable[str] = (), key: Callable[[str], str] = str) -> None:
        """Start with the names that are taken. Names whose `key` is equal count as the same."""
        self._key, self._taken = key, set(map(key, taken))
        self._numbers = Counter[str]()

    def claim(self, path: str) -> str:
        (stem, suffix), name = posixpath.splitext(path), path
        while self._key(name) in self._taken:
            self._numbers[self._key(path)] += 1
            name = f"{stem} ({self._numbers[self._key(path)] + 1}){suffix}"
        self._taken.add(self._key(name))
        return name
