"""These functions compare two videos, frame by frame.

Every frame of each must agree with one that the other shows at that moment.
"""

import heapq
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from lookalike.arrays import Array, Pixels
from lookalike.duplicates.measuring import LUMA
from lookalike.duplicates.sequences import sounds
from lookalike.duplicates.sequences.progress import MismatchError, Progress
from lookalike.media.decoders import Decoder
from lookalike.media.decoders.base import fit
from lookalike.media.decoding import bitmap_of
from lookalike.media.sequences.base import TimedFrame, VideoReader

Video = tuple[Decoder, VideoReader]
_COARSE_SIDE, _FINE_SIDE = 128, 960
_COARSE_LEVELS, _FINE_LEVELS, _LEVELS_PER_NOISE = 16, 32, 8
"""A spot may differ by one of the first two, and by the third for each level of noise."""
_NOISE, _NOISE_IF_CRUSHED = 7, 15
_USUAL_BLOCK = 44
"""The noise is that of the block with this rank, among 64, so that no local change adds to it."""
_SHADE_LEVELS, _RETOUCHED_LEVELS = 2, 5
_SLACK, _MAX_SLACK = 0.05, 0.3
"""Seconds by which two files may time a frame differently."""
_FASTER = 1.1
_MAX_WAITING = 256
"""So many frames at one moment mean that a file's times are broken."""
_SAME_MOTION, _MOTIONLESS = 0.6, 0.02
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def _to_ycbcr(red: float, blue: float) -> Array:
    luma = np.array([red, 1 - red - blue, blue])
    return np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])


_BT_601, _BT_709 = _to_ycbcr(0.299, 0.114), _to_ycbcr(0.2126, 0.0722)
_REREADINGS = np.linalg.solve(_BT_601, _BT_709), np.linalg.solve(_BT_709, _BT_601)
"""These turn RGB that was decoded with one of the two matrices into what the other would give."""


@dataclass(eq=False)
class _Shown:
    """This is a frame of one of the two videos."""

    time: float
    """In seconds from its video's first frame."""
    video: int
    frame: TimedFrame
    decoder: Decoder
    is_matched: bool = False
    _pixels: dict[tuple[int, int], Pixels] = field(default_factory=dict)

    def pixels(self, size: tuple[int, int]) -> Pixels:
        """Return it at a size, and a little blurred, since each scaler is as sharp as it likes."""
        if size not in self._pixels:
            rgb = bitmap_of(self.frame.frame, self.decoder, side=max(size)).rgb
            scaled = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
            self._pixels[size] = np.asarray(cv2.GaussianBlur(scaled, (3, 3), 0))
        return self._pixels[size]


class Comparison:
    """A Comparison goes through two videos of one length and shape."""

    def __init__(
        self, videos: tuple[Video, Video], size: tuple[int, int], *, is_crushed: bool
    ) -> None:
        """`size` is the smaller one's. `is_crushed` says that one has a fraction of the bytes."""
        self._videos, self._readers = videos, [reader for _, reader in videos]
        self._coarse, self._fine = fit(size, _COARSE_SIDE), fit(size, _FINE_SIDE)
        self._max_noise = _NOISE_IF_CRUSHED if is_crushed else _NOISE
        self._origins = [each.at(0).time for each in self._readers]
        self._rates = [each.frame_rate or math.inf for each in self._readers]
        self._is_animation = math.inf in self._rates
        self._slack = float(np.clip(1.05 / min(self._rates), _SLACK, _MAX_SLACK))
        # A copy that is scaled from HD to SD often keeps its coding, and neither file states it.
        is_guessed = any(each.guesses_matrix for each in self._readers)
        self._rereadings = [np.eye(3), *(_REREADINGS if is_guessed else ())]
        self._anchors: tuple[float, list[Array]] = -math.inf, []

    def compare_next(self, progress: Progress) -> None:
        """Compare the next stretch, and raise `MismatchError` if the videos differ in it."""
        start, seconds = progress.reached, min(each.seconds_at_once for each in self._readers) / 4
        has_frames = self._compare_frames(start, start + seconds, progress)
        has_sound = sounds.compare(self._readers[0], self._readers[1], start, seconds)
        progress.reached, progress.is_finished = start + seconds, not (has_frames or has_sound)
        is_damaged = any(each.damage for each in self._readers)
        if is_damaged or (progress.is_finished and not _has_same_motion(progress)):
            raise MismatchError

    def _compare_frames(self, start: float, stop: float, progress: Progress) -> bool:
        """Return whether there are frames after the stretch."""
        looked_closely, matched_at = [-math.inf] * 2, [start] * 2
        for shown, partners in self._with_partners(start):
            if shown.time >= stop:
                return True
            at = shown.video
            is_fine = self._is_animation or shown.time >= looked_closely[at] + 1
            if (shown.is_matched and not is_fine) or any(
                self._match(shown, each, progress, is_fine=is_fine) for each in partners
            ):
                matched_at[at] = shown.time
                looked_closely[at] = shown.time if is_fine else looked_closely[at]
                continue
            # A video with more frames a second has some between the other's, and is never spare.
            is_faster = self._rates[at] > _FASTER * self._rates[1 - at]
            if not (is_faster and shown.time <= matched_at[at] + 2 * self._slack):
                raise MismatchError
        return False

    def _with_partners(self, start: float) -> Iterator[tuple[_Shown, list[_Shown]]]:
        """Yield both videos' frames from a time on, each with the other's, the nearest first."""
        recent, waiting = (deque[_Shown](), deque[_Shown]()), deque[_Shown]()

        def partnered(shown: _Shown) -> tuple[_Shown, list[_Shown]]:
            return shown, sorted(recent[1 - shown.video], key=lambda e: abs(e.time - shown.time))

        def forget_before(time: float) -> None:
            for frames in recent:
                while len(frames) > 1 and frames[1].time <= time - self._slack:
                    frames.popleft()

        for new in heapq.merge(*(self._frames(at, start) for at in (0, 1)), key=lambda e: e.time):
            while waiting and waiting[0].time + self._slack < new.time:
                forget_before(waiting[0].time)
                yield partnered(waiting.popleft())
            recent[new.video].append(new)
            if new.time >= start:
                waiting.append(new)
            forget_before(waiting[0].time if waiting else new.time)
            if len(waiting) > _MAX_WAITING:
                raise MismatchError
        yield from map(partnered, waiting)

    def _frames(self, at: int, start: float) -> Iterator[_Shown]:
        (decoder, reader), origin = self._videos[at], self._origins[at]
        for frame in reader.frames_around(max(origin + start - self._slack, 0) if start else 0):
            yield _Shown(frame.time - origin, at, frame, decoder)

    def _match(self, one: _Shown, other: _Shown, progress: Progress, *, is_fine: bool) -> bool:
        pair = (other, one) if one.video else (one, other)

        def pixels(size: tuple[int, int], rereading: Array) -> tuple[Pixels, Pixels]:
            return pair[0].pixels(size), np.asarray(cv2.transform(pair[1].pixels(size), rereading))

        best = min(self._rereadings, key=lambda e: cv2.absdiff(*pixels(self._coarse, e)).sum())
        ones, others = pixels(self._coarse, best)
        if not self._agree(ones, others, _COARSE_LEVELS):
            return False
        if is_fine and not self._agree(*pixels(self._fine, best), _FINE_LEVELS):
            return False
        if not (one.is_matched or other.is_matched):
            self._note_motion(one.time, [ones, others], progress)
        shift = np.abs(np.subtract(cv2.mean(ones), cv2.mean(others))).max()
        progress.is_retouched |= bool(shift > _RETOUCHED_LEVELS)
        one.is_matched = other.is_matched = True
        return True

    def _agree(self, ones: Pixels, others: Pixels, levels: int) -> bool:
        """Return whether no spot differs by much more than compression has changed the rest."""
        noise = np.sort(_blocks(cv2.absdiff(ones, others)).mean(axis=2), axis=None)[_USUAL_BLOCK]
        # Compression keeps the mean shade of a block, and a shadow doesn't.
        shades = (_blocks(ones) - _blocks(others)) @ LUMA
        if np.abs(shades - shades.mean()).max() > _SHADE_LEVELS + noise * (
            2 if noise > _NOISE else 1
        ):
            return False
        excess = max(
            cv2.subtract(each, cv2.dilate(rest, _CROSS)).max()
            for pair in ((ones, others), (~ones, ~others))
            for each, rest in (pair, pair[::-1])
        )
        return bool(noise <= self._max_noise and excess <= levels + _LEVELS_PER_NOISE * noise)

    def _note_motion(self, time: float, pair: list[Pixels], progress: Progress) -> None:
        """Add up how both have changed since a pair of frames from the last few seconds."""
        greys = [cv2.pyrDown(each.astype(np.float32)).mean(axis=2).ravel() for each in pair]
        since, anchors = self._anchors
        if anchors:
            ones, others = np.subtract(greys, anchors)
            sums = np.array([ones @ ones, others @ others, ones @ others]) / ones.size
            progress.motion = (progress.motion + sums).tolist()
            progress.frames += 1
        if time >= since + 2:
            self._anchors = time, greys


def _blocks(pixels: Array) -> Array:
    return np.asarray(cv2.resize(pixels.astype(np.float32), (8, 8), interpolation=cv2.INTER_AREA))


def _has_same_motion(progress: Progress) -> bool:
    """Return whether both change alike. Two clips of an empty scene differ only in their noise."""
    ones, others, both = progress.motion
    is_motionless = max(ones, others) <= _MOTIONLESS * progress.frames
    return is_motionless or both > _SAME_MOTION * math.sqrt(ones * others)
