"""This module turns a text file's bytes into text, and says when the encoding is only a guess."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from lookalike.errors import InvalidInputError

ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "cp1252": "Western European (Windows-1252)",
    "mac-roman": "Western European (Mac Roman)",
    "cp850": "Western European (DOS 850)",
    "cp1250": "Central European (Windows-1250)",
    "iso8859-2": "Central European (ISO 8859-2)",
    "mac-latin2": "Central European (Mac)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "mac-cyrillic": "Cyrillic (Mac)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp874": "Thai (Windows-874)",
    "cp932": "Japanese (Shift JIS)",
    "euc_jis_2004": "Japanese (EUC-JP)",
    "iso2022_jp_2": "Japanese (ISO-2022-JP)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "big5hkscs": "Traditional Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
}
"""The titles of the usual encodings, by Python's names. Any other that Python knows works too."""
_UNICODE = {"ascii", "utf-8", "utf-8-sig"} | {
    f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")
}
# With these among its candidates, chardet often misreads short English text: "£12" as "Ł12".
_NEVER_GUESSED = {
    *("cp850", "cp1250", "cp1257", "cp1258", "iso8859-2"),
    *("koi8-r", "mac-cyrillic", "mac-latin2"),
}
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_WORKBOOK_STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


class Decoded(NamedTuple):
    text: str
    encoding: str
    """Python's name for it."""
    is_guess: bool
    """Whether the file isn't Unicode, and nobody has named its encoding."""

    @property
    def is_unicode(self) -> bool:
        return self.encoding in _UNICODE

    @contextmanager
    def naming_the_guess(self) -> Iterator[None]:
        """Add a guessed encoding to the message of a refusal, of which it may be the cause."""
        try:
            yield
        except InvalidInputError as error:
            if not self.is_guess:
                raise
            raise InvalidInputError(
                f"{error} The file isn't Unicode, and was read as {title_of(self.encoding)}. "
                "If that guess is wrong, choose its encoding."
            ) from error


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """Return a file's text. As in a browser, a byte order mark overrules `encoding`."""
    import chardet  # noqa: PLC0415  (slow to import, seldom needed)

    if data.startswith(_WORKBOOK_STARTS):
        raise InvalidInputError("That is a workbook. Save it as CSV, and use that.")
    stated = None if data.startswith(_BYTE_ORDER_MARKS) else encoding
    chosen = (
        stated
        or chardet.detect(
            data,
            max_bytes=len(data) + 1,
            compat_names=False,
            include_encodings=_UNICODE | ENCODINGS.keys() - _NEVER_GUESSED,
        )["encoding"]
        or "utf-8"
    )
    try:
        name = codecs.lookup(chosen).name
        text = data.decode(name).replace("\0", "").lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise InvalidInputError(
            f"Line {line} can't be read as {title_of(name)}. "
            "Choose another encoding, or save the file as CSV in UTF-8."
        ) from None
    except (LookupError, ValueError):
        raise InvalidInputError(
            f"There is no encoding {chosen!r}. The usual ones are {', '.join(ENCODINGS)}."
        ) from None
    return Decoded(text, name, is_guess=not stated and name not in _UNICODE)


def title_of(encoding: str) -> str:
    return ENCODINGS.get(encoding, encoding)
