"""This module writes figures as one HTML file, which has no script and makes no request."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from importlib.resources import files
from pathlib import Path

from lookalike.errors import InvalidInputError, TooLargeError
from lookalike.handover.figures import Figure, Outline, Section
from lookalike.handover.images import image_of
from lookalike.library.lookup import Entry
from lookalike.notebooks import data_url
from lookalike.pictures import Position
from lookalike.storage.backend import Backend

MAX_FIGURES = 5000
MAX_TITLE_LENGTH, MAX_NOTE_LENGTH = 200, 2000
_MOST_LARGE = 200
"""A file with more figures has thumbnails, so that it stays small and needs no decoding."""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def check_size(count: int) -> None:
    if count > MAX_FIGURES:
        raise TooLargeError(
            f"One file holds at most {MAX_FIGURES:,} pictures, and this would have more. "
            "Download them in several parts."
        )


@dataclass(frozen=True)
class Document:
    """A Document is one HTML file. Iterating over it yields its text, a picture at a time."""

    _backend: Backend = field(repr=False)
    title: str
    note: str
    facts: Mapping[str, object]
    """What the file is of. They stand beneath the note."""
    sections: Sequence[Section] = field(repr=False)
    private: bool
    """Whether it has positions, places, people and paths on the server."""

    def __post_init__(self) -> None:
        check_size(self._count)
        limits = {"title": (self.title, MAX_TITLE_LENGTH), "note": (self.note, MAX_NOTE_LENGTH)}
        for name, (text, limit) in limits.items():
            # A form sends each line break as two characters.
            if len(text.replace("\r\n", "\n")) > limit or re.search("[\0\ud800-\udfff]", text):
                raise InvalidInputError(
                    f"The {name} has up to {limit:,} characters, and no null character."
                )

    def __iter__(self) -> Iterator[str]:
        style = (files("lookalike.handover") / "style.css").read_text("utf-8")
        note = f'<p class="note" dir="auto">{escape(self.note)}</p>' if self.note else ""
        yield (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{escape(self.title)}</title>\n<style>\n{style}</style></head>\n<body><main>\n"
            f"<h1><bdi>{escape(self.title)}</bdi></h1>{note}{_list(list(self.facts.items()))}\n"
        )
        large = self._count <= _MOST_LARGE
        for section in (each for each in self.sections if each.figures):
            heading = f"<h2>{escape(section.heading)}</h2>" if section.heading else ""
            yield f'{heading}<div class="figures">\n'
            yield from (self._figure(each, large=large) for each in section.figures)
            yield "</div>\n"
        yield "</main></body></html>\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file."""
        with Path(path).open("w", encoding="utf-8", newline="") as file:
            file.writelines(self)

    @property
    def _count(self) -> int:
        return sum(len(each.figures) for each in self.sections)

    def _figure(self, figure: Figure, *, large: bool) -> str:
        heading, shape = figure.heading, ""
        facts = [("At", figure.position), *figure.facts.items()]
        if isinstance(entry := figure.subject, Entry):
            heading = heading or entry.title or entry.name
            facts += _facts_of(entry if self.private else entry.without_private_facts(), heading)
            if entry.tiles:
                shape = ' class="tall"' if entry.height > entry.width else ' class="broad"'
        mark = figure.mark and f' <span class="mark {figure.mark.lower()}">{figure.mark}</span>'
        caption = f"<strong><bdi>{escape(heading)}</bdi></strong>{mark}{_list(facts)}"
        image = self._image(figure, heading, large=large) if figure.subject else ""
        return f"<figure{shape}>{image}<figcaption>{caption}</figcaption></figure>\n"

    def _image(self, figure: Figure, name: str, *, large: bool) -> str:
        if not (image := image_of(self._backend, figure, large=large)):
            return '<p class="gap">The picture could not be read when this file was made.</p>'
        picture = f'<img alt="{escape(name)}" src="{data_url(image.jpeg)}">'
        if image.position != figure.position:
            shown = image.position or "its first picture"
            gap = f"The file could not be read, so this shows {shown}."
            return f'<div class="image">{picture}</div><p class="gap">{gap}</p>'
        shapes = [_polygon(each, "ignored") for each in figure.ignored]
        if figure.outline:
            shapes += [_polygon(figure.outline, kind) for kind in ("edge", "outline")]
        if shapes:
            picture += f'<svg viewBox="0 0 1 1" preserveAspectRatio="none">{"".join(shapes)}</svg>'
        return f'<div class="image">{picture}</div>'


def _facts_of(entry: Entry, heading: str) -> list[tuple[str, object]]:
    known, stars = entry.metadata, entry.metadata.get("rating", 0)
    return [
        ("Title", entry.title if entry.title != heading else ""),
        ("Caption", known.get("caption")),
        ("File", f"{entry.collection} › {entry.path}"),
        ("Label", entry.label if entry.label != entry.path.rpartition("/")[0] else ""),
        ("Taken", (entry.taken or "").replace("T", " ") + (" UTC" if known.get("is_utc") else "")),
        ("Camera", entry.camera),
        ("Place", known.get("place")),
        ("Position", ", ".join(map(str, known.get("position", ())))),
        ("People", ", ".join(known.get("people", ()))),
        ("Keywords", ", ".join(known.get("keywords", ()))),
        ("Rating", "Rejected" if stars < 0 else "★" * stars),
        ("Length", Position(entry.duration) if entry.duration else None),
        ("Pages", entry.pages),
        *((name, value) for name, value in entry.fields.items() if name != "title"),
        ("Path", entry.full_path if entry.full_path != entry.path else ""),
    ]


def _list(facts: Sequence[tuple[str, object]]) -> str:
    """Return those of the facts that have a value, as a list of definitions."""
    lines = (
        f"<dt><bdi>{escape(name)}</bdi></dt><dd><bdi>{escape(str(value))}</bdi></dd>"
        for name, value in facts
        if value not in {None, ""}
    )
    return f"<dl>{''.join(lines)}</dl>"


def _polygon(corners: Outline, kind: str) -> str:
    points = " ".join(f"{x:.4f},{y:.4f}" for x, y in corners)
    return f'<polygon class="{kind}" points="{points}"/>'
