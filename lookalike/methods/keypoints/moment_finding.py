"""This module finds the very frame that a query was made from, between a video's indexed frames.

Indexed frames show which moments are promising, and only those are read from the files.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np

from lookalike.arrays import Array, Pixels
from lookalike.indexes import ContentSet, Ids
from lookalike.media.excerpts import Excerpt
from lookalike.methods.keypoints.alignment import Alignment, local_scales, mapped
from lookalike.methods.keypoints.finding import AT_ONCE, SUGGESTED, Finder
from lookalike.methods.keypoints.method import points_of
from lookalike.methods.keypoints.overlay import (
    Overlay,
    outline,
    rescaled,
    resized,
    resized_mask,
    shrunk,
)
from lookalike.methods.keypoints.probe import Probe
from lookalike.methods.keypoints.verification import (
    Likeness,
    Match,
    aligned_with,
    verify,
    whole_onto,
)

REACH = 2.2
"""The seconds that are read on each side of an indexed frame. The next one is no farther."""
_STEP = 0.5
"""The seconds between the frames whose points are found. The others are tracked from those."""
_PROMISING_INLIERS = 6
_MOST_EXCERPTS, _MOST_GUESSES = 4, 2
_SECONDS = 10
"""No further excerpt is begun after so long."""
_TRACKED_SIDE = 200
_LEAST_FIT, _CLEARLY_BETTER = 0.2, 0.002
_SETTLED = 0.9
"""The quality of a match that no other moment of its video is likely to beat."""


class Moment(NamedTuple):
    video: str
    time: float


@dataclass
class Moments:
    """Moments are the matches with exact frames, by the indexed frames that led to them."""

    matches: dict[int, Match] = field(default_factory=dict)
    has_unchecked: bool = False
    """Whether a promising moment wasn't read, for want of its file or of time."""


@dataclass(frozen=True)
class MomentFinder:
    """A MomentFinder compares a query with all the frames around the best indexed ones."""

    finder: Finder
    moments: Callable[[Ids], Mapping[int, Moment]]
    """Says where those of the items lie that are frames of videos."""
    excerpt: Callable[[str, float, float], Excerpt | None]
    """A video's frames between two times, unless they can't be read."""

    def matches(
        self, probe: Probe, within: ContentSet | None, suggested: Ids, known: Mapping[int, Match]
    ) -> Moments:
        """Look around the `known` matches, and around the index's and the `suggested` frames."""
        found, seen, settled = Moments(), list[Moment](), set[str]()
        deadline = time.monotonic() + _SECONDS
        for item, moment in self._promising(probe, within, suggested, known, found):
            video, at = moment
            if video in settled or any(v == video and abs(t - at) < REACH / 2 for v, t in seen):
                continue
            if len(seen) >= _MOST_EXCERPTS or time.monotonic() > deadline:
                found.has_unchecked = True
                break
            seen.append(moment)
            if (frames := self.excerpt(video, max(at - REACH, 0), at + REACH)) is None:
                found.has_unchecked = True
            elif match := best_match(probe, frames, at):
                found.matches[item] = match
                if match.likeness == Likeness.PICTURE and match.quality >= _SETTLED:
                    settled.add(video)
        return found

    def _promising(
        self,
        probe: Probe,
        within: ContentSet | None,
        suggested: Ids,
        known: Mapping[int, Match],
        found: Moments,
    ) -> Iterator[tuple[int, Moment]]:
        """Yield the matched frames, the aligned ones, and then, if nothing is `found`, guesses."""
        voted, suggested = self.finder.voted(probe, within)[:AT_ONCE], suggested[:SUGGESTED]
        matched = sorted(known, key=lambda item: -known[item].score)
        moments = self.moments(np.r_[np.array(matched, np.int64), voted, suggested])
        aligned = self.finder.alignments(probe, np.fromiter(moments, np.int64))
        inliers = {item: len(each or ()) for item, each in sorted(aligned.items())}
        by_inliers = sorted(inliers, key=lambda item: -inliers[item])
        for item in (
            *matched,
            *(each for each in by_inliers if inliers[each] >= _PROMISING_INLIERS),
        ):
            if item in moments:
                yield item, moments[item]
        guesses = dict.fromkeys(np.r_[suggested[:1], voted[:_MOST_GUESSES]].tolist())
        for item in [each for each in guesses if each in moments][:_MOST_GUESSES]:
            every = (*known.values(), *found.matches.values())
            if not any(each.likeness == Likeness.PICTURE for each in every):
                yield item, moments[item]


class _Fit(NamedTuple):
    value: float
    """The correlation of detail, lessened if the frame shows only a part of the query."""
    time: float
    matrix: Array


def best_match(probe: Probe, frames: Excerpt, indexed: float) -> Match | None:
    """Return the match with the frame that fits best. In a tie, that is the `indexed` one."""
    times = np.fromiter(frames, float)
    wanted = indexed + np.arange(-(REACH // _STEP), REACH // _STEP + 1) * _STEP
    usual, *others = (float(times[np.abs(times - at).argmin()]) for at in (indexed, *wanted))
    aligned = {at: _aligned(probe, frames[at]) for at in dict.fromkeys([usual, *others])}
    fits = [
        _fit(probe, frames, at, matrix)
        for at, each in aligned.items()
        for matrix in (each.matrix if each else None, whole_onto(probe.grey, frames[at]))
        if matrix is not None
    ]
    if not fits or (start := max(fits, key=_value)).value < _LEAST_FIT:
        return None
    near = times[np.abs(times - start.time) < _STEP]
    for onwards in (near[near > start.time], near[near < start.time][::-1]):
        last = start
        for at in onwards.tolist():
            fits.append(last := _fit(probe, frames, at, last.matrix))
    best = max(fits, key=lambda fit: fit.value + _CLEARLY_BETTER * (fit.time == usual))
    pixels = frames[best.time]
    points = aligned[best.time] if best.time in aligned else _aligned(probe, pixels)
    # Only the points that bear the tracked mapping out count for it.
    pairs = points.pairs if points else np.empty((0, 2, 2), np.float32)
    if len(pairs):
        pairs = pairs[np.linalg.norm(mapped(best.matrix, pairs[:, 0]) - pairs[:, 1], axis=1) < 5]
    match = verify(probe, pixels, Alignment(best.matrix, pairs))
    return match and replace(match, time=best.time)


def _value(fit: _Fit) -> float:
    return fit.value


def _aligned(probe: Probe, frame: Pixels) -> Alignment | None:
    return aligned_with(probe, points_of(frame).rows)


def _fit(probe: Probe, frames: Excerpt, at: float, rough: Array) -> _Fit:
    """Track a mapping into a frame, and measure how well it fits. Both are done on small copies."""
    large = probe.grey, frames[at]
    if len(shared := outline(*large, rough)) < 3:
        return _Fit(0, at, rough)
    scale = min(_TRACKED_SIDE / max(np.ptp(shared, axis=0).max(), 1), 1)
    in_query = mapped(np.linalg.inv(rough), shared)
    own = min(scale * float(local_scales(rough, in_query.mean(axis=0)).prod()) ** 0.5, 1)
    small = resized(probe.grey, own), shrunk(frames[at], scale)
    visible = None if probe.visible is None else resized_mask(probe.visible, own)
    matrix = rescaled(rough, large, small)
    if overlay := Overlay.of(*small, matrix, visible):
        overlay = Overlay.of(*small, matrix := overlay.tracked(matrix), visible)
    if not overlay:
        return _Fit(0, at, rough)
    in_query = mapped(np.linalg.inv(matrix), outline(*small, matrix))
    covered = cv2.contourArea(in_query.astype(np.float32)) / small[0].size
    return _Fit(overlay.correlation * covered**0.5, at, rescaled(matrix, small, large))
