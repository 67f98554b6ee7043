"""File names as text that any database and page can hold, and back.

Old drives have names that aren't UTF-8. Python gives their bytes as lone surrogates, which can't
be encoded; they are stored as private-use characters instead.
"""

import os

_TO_TEXT = {0xDC80 + byte: 0x10FE80 + byte for byte in range(128)}
_TO_NAME = {text: name for name, text in _TO_TEXT.items()}


def to_text(name: str | os.PathLike[str]) -> str:
    name = os.fspath(name)
    return name if name.isascii() else name.translate(_TO_TEXT)


def to_file_name(text: str) -> str:
    return text.translate(_TO_NAME)
