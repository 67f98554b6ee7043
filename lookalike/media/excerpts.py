"""This module decodes all the frames of a few seconds of video, to compare a query with them."""

import time
from pathlib import Path

import cv2
import numpy as np

from lookalike.arrays import Pixels
from lookalike.errors import InvalidInputError, TooLargeError, UnreadablePictureError
from lookalike.media import sequences
from lookalike.media.decoders import MAX_PIXELS
from lookalike.media.decoding import bitmap_of, reading
from lookalike.media.sequences.base import VideoReader

Excerpt = dict[float, Pixels]
"""Frames in grey at the working size, by their times, in order."""

_CPU_SECONDS = 8
_LEAST_GAP = 1 / 65
_SAME_LEVELS = 3


def excerpt(file: Path | bytes, start: float, stop: float, pixels: int = MAX_PIXELS) -> Excerpt:
    """Return the frames between two times, leaving out any that repeats the one before it.

    Raises TooLargeError if that takes too long, as it may when key frames lie minutes apart.
    """
    frames, last, deadline = Excerpt(), -1.0, time.thread_time() + _CPU_SECONDS
    with reading(), sequences.opened(file) as (decoder, reader):
        if not isinstance(reader, VideoReader):
            raise InvalidInputError("That is no video.")
        for frame in reader.frames_around(start):
            if frame.time > stop:
                break
            if time.thread_time() > deadline:
                raise TooLargeError("That part of the video takes too long to decode.")
            if frame.time >= max(start, last + _LEAST_GAP):
                rgb = bitmap_of(frame.frame, decoder, pixels=pixels).rgb
                grey = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)
                if not (frames and _is_repeated(grey, frames[last])):
                    frames[last := frame.time] = grey
    if not frames:
        raise UnreadablePictureError("That part of the video is damaged.")
    return frames


def _is_repeated(frame: Pixels, before: Pixels) -> bool:
    return frame.shape == before.shape and cv2.absdiff(frame, before).max() <= _SAME_LEVELS
