"""This module reads the pages of a TIFF that has several."""

from contextlib import suppress
from itertools import islice
from struct import error as struct_error
from typing import IO

from tifffile import TiffFile

from lookalike.media.decoders import Frame, Request, tiff
from lookalike.media.sequences.base import MAX_PAGES, DocumentReader, Facts, Kind


def reader_of(file: IO[bytes]) -> DocumentReader | None:
    indices = []
    with suppress(ValueError, IndexError, struct_error), TiffFile(file) as parsed:
        pages = (each.aspage() for each in parsed.pages)
        for page in islice(filter(tiff.is_whole_picture, pages), MAX_PAGES + 1):
            indices.append(page.treeindex[0])
    file.seek(0)
    return _Tiff(file, indices) if len(indices) > 1 else None


class _Tiff(DocumentReader):
    def __init__(self, file: IO[bytes], indices: list[int]) -> None:
        self.facts = Facts(Kind.DOCUMENT, pages=len(indices))
        self._data, self._indices = file.read(), indices

    def close(self) -> None:
        self._data = b""

    def page(self, number: int, request: Request) -> Frame:
        return tiff.load(self._data, request, self._indices[number - 1])
