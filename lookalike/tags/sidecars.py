"""These functions write a tag as a keyword into XMP sidecars, for a zip.

Unpacked over a folder, a sidecar replaces the one that is there. So it starts as a copy of that.
"""

import io
import posixpath
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from xml.dom import minidom
from xml.parsers.expat import ExpatError

from lookalike.errors import ConflictError, InvalidInputError
from lookalike.importing.uploads import clean_path
from lookalike.library.disk.source_files import MAX_SIDECAR_BYTES
from lookalike.library.lookup import Entry
from lookalike.storage.names import to_file_name

_RDF, _DC = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://purl.org/dc/elements/1.1/"
_HIERARCHIES = {
    ("http://ns.adobe.com/lightroom/1.0/", "hierarchicalSubject"): "|",
    ("http://www.digikam.org/ns/1.0/", "TagsList"): "/",
}
"""Where a sidecar has one of these lists, its program reads that in place of the flat one."""
_EMPTY = (
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}">'
    '<rdf:Description rdf:about=""/></rdf:RDF></x:xmpmeta>'
).encode()
_LEFT_OUT = "Left out.txt"
_FOR_UPLOADS = "Only for files without a sidecar"
"""Uploads' sidecars go into this folder, since the ones that they would replace are unknown."""
_WHITE_SPACE = {"\t": "\x01", "\n": "\x02"}
"""In an attribute, minidom writes these so that they are read as spaces. Each has a stand-in that
XML forbids."""


class Style(StrEnum):
    """A Style says how sidecars are named."""

    DIGIKAM = "digikam"
    """As in a.cr2.xmp."""
    LIGHTROOM = "lightroom"
    """As in a.xmp."""

    def stem_of(self, path: str) -> str:
        return posixpath.splitext(path)[0] if self == Style.LIGHTROOM else path


@dataclass(frozen=True)
class SidecarZip:
    """A SidecarZip is a zip of sidecars, with how many it holds and lacks."""

    data: bytes = field(repr=False)
    written: int
    left_out: int
    """How many pictures have no sidecar in it. Its "Left out.txt" says why."""


def to_zip(
    entries: Iterable[Entry], keyword: str, style: Style, folders: Mapping[int, str]
) -> SidecarZip:
    """Zip the pictures' sidecars, or refuse if none can be written.

    `folders` has each source's folder in the zip, by id.
    """
    written, left_out = set[str](), list[str]()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for entry in entries:
            try:
                path, data = _sidecar(entry, keyword, style, folders[entry.source_id])
            except (InvalidInputError, OSError) as error:
                reason = error.strerror if isinstance(error, OSError) else error
                left_out.append(f"{entry.full_path}: {reason}")
                continue
            if path and path not in written:
                written.add(path)
                archive.writestr(path, data)
        if left_out:
            archive.writestr(_LEFT_OUT, "".join(f"{line}\n" for line in left_out))
    if not written:
        reason = left_out[0] if left_out else "The tag has no pictures."
        more = f" {len(left_out):,} pictures were left out in all." if left_out[1:] else ""
        raise ConflictError(f"No sidecar could be written. {reason.rstrip('.')}.{more}")
    return SidecarZip(buffer.getvalue(), len(written), len(left_out))


def _sidecar(entry: Entry, keyword: str, style: Style, folder: str) -> tuple[str | None, bytes]:
    """Return a picture's sidecar with the keyword, after its path in the zip if it can have one."""
    suffix, old = _present_sidecar(entry, style)
    # A reader takes a sidecar's keywords in place of the file's own.
    data = with_keyword(old or _EMPTY, keyword, entry.metadata.get("keywords", ()))
    path = clean_path(style.stem_of(entry.path).replace("\\", "_") + suffix)
    return path and posixpath.join(_FOR_UPLOADS if entry.stored else "", folder, path), data


def with_keyword(sidecar: bytes, keyword: str, inherited: Iterable[str] = ()) -> bytes:
    """Return a sidecar with one more keyword. If it has none yet, it gets `inherited` too."""
    try:
        if b"<!DOCTYPE" in sidecar.replace(b"\0", b""):
            raise ExpatError
        document = minidom.parseString(sidecar)  # noqa: S318  (it declares no entities)
    except (ExpatError, LookupError, ValueError):
        raise InvalidInputError("Its sidecar can't be read, and would have been lost.") from None
    if not (descriptions := document.getElementsByTagNameNS(_RDF, "Description")):
        raise InvalidInputError("Its sidecar holds no XMP, and would have been lost.")
    top = [each for each in descriptions if each.parentNode is descriptions[0].parentNode]

    def lists(namespace: str, name: str) -> list[minidom.Element]:
        return [e for e in document.getElementsByTagNameNS(namespace, name) if e.parentNode in top]

    if flat := lists(_DC, "subject"):
        _add(document, flat[0], [keyword])
    else:
        (subject := document.createElementNS(_DC, "dc:subject")).setAttribute("xmlns:dc", _DC)
        top[0].appendChild(subject)
        _add(document, subject, [*inherited, keyword])
    for (namespace, name), separator in _HIERARCHIES.items():
        for each in lists(namespace, name):
            _add(document, each, [keyword.replace(separator, "-")])
    return _to_bytes(document)


def _to_bytes(document: minidom.Document) -> bytes:
    """Serialise a document, without losing the tabs and line breaks in its values."""
    for element in document.getElementsByTagName("*"):
        for name, value in element.attributes.items():
            if (kept := (value or "").translate(str.maketrans(_WHITE_SPACE))) != (value or ""):
                element.setAttribute(name, kept)
    data = document.toxml("utf-8").replace(b"\r", b"&#13;")
    for character, stand_in in _WHITE_SPACE.items():
        data = data.replace(stand_in.encode(), b"&#%d;" % ord(character))
    return data


def _add(document: minidom.Document, parent: minidom.Element, keywords: list[str]) -> None:
    """Add to a property's list the keywords that it lacks."""
    bag = next((each for each in parent.childNodes if isinstance(each, minidom.Element)), None)
    if bag is None:  # It is new, or holds one keyword as plain text.
        keywords, bag = [_text(parent), *keywords], document.createElementNS(_RDF, "rdf:Bag")
        bag.setAttribute("xmlns:rdf", _RDF)
        del parent.childNodes[:]
        parent.appendChild(bag)
    known = {"", *map(_text, bag.getElementsByTagNameNS(_RDF, "li"))}
    for keyword in (each for each in dict.fromkeys(keywords) if each not in known):
        item = document.createElementNS(_RDF, f"{bag.prefix}:li" if bag.prefix else "li")
        item.appendChild(document.createTextNode("".join(filter(_is_xml, keyword))))
        bag.appendChild(item)


def _is_xml(character: str) -> bool:
    return character >= " " and character not in "\ufffe\uffff"


def _text(element: minidom.Element) -> str:
    return "".join(e.data for e in element.childNodes if isinstance(e, minidom.Text)).strip()


def _present_sidecar(entry: Entry, style: Style) -> tuple[str, bytes | None]:
    """Return the suffix that a picture's sidecar should have, and the bytes to start from."""
    if entry.stored:
        return ".xmp", None
    if entry.offline or not Path(to_file_name(entry.full_path)).exists():
        raise InvalidInputError("It is offline or has moved, so its own sidecar can't be read.")
    for each in sorted(Style, key=lambda other: other != style):
        for suffix in (".xmp", ".XMP"):
            if (path := Path(to_file_name(each.stem_of(entry.full_path) + suffix))).is_file():
                with path.open("rb") as file:
                    return suffix if each == style else ".xmp", file.read(MAX_SIDECAR_BYTES)
    return ".xmp", None
