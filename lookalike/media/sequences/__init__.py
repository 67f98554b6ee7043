"""A sequence is a file of many pictures: a video, an animation or a document. This opens them."""

import io
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from lookalike.media.decoders import HEADER_BYTES, Decoder, check_header, decoder_for
from lookalike.media.sequences.base import Facts, Kind, Reader
from lookalike.media.sequences.files import ReadError, open_checked
from lookalike.pictures import Position

__all__ = ["Facts", "FrameRef", "Kind", "ReadError", "Reader", "facts_of", "opened"]

_MODULES = {"video": "video", "pdf": "pdf", "tiff": "tiff"}
_MODULES |= dict.fromkeys(["gif", "png", "webp", "heif"], "animation")


@dataclass(frozen=True)
class FrameRef:
    """A FrameRef names one frame or page of a file. It can be decoded in place of bytes."""

    file: Path | bytes
    position: Position | None = None
    """None for the one that stands for the whole file."""


@contextmanager
def opened(file: Path | bytes) -> Iterator[tuple[Decoder, Reader | None]]:
    """Yield a file's decoder, and its reader. A single picture has no reader."""
    with open_checked(file) if isinstance(file, Path) else io.BytesIO(file) as stream:
        if not (decoder := check_header(stream.read(HEADER_BYTES))).streams:
            stream.seek(0)
            decoder = decoder_for(file if isinstance(file, bytes) else stream.read())
        stream.seek(0)
        name = _MODULES.get(decoder.name)
        if reader := name and import_module(f"{__name__}.{name}").reader_of(stream):
            with closing(reader):
                yield decoder, reader
        else:
            yield decoder, None


def facts_of(file: Path | bytes) -> Facts | None:
    """Return what a file's header says of it, or None if it is a single picture."""
    with opened(file) as (_, reader):
        return reader.facts if reader else None
