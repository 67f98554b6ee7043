"""This module lists what a video file holds besides its frames."""

import re
from collections.abc import Iterator

from av.container import InputContainer
from av.video.stream import VideoStream

from lookalike.media.authored_tags import CAMERA, DATE
from lookalike.media.metadata import dates
from lookalike.media.sequences.base import Inventory, Part, Sound

START_BYTES = 2**20
_TECHNICAL = re.compile(
    r"major_brand|minor_version|compatible_brands|handler_name|vendor_id|encoder|software"
    r"|language|duration|bps|number_of_|_statistics_"
)
_KINDS = {
    "a position": r"location",
    DATE: r"creation_?(time|date)|^date",
    CAMERA: r"(make|model|manufacturer)$",
    "a title": r"title",
    "a caption": r"description|comment",
    "other tags": r"",
}
_TRACKS = {
    "video": "further pictures",
    "audio": "further sound tracks",
    "subtitle": "subtitles",
    "attachment": "attachments",
}
_MARKERS = {b"GA94\x03": "closed captions", b"MDPM": "a camcorder's notes"}
"""These lie among the frames' own data."""
_HDR_TRANSFERS = {16, 18}


def inventory_of(container: InputContainer, shown: VideoStream, start: bytes) -> Inventory:
    """List a container's parts. `start` has the file's first bytes."""
    samples = shown.format.components if shown.format else ()
    return Inventory(
        [*_tags(container), *_tracks(container, shown), *_in_frames(shown, start)],
        codec=shown.codec_context.codec.canonical_name,
        bits=max((each.bits for each in samples), default=8),
    )


def sound_of(container: InputContainer) -> Sound | None:
    """Describe the first sound track. One that can't be decoded has no channels."""
    if not container.streams.audio:
        return None
    if not (codec := container.streams.audio[0].codec_context):
        return Sound(0, 0, 0)
    return Sound(codec.channels, codec.sample_rate, codec.bit_rate or 0)


def _tags(container: InputContainer) -> Iterator[Part]:
    for tags in (container.metadata, *(each.metadata for each in container.streams)):
        for key, text in tags.items():
            if text and not _TECHNICAL.match(name := key.lower()):
                kind = next(kind for kind, pattern in _KINDS.items() if re.search(pattern, name))
                if not (kind == DATE and dates.is_unset(text)):
                    yield kind, text  # Each container has its own names.
    for chapter in container.chapters():
        seconds = float(chapter["start"] * (chapter["time_base"] or 0))
        yield "chapters", f"{seconds:.1f} {sorted(chapter['metadata'].values())}"


def _tracks(container: InputContainer, shown: VideoStream) -> Iterator[Part]:
    compared = {each.index for each in (shown, *container.streams.audio[:1])}
    if container.streams.audio:
        yield "sound", ""
    for stream in container.streams:
        if stream.index not in compared:
            yield _TRACKS.get(stream.type, "a track of data"), None


def _in_frames(shown: VideoStream, start: bytes) -> Iterator[Part]:
    if shown.codec_context.color_trc in _HDR_TRANSFERS:
        yield "HDR", ""
    if shown.codec_context.name == "dvvideo":
        yield _MARKERS[b"MDPM"], None
    yield from ((kind, None) for marker, kind in _MARKERS.items() if marker in start)
