"""These functions give the text in a picture, and say where it has some words.

It is a PDF's own text, or else what a method has read. Visitors get only the latter, and only
from collections that allow it.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from lookalike.library import collections, items, lookup, transcripts, visibility
from lookalike.library.filtering.phrases import Wanted
from lookalike.library.lookup import Entry
from lookalike.methods.transcript import Outline, Transcript
from lookalike.pictures import Position


@dataclass(frozen=True)
class Passage:
    """A Passage is the text of one picture, frame or page, with the matches of some words."""

    text: str
    spans: list[tuple[int, int]]
    """Where each match starts and stops in the text."""
    highlights: list[Outline]
    """Where the matches lie on the picture. A PDF's own text has none."""
    transcript: Transcript

    def pieces(self) -> Iterator[tuple[str, str]]:
        """Yield the text in pairs: what comes before a match, and the match."""
        done = 0
        for start, stop in [*self.spans, (len(self.text), len(self.text))]:
            yield self.text[done:start], self.text[start:stop]
            done = stop


def texts(db: Connection, entry: Entry) -> list[str]:
    """Return a text for each page of a document, or for each frame that has new words."""
    read, own = transcripts.texts_of(_transcripts(db, entry)), _own_texts(db, entry)
    if entry.kind != "document" or not (read or own):
        return list(read.values())
    pages = (Position(page=number) for number in range(1, (entry.pages or 0) + 1))
    return [_combined(read.get(page, ""), own.get(page, "")) for page in pages]


def positions_with(db: Connection, entry: Entry, wanted: Wanted) -> list[Position]:
    """Return the frames or pages with all the words and phrases, or else with the most of them."""
    if entry.kind == "picture" or not wanted:
        return []
    read, own = transcripts.texts_of(_transcripts(db, entry)), _own_texts(db, entry)
    by_count = defaultdict[int, list[Position]](list)
    for position in filter(None, read.keys() | own.keys()):
        text = _combined(read.get(position, ""), own.get(position, ""))
        by_count[wanted.count_in(text, is_recognised=position in read)].append(position)
    by_count[0] = []
    return sorted(by_count[max(by_count)], key=lambda each: each.page or each.time or 0)


def passage(db: Connection, entry: Entry, position: Position | None, wanted: Wanted) -> Passage:
    """Return the text at a position; by default, that of the picture which stands for the file."""
    if position is None:
        position = items.by_ids(db, [id := items.id_of(entry.hash)])[id].position
    elif position.time is not None:
        position = items.shown_at(db, entry.hash, position).position
    transcript = _transcripts(db, entry).get(position, Transcript())
    text = _combined(transcript.text, _own_texts(db, entry).get(position, ""))
    spans = wanted.spans_in(text) if wanted else []
    highlights = [outline for span in spans for outline in transcript.outlines_of(*span)]
    return Passage(text, spans, highlights, transcript)


def _transcripts(db: Connection, entry: Entry) -> transcripts.Transcripts:
    if visibility.is_visitor(db) and not collections.by_id(db, entry.collection_id).public_text:
        return {}
    return transcripts.of_contents(db, entry.collection_id, [entry.hash]).get(entry.hash, {})


def _own_texts(db: Connection, entry: Entry) -> dict[Position | None, str]:
    if visibility.is_visitor(db) or entry.kind != "document":
        return {}
    return {Position(page=n): text for n, text in enumerate(lookup.page_texts(db, entry.hash), 1)}


def _combined(read: str, own: str) -> str:
    """Return what was read on a page, and after it any lines of its own text that aren't there."""
    if not read:
        return own
    return "\n".join([read, *(line for line in own.splitlines() if line not in read)])
