"""This module draws the pages of PDF files, and reads their text. It runs none of their scripts."""

import hashlib
import io
import threading
from contextlib import closing
from typing import IO

import pypdfium2 as pdfium

from lookalike.errors import UnreadablePictureError
from lookalike.media.decoders import Frame, Request
from lookalike.media.decoders.base import fit
from lookalike.media.metadata.containers import read_pdf_tags
from lookalike.media.sequences.base import DocumentReader, Facts, Inventory, Kind
from lookalike.media.sequences.pdf_inventory import parts_of, parts_on

_PIXELS_PER_POINT = 300 / 72
_LEAST_SIDE, _MAX_SIDE = 1344, 4096
_END_BYTES = 2048
_LOCKED = {pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY}
_LOCK = threading.RLock()
"""PDFium may be used by only one thread at a time."""


def reader_of(file: IO[bytes]) -> DocumentReader:
    with _LOCK:
        return _Pdf(file)


class _Pdf(DocumentReader):
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        file.seek(max(file.seek(0, io.SEEK_END) - _END_BYTES, 0))
        if b"%%EOF" not in file.read():
            self.damage = "Its end is missing, so it may lack some pages or pictures."
        try:
            self._document = pdfium.PdfDocument(file)
        except pdfium.PdfiumError as error:
            if error.err_code in _LOCKED:
                raise UnreadablePictureError(
                    "The PDF is locked with a password. Save a copy without one."
                ) from error
            raise UnreadablePictureError(
                "The PDF is cut off." if self.damage else "The PDF is damaged, or has no pages."
            ) from error
        try:
            self._document.init_forms()
            stated = read_pdf_tags(self._document.get_metadata_dict())
            self.facts = Facts(Kind.DOCUMENT, pages=len(self._document), stated=stated)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with _LOCK:
            self._document.close()

    def page(self, number: int, request: Request) -> Frame:
        with _LOCK, closing(self._page(number)) as page:
            points = page.get_size()
            width, height = (max(round(each * _PIXELS_PER_POINT), 1) for each in points)
            size = fit((width, height), _MAX_SIDE)
            # Small letters are drawn in other shapes, which wouldn't match a scan or a screenshot.
            side = min(max(request.least_side, _LEAST_SIDE), _MAX_SIDE)
            request.admit(size, (side, round(side * min(points) / max(points))))
            # A little under, since the size is rounded up.
            with closing(page.render((side - 0.01) / max(points))) as bitmap:
                return Frame(bitmap.to_pil().convert("RGB"), size, "application/pdf")

    def text(self, number: int) -> str:
        with _LOCK, closing(self._page(number)) as page, closing(page.get_textpage()) as text:
            # PDFium marks the hyphen of a word that is split across two lines.
            return str(text.get_text_bounded()).replace("\ufffe", "").replace("\x02", "")

    def inventory(self) -> Inventory:
        with _LOCK:
            parts = list(parts_of(self._document, self._file))
        for number in range(1, len(self._document) + 1):
            with _LOCK, closing(self._page(number)) as page:
                for kind, text in parts_on(self._document, page):
                    named = f"{number} {text}".encode(errors="backslashreplace")
                    parts.append((kind, text and hashlib.sha256(named).hexdigest()))
        return Inventory(parts)

    def _page(self, number: int) -> pdfium.PdfPage:
        try:
            return self._document[number - 1]
        except pdfium.PdfiumError as error:
            raise UnreadablePictureError(f"Page {number} of the PDF is damaged.") from error
