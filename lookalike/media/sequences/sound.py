"""This module decodes a stretch of a video's first sound track."""

from collections.abc import Iterator
from itertools import chain

import av
import numpy as np
from av.container import InputContainer

from lookalike.arrays import Floats

_RUN_UP = 3
"""Seconds by which a seek aims early, since it may land late and a decoder needs to settle."""


def read_sound(
    container: InputContainer, start: float, seconds: float, rate: int, *, mixed: bool
) -> Floats:
    """Return a row of samples for each channel, from a container that has just been opened.

    The rows begin with silence if the sound starts later, and stop short where it ends.
    """
    stream, origin = container.streams.audio[0], (container.start_time or 0) / av.time_base
    if start > _RUN_UP:
        container.seek(round((origin + start - _RUN_UP) * av.time_base))
    samples = np.zeros((1 if mixed else stream.channels, round(seconds * rate)), np.float32)
    frames, end = container.decode(stream), 0
    if (first := next(frames, None)) is not None:
        at = round(((first.time or 0) - origin - start) * rate)
        for block in _resampled(chain([first], frames), rate, mixed=mixed):
            if at >= samples.shape[1]:
                return samples
            part = block[:, max(-at, 0) : samples.shape[1] - at]
            samples[:, max(at, 0) :][:, : part.shape[1]] = part
            end = at = at + block.shape[1]
    return samples[:, : max(end, 0)]


def _resampled(frames: Iterator[av.AudioFrame], rate: int, *, mixed: bool) -> Iterator[Floats]:
    resampler = av.AudioResampler("fltp", "mono" if mixed else None, rate)
    for frame in chain(frames, [None]):
        yield from (np.asarray(each.to_ndarray(), np.float32) for each in resampler.resample(frame))
