"""This module lists what a PDF holds that its drawn pages don't show."""

import ctypes
import hashlib
import re
from collections.abc import Iterator
from contextlib import closing
from typing import IO

import pypdfium2 as pdfium
from pypdfium2 import raw

from lookalike.media.authored_tags import CHANGE_DATE, DATE
from lookalike.media.sequences.base import Part

_TAGS = {
    "Title": "a title",
    "Author": "an author",
    "Subject": "a caption",
    "Keywords": "keywords",
    "CreationDate": DATE,
    "ModDate": CHANGE_DATE,
}
_CHUNK_BYTES, _OVERLAP = 2**22, 2**18
_XMP = re.compile(rb"<x:xmpmeta(?:.{0,%d}?</x:xmpmeta>)?" % (_OVERLAP - 32), re.DOTALL)


def parts_of(document: pdfium.PdfDocument, file: IO[bytes]) -> Iterator[Part]:
    """Yield the parts of the document as a whole."""
    tags = document.get_metadata_dict()
    yield from ((kind, tags[name]) for name, kind in _TAGS.items() if tags.get(name))
    uncompared = {
        "a form": document.get_formtype(),
        "attachments": document.count_attachments(),
        "signatures": raw.FPDF_GetSignatureCount(document) > 0,
        "scripts": raw.FPDFDoc_GetJavaScriptActionCount(document) > 0,
    }
    yield from ((kind, None) for kind, is_there in uncompared.items() if is_there)
    if document.is_tagged():
        yield "tags for screen readers", ""
    for mark in document.get_toc():
        yield "bookmarks", f"{mark.level} {mark.get_title()} {_page_of(mark.get_dest())}"
    yield from (("other tags", packet.decode("latin-1")) for packet in _xmp_packets(file))


def parts_on(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[Part]:
    """Yield a page's parts. Its objects include those that are covered, cropped or turned off."""
    with closing(page.get_textpage()) as text:
        if words := text.get_text_range().split():
            yield "a text layer", " ".join(words)
    drawn = [each for each in page.get_objects() if each.type != raw.FPDF_PAGEOBJ_TEXT]
    if drawn:
        yield "other layers or images", " ".join(map(_described, drawn))
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        link = raw.FPDFAnnot_GetLink(annotation)
        yield ("links", _target(document, link)) if link else ("notes or form entries", None)
        raw.FPDFPage_CloseAnnot(annotation)


def _described(drawn: pdfium.PdfObject) -> str:
    is_image = isinstance(drawn, pdfium.PdfImage)
    digest = hashlib.sha256(drawn.get_data()).hexdigest() if is_image else ""
    return f"{drawn.type}{[round(each) for each in drawn.get_bounds()]}{digest}"


def _target(document: pdfium.PdfDocument, link: object) -> str | None:
    if destination := raw.FPDFLink_GetDest(document, link):
        return str(raw.FPDFDest_GetDestPageIndex(document, destination))
    action = raw.FPDFLink_GetAction(link)
    address = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(document, action, None, 0))
    raw.FPDFAction_GetURIPath(document, action, address, len(address))
    return address.value.decode("latin-1") or None


def _page_of(destination: pdfium.PdfDest | None) -> int | None:
    return destination.get_index() if destination else None


def _xmp_packets(file: IO[bytes]) -> Iterator[bytes]:
    """Find XMP in the file's bytes, since PDFium doesn't read it."""
    for start in range(0, file.seek(0, 2), _CHUNK_BYTES):
        file.seek(start)
        found = _XMP.finditer(file.read(_CHUNK_BYTES + _OVERLAP))
        yield from (each[0] for each in found if each.start() < _CHUNK_BYTES)
