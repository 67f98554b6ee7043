"""This module reads videos with FFmpeg, which gets one open file and may open nothing else."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from typing import IO, Any

import av
import av.filter
import numpy as np
from av.stream import Disposition
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter
from PIL import Image

from lookalike.arrays import Floats, Pixels
from lookalike.errors import UnreadablePictureError
from lookalike.media.cicp import Cicp
from lookalike.media.decoders import (
    HEADER_BYTES,
    NOT_A_PICTURE,
    VIDEO_FORMATS,
    Frame,
    Request,
)
from lookalike.media.decoders.base import MAX_PIXELS, fit, unsupported
from lookalike.media.metadata.containers import read_video_tags
from lookalike.media.sequences.base import (
    SKETCH_SIZE,
    Facts,
    Inventory,
    Kind,
    TimedFrame,
    VideoReader,
)
from lookalike.media.sequences.sound import read_sound
from lookalike.media.sequences.video_inventory import START_BYTES, inventory_of, sound_of

_ORIENTATIONS = {90: 8, 180: 3, 270: 6}
"""EXIF's numbers, by the angle that a frame must be turned anticlockwise."""
_SECONDS_BACK = (0, 2, 10, 60)
"""Transport streams have no index, so a seek may land after its goal."""
_PIXELS_AT_ONCE = 1920 * 1080 * 30 * 30
_SKIPPABLE_RATE = 20
"""At this many frames a second, nothing is lost with those that no other frame refers to."""
_UNSPECIFIED, _HD_LINES = 2, 720


def reader_of(file: IO[bytes]) -> VideoReader:
    return _Video(file)


class _Video(VideoReader):
    def __init__(self, file: IO[bytes]) -> None:
        header = file.read(HEADER_BYTES)
        self._file, self._sketcher, self._scaler = file, VideoReformatter(), VideoReformatter()
        self._format, self.media_type = next(
            each for each, start in VIDEO_FORMATS.items() if re.match(start, header, re.DOTALL)
        )
        self._open()
        container, stream = self._container, self._stream
        seconds = (container.duration or 0) / av.time_base
        if stream.duration and stream.time_base:  # The sound may go on for longer.
            seconds = float(stream.duration * stream.time_base)
        self._start = (container.start_time or 0) / av.time_base
        self._rate = float(stream.average_rate or stream.guessed_rate or 25)
        self.frame_rate, self.sound = self._rate, sound_of(container)
        self.guesses_matrix = stream.codec_context.colorspace == _UNSPECIFIED
        pixel_rate = max(stream.width * stream.height * self._rate, 1)
        self.seconds_at_once = float(np.clip(_PIXELS_AT_ONCE / pixel_rate, 5, 120))
        self.facts = Facts(
            Kind.VIDEO,
            duration=round(seconds, 3) or None,
            has_sound=bool(container.streams.audio),
            stated=read_video_tags(stream.metadata | container.metadata),
        )

    def _open(self) -> None:
        self._file.seek(0)
        try:
            self._container = av.open(
                self._file,
                "r",
                format=self._format,
                container_options={
                    "protocol_whitelist": "none",
                    "format_whitelist": self._format,
                    "export_xmp": "1",
                },
                metadata_errors="replace",
            )
        except av.FFmpegError as error:
            raise UnreadablePictureError(
                "The video is damaged, or was cut off before its index was written."
            ) from error
        videos = self._container.streams.video
        if not (moving := [s for s in videos if not s.disposition & Disposition.attached_pic]):
            raise UnreadablePictureError(NOT_A_PICTURE)
        if not (known := [each for each in moving if each.codec_context]):
            raise unsupported("videos that are encrypted, or in this codec")
        self._stream = max(known, key=lambda each: each.width * each.height)
        self._stream.codec_context.thread_count = 1
        self._stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        self._is_at_start = True

    def close(self) -> None:
        self._container.close()

    def inventory(self) -> Inventory:
        position = self._file.tell()
        self._file.seek(0)
        start = self._file.read(START_BYTES)
        self._file.seek(position)
        return inventory_of(self._container, self._stream, start)

    def samples(self, start: float, seconds: float, rate: int, *, mixed: bool) -> Floats:
        self._rewind()
        return read_sound(self._container, start, seconds, rate, mixed=mixed)

    def frames_around(self, time: float, *, every: bool = True) -> Iterator[TimedFrame]:
        skipped = "DEFAULT" if every or self._rate < _SKIPPABLE_RATE else "NONREF"
        for back in (each for each in _SECONDS_BACK if each < time):
            try:
                self._is_at_start = False
                self._container.seek(round((self._start + time - back) * av.time_base))
            except av.FFmpegError:
                break
            frames = self._frames(skipped, after_seek=True)
            if (first := next(frames, None)) and first.time <= time:
                return chain([first], frames)
        self._rewind()
        return self._frames(skipped, after_seek=False)

    def _rewind(self) -> None:
        """Get ready to read from the very start, which a seek doesn't always reach."""
        if not self._is_at_start:
            self.close()
            self._open()
        self._is_at_start = False

    def _frames(self, skipped: Any, *, after_seek: bool) -> Iterator[TimedFrame]:
        """Yield the frames in order. A seek may land among frames that lack their references."""
        self._stream.codec_context.skip_frame = skipped
        previous, has_begun = -1 / self._rate, not after_seek
        for packet in self._packets():
            if not (has_begun := has_begun or packet.is_keyframe):
                continue
            try:
                frames = self._stream.codec_context.decode(packet)
            except av.FFmpegError:
                self.damage = "Some of its frames are damaged."
                continue
            for frame in frames:
                stamp = frame.pts if frame.pts is not None else frame.dts
                time = previous + 1 / self._rate
                if stamp is not None and self._stream.time_base:
                    time = float(stamp * self._stream.time_base) - self._start
                previous = time
                yield _Frame(self, frame, round(max(time, 0), 3))

    def _packets(self) -> Iterator[Any]:
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self.reached = max(self.reached, end - self._start)
                if packet.stream is self._stream:
                    yield packet
        except av.FFmpegError:
            self.damage = "It is damaged, and can't be read to its end."

    def sketch(self, frame: av.VideoFrame) -> Pixels:
        small = self._sketcher.reformat(
            frame, *SKETCH_SIZE, "gray", interpolation=Interpolation.AREA, threads=1
        )
        return np.asarray(small.to_ndarray())

    def picture(self, frame: av.VideoFrame, request: Request) -> Frame:
        """Return a frame in RGB with square pixels, without the combs of interlacing."""
        stretch = self._stream.sample_aspect_ratio or Fraction(1)
        size = max(round(frame.width * stretch), 1), frame.height
        request.admit(size, scaled := fit(size, request.side))
        is_unstated_hd = frame.colorspace == _UNSPECIFIED and frame.height >= _HD_LINES
        rgb = self._scaler.reformat(
            _one_field(frame) if frame.interlaced_frame else frame,
            *scaled,
            "rgb24",
            src_colorspace=Colorspace.ITU709 if is_unstated_hd else None,
            interpolation=Interpolation.AREA,
            threads=1,
        )
        orientation = _ORIENTATIONS.get(frame.rotation % 360, 1)
        colour = Cicp(int(frame.color_primaries), int(frame.color_trc))
        return Frame(Image.fromarray(rgb.to_ndarray()), size, self.media_type, orientation, colour)


@dataclass(frozen=True)
class _Frame:
    video: _Video
    decoded: av.VideoFrame
    time: float

    def sketch(self) -> Pixels:
        return self.video.sketch(self.decoded)

    def frame(self, request: Request) -> Frame:
        return self.video.picture(self.decoded, request)


def _one_field(frame: av.VideoFrame) -> Any:
    graph = av.filter.Graph()
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
    )
    graph.link_nodes(source, graph.add("field"), graph.add("buffersink")).configure()
    graph.push(frame)
    return graph.pull()
