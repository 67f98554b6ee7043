"""These functions go through a sequence a stretch at a time, and pick what is worth indexing."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from lookalike.errors import LookalikeError
from lookalike.media import sequences
from lookalike.media.decoders import Decoder
from lookalike.media.decoding import WORKING_SIDE, bitmap_of, reading
from lookalike.media.figures import PAGE_SIDE, figures_on
from lookalike.media.key_frames import Chooser
from lookalike.media.previews import thumbnail
from lookalike.media.sequences.base import MAX_HOURS, DocumentReader, Facts, VideoReader
from lookalike.pictures import WHOLE, Bitmap, Box, Position, Selection

MAX_FRAMES = 30_000
PAGE_BREAK = "\f"
_PAGES_AT_ONCE = 20
_MAX_PAGE_TEXT = 20_000
_SECONDS_SHORT = 1.5
"""An undamaged video's last frame may begin this long before its stated end."""


class Sample(NamedTuple):
    position: Position
    box: Box | None
    """Where a figure lies on its page."""
    thumbnail: bytes


@dataclass
class Stretch:
    """A Stretch is what one step has read of a sequence."""

    facts: Facts
    poster: Position
    samples: list[Sample] = field(default_factory=list)
    """The poster is not among them."""
    text: str = ""
    """That of its pages, each followed by PAGE_BREAK."""
    resume: dict[str, Any] | None = None
    """What the next step needs. None at the end."""
    duration: float | None = None
    """How long a video turned out to be, if it doesn't say or is cut off."""
    damage: str | None = None


def next_stretch(file: Path | bytes, state: dict[str, Any]) -> Stretch | None:
    """Read on from a stretch's `resume`, or from the start. A single picture gives None."""
    with reading(), sequences.opened(file) as (decoder, reader):
        if reader is None:
            return None
        poster = Position(**state["poster"]) if state else reader.poster
        stretch = Stretch(reader.facts, poster)
        if isinstance(reader, VideoReader):
            _add_frames(stretch, reader, decoder, state)
        elif isinstance(reader, DocumentReader):
            _add_pages(stretch, reader, decoder, state.get("page", 1))
        stretch.damage = stretch.damage or reader.damage
        if stretch.resume:
            stretch.resume["poster"] = vars(poster)
        return stretch


def _add_frames(
    stretch: Stretch, video: VideoReader, decoder: Decoder, state: dict[str, Any]
) -> None:
    chooser, count = Chooser.from_json(state.get("chooser", {})), state.get("count", 0)
    start = last = max(chooser.seen_at, 0)
    longest_gap = 0.0
    for frame in video.frames_around(start, every=False):
        longest_gap, last = max(longest_gap, frame.time - last), max(last, frame.time)
        if not chooser.wants_to_see(frame.time):
            continue
        if count >= MAX_FRAMES or frame.time > MAX_HOURS * 3600:
            limits = f"{MAX_FRAMES:,} frames or {MAX_HOURS} hours"
            stretch.damage = f"It is indexed up to {Position(last)}, at the limit of {limits}."
            return
        position = Position(frame.time)
        if chooser.chooses(frame.time, frame.sketch()) and position != stretch.poster:
            count += 1
            picture = bitmap_of(frame.frame, decoder)
            stretch.samples.append(Sample(position, None, thumbnail(picture)))
        if frame.time >= start + video.seconds_at_once:
            stretch.resume = {"chooser": chooser.to_json(), "count": count}
            return
    if not (stated := video.facts.duration):
        stretch.duration = round(last + min(longest_gap, 1), 3)
    elif max(last + longest_gap, video.reached) + _SECONDS_SHORT < stated:
        stretch.duration = last
        stretch.damage = f"It is cut off at {Position(last)} of {Position(stated)}."


def _add_pages(stretch: Stretch, document: DocumentReader, decoder: Decoder, first: int) -> None:
    stop = min(first + _PAGES_AT_ONCE, (document.facts.pages or 0) + 1)
    for number in range(first, stop):
        text = ""
        try:
            with reading():
                stretch.samples += _samples_of(Position(page=number), document, decoder)
                text = document.text(number)
        except LookalikeError:
            stretch.damage = stretch.damage or f"Page {number} can't be read."
        lines = (" ".join(line.split()) for line in text.replace("\0", "").splitlines())
        stretch.text += "\n".join(lines)[:_MAX_PAGE_TEXT] + PAGE_BREAK
    if stop <= (document.facts.pages or 0):
        stretch.resume = {"page": stop}


def _samples_of(page: Position, document: DocumentReader, decoder: Decoder) -> list[Sample]:
    def drawn(selection: Selection = WHOLE, side: int = WORKING_SIDE) -> Bitmap:
        return bitmap_of(lambda request: document.frame(page, request), decoder, selection, side)

    whole = [] if page == document.poster else [None]
    boxes = [*whole, *figures_on(drawn(side=PAGE_SIDE).rgb)]
    return [Sample(page, box, thumbnail(drawn(Selection(box)))) for box in boxes]
