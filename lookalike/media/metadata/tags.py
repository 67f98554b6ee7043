"""This module gives a file's EXIF, XMP and IPTC tags, and a PNG's texts, as clean text."""

import io
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from mmap import mmap
from typing import Any

MAX_TEXT_LENGTH = 100_000
_XMP_START = b'<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>'
_BEFORE_XMP = re.compile(rb"\A(\xef\xbb\xbf)?\s*(<\?xml[^>]*>)?")
_CODE_PAGES = "cp1250 cp1251 cp1252 cp1253 cp1255 cp1256 big5 cp932 cp949 gb18030".split()  # noqa: SIM905
_MIN_CONFIDENCE = 0.03
_NOT_UNICODE = re.compile("[\udc80-\udcff]")
"""Exiv2 gives bytes that aren't UTF-8 as these."""


def tidy(text: str) -> str:
    """Return a text on one line. If it is too long to keep, it ends in an ellipsis."""
    text = " ".join(text.partition("\0")[0].split())
    return text if len(text) <= MAX_TEXT_LENGTH else f"{text[:MAX_TEXT_LENGTH]}…"


@cache
def library() -> Any:
    """Return Exiv2, which is slow to import."""
    import exiv2  # noqa: PLC0415

    exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
    exiv2.XmpParser.initialize()
    return exiv2


class Tags:
    """Tags are named as Exiv2 names them, and a PNG's texts as in "Png.Title"."""

    def __init__(self, data: bytes | mmap, *, is_xmp: bool = False) -> None:
        self.is_damaged = False
        self._images: list[Any] = []  # They own the tags' memory.
        self._png = dict(_png_texts(data)) if data[:4] == b"\x89PNG" else {}
        self.families = self._read_xmp(bytes(data)) if is_xmp else self._read(data)
        if re.match(rb"....ftyp(avi|he|m[is]f)", data[:12], re.DOTALL):
            self._add_heif_items(data)

    def __bool__(self) -> bool:
        return bool(self.families or self._png)

    def each(self, *keys: str) -> Iterator[str]:
        """Yield these tags' values, with one for each item of a list."""
        for key in keys:
            yield from filter(None, (tidy(self._decoded(text)) for text in self._texts(key)))

    def first(self, *keys: str) -> str:
        return next(self.each(*keys), "")

    def matching(self, pattern: re.Pattern[str]) -> list[str]:
        """Return the names of the XMP tags that fit a pattern, such as those within a list."""
        return [key for key in self._data if pattern.fullmatch(key)]

    def lens_in_maker_note(self) -> str:
        exif = self.families.get("Exif")
        found = exif and library().lensName(exif)
        return tidy(self._decoded(found.print(exif))) if found else ""

    def _read(self, data: bytes | mmap) -> dict[str, Any]:
        exiv2 = library()
        try:
            self._images.append(image := exiv2.ImageFactory.open(data))
        except exiv2.Exiv2Error:  # The format has no place for metadata.
            return {}
        try:
            image.readMetadata()
        except (exiv2.Exiv2Error, UnicodeError):  # What came before the damage is still there.
            self.is_damaged = True
        found = {"Exif": image.exifData(), "Iptc": image.iptcData(), "Xmp": image.xmpData()}
        return {name: family for name, family in found.items() if len(family)}

    def _read_xmp(self, packet: bytes) -> dict[str, Any]:
        """Read bare XMP, which Exiv2 knows only by its first bytes, and makes up EXIF for."""
        found = self._read(_XMP_START + _BEFORE_XMP.sub(b"", packet))
        return {name: family for name, family in found.items() if name == "Xmp"}

    def _add_heif_items(self, data: bytes | mmap) -> None:
        """Add what Exiv2 overlooks in a HEIC or AVIF file that exiftool has rewritten."""
        import pillow_heif  # noqa: PLC0415  (slow to import)

        with suppress(ValueError, EOFError, SyntaxError, RuntimeError, OSError):
            info = pillow_heif.open_heif(io.BytesIO(data)).info
            if "Exif" not in self.families and info.get("exif"):
                self.families = self._read(info["exif"].removeprefix(b"Exif\0\0")) | self.families
            if "Xmp" not in self.families and info.get("xmp"):
                self.families |= self._read_xmp(info["xmp"].rstrip(b"\0"))

    @cached_property
    def _data(self) -> dict[str, list[Any]]:
        """Return the XMP and IPTC tags by name. EXIF's are too many to list."""
        found = defaultdict(list)
        for family in ("Xmp", "Iptc"):
            for datum in self.families.get(family, ()):
                found[datum.key()].append(datum)
        return found

    def _texts(self, key: str) -> list[str]:
        family, _, name = key.partition(".")
        if family == "Png":
            return [self._png.get(name, "")]
        if family == "Exif":
            exif = self.families.get(family)
            return [_exif_text(exif[key])] if exif and key in exif else []
        return [text for datum in self._data.get(key, ()) for text in _items(datum)]

    def _decoded(self, text: str) -> str:
        stored = text.encode(errors="surrogateescape")
        return stored.decode(self._code_page, "replace") if _NOT_UNICODE.search(text) else text

    @cached_property
    def _code_page(self) -> str:
        """Guess the code page of the texts that aren't UTF-8. In doubt, it is the Western one."""
        import chardet  # noqa: PLC0415  (slow to import, seldom needed)

        keys = [*self._data, "Exif.Image.ImageDescription", "Exif.Photo.UserComment"]
        texts = (text for key in keys for text in self._texts(key) if _NOT_UNICODE.search(text))
        sample = " ".join(dict.fromkeys(texts)).encode(errors="surrogateescape")
        guess = chardet.detect(sample or b"\xe9", include_encodings=_CODE_PAGES)
        is_sure = guess["confidence"] >= _MIN_CONFIDENCE or guess["language"] in {"ja", "ko", "zh"}
        return guess["encoding"] if is_sure and guess["encoding"] else "cp1252"


def _exif_text(datum: Any) -> str:
    if datum.key() == "Exif.Photo.UserComment":
        return re.sub(r"^charset=\S+ ?", "", datum.toString())
    text: str = datum.print() if ".XP" in datum.key() else datum.toString()
    return text


def _items(datum: Any) -> list[str]:
    value = datum.value()
    if isinstance(value, library().LangAltValue):
        languages = dict(value)
        return [languages.get("x-default", ""), *languages.values()]
    return list(value) if isinstance(value, library().XmpArrayValue) else [datum.toString()]


def _png_texts(data: bytes | mmap) -> Iterator[tuple[str, str]]:
    """Yield a PNG's texts. Pillow would decode the pixels to reach those that follow them."""
    at = 8
    while at + 8 <= len(data):
        size, kind = int.from_bytes(data[at : at + 4]), data[at + 4 : at + 8]
        if kind in {b"tEXt", b"zTXt", b"iTXt"}:
            name, _, body = data[at + 8 : at + 8 + min(size, MAX_TEXT_LENGTH)].partition(b"\0")
            with suppress(zlib.error):
                if kind != b"tEXt":
                    is_packed = kind == b"zTXt" or body[:1] == b"\1"
                    body = body[1:] if kind == b"zTXt" else body[2:].split(b"\0", 2)[-1]
                    if is_packed:
                        body = zlib.decompressobj().decompress(body, MAX_TEXT_LENGTH)
                yield name.decode("latin-1"), body.decode(errors="surrogateescape")
        at += size + 12
