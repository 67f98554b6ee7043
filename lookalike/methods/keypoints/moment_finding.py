"""This module finds the very frame that a query was made from, between a video's indexed frames.

Indexed frames show which moments are promising, and only those are read from the files.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from lookalike.arrays import Array
from lookalike.indexes import ContentSet, Ids
from lookalike.media.excerpts import Excerpt
from lookalike.methods.keypoints.alignment import Alignment, local_scales, mapped
from lookalike.methods.keypoints.finding import SUGGESTED, Finder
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
_STEP, _CHANGED, _MOST_DESCRIBED = 0.5, 0.85, 24
"""Points are found every so many seconds, and sooner if frames correlate less than this."""
_SKETCH_SIDE = 64
_PROMISING_INLIERS = 6
_MOST_EXCERPTS, _MOST_GUESSES = 4, 2
_LEAST_SECONDS = 0.3
"""Less than this, beside an excerpt that was read, has been seen well enough."""
_SECONDS = 20
"""A finder begins no further excerpt after so long."""
_TRACKED_SIDE, _STRAY_PIXELS = 200, 5
_LEAST_CORRELATION, _CLEARLY_BETTER = 0.2, 0.002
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
    deadline: float = field(default_factory=lambda: time.monotonic() + _SECONDS)

    def matches(
        self,
        probe: Probe,
        within: ContentSet | None,
        suggested: Ids,
        known: Mapping[int, Match],
        own: Ids,
    ) -> Moments:
        """Look around the `known` matches, and around the index's and the `suggested` frames.

        The items of the query's `own` file need no look.
        """
        found = Moments()
        read = defaultdict[str, list[tuple[float, float]]](list)
        # Once a video has the picture, only a frame with about as many inliers is worth a look.
        needed = defaultdict[str, float](float)
        for item, (video, at), inliers in self._promising(probe, within, suggested, known, found):
            start, stop = _unread(at, read[video])
            if item in own or inliers < needed[video] or stop - start < _LEAST_SECONDS:
                continue
            if sum(map(len, read.values())) >= _MOST_EXCERPTS or time.monotonic() > self.deadline:
                found.has_unchecked = True
                break
            read[video].append((start, stop))
            if (frames := self.excerpt(video, start, stop)) is None:
                found.has_unchecked = True
            elif match := best_match(probe, frames, at):
                found.matches[item] = match
                if match.likeness == Likeness.PICTURE:
                    needed[video] = math.inf if match.quality >= _SETTLED else 0.6 * inliers
        return found

    def _promising(
        self,
        probe: Probe,
        within: ContentSet | None,
        suggested: Ids,
        known: Mapping[int, Match],
        found: Moments,
    ) -> Iterator[tuple[int, Moment, int]]:
        """Yield the matched frames, the aligned ones, and then, if nothing is `found`, guesses.

        Each comes as its item, its moment, and its number of inliers.
        """
        voted, suggested = self.finder.voted(probe, within), suggested[:SUGGESTED]
        matched = sorted(known, key=lambda item: -known[item].score)
        moments = self.moments(
            np.r_[np.array(matched, np.int64), self.finder.first_of(voted), suggested]
        )
        aligned = self.finder.alignments(probe, np.fromiter(moments, np.int64))
        inliers = {item: len(each or ()) for item, each in sorted(aligned.items())}
        by_inliers = sorted(inliers, key=lambda item: -inliers[item])
        for item in (
            *matched,
            *(each for each in by_inliers if inliers[each] >= _PROMISING_INLIERS),
        ):
            if item in moments:
                yield item, moments[item], inliers[item]
        guesses = dict.fromkeys(np.r_[suggested[:1], voted[:_MOST_GUESSES]].tolist())
        for item in [each for each in guesses if each in moments][:_MOST_GUESSES]:
            every = (*known.values(), *found.matches.values())
            if not any(each.likeness == Likeness.PICTURE for each in every):
                yield item, moments[item], inliers[item]


def _unread(at: float, read: Collection[tuple[float, float]]) -> tuple[float, float]:
    """Return the start and the end of the time around a frame that hasn't been read yet."""
    start, stop = max(at - REACH, 0), at + REACH
    for first, last in sorted(read):
        if first <= start:
            start = max(start, last)
    for first, last in sorted(read, reverse=True):
        if last >= stop:
            stop = min(stop, first)
    return start, stop


class _Fit(NamedTuple):
    time: float
    matrix: Array
    correlation: float = 0
    covered: float = 0
    """The share of the query that the frame shows."""

    @property
    def value(self) -> float:
        return self.correlation * math.sqrt(self.covered)


def best_match(probe: Probe, frames: Excerpt, indexed: float) -> Match | None:
    """Return the match with the frame that fits best. In a tie, that is the `indexed` one.

    Points align the query with a few frames. From the best of those, it is tracked into the frames
    nearby, and into all the others unless that settles it.
    """
    usual = min(frames, key=lambda at: abs(at - indexed))
    aligned = cache(lambda at: aligned_with(probe, points_of(frames[at]).rows))

    def mappings(at: float) -> Iterator[Array]:
        if points := aligned(at):
            yield points.matrix
        if (whole := whole_onto(probe.grey, frames[at])) is not None:
            yield whole

    described = dict.fromkeys([usual, *_changing(frames)])
    guesses = (_fit(probe, frames, at, each) for at in described for each in mappings(at))
    fits = {
        fit.time: fit
        for fit in sorted(guesses, key=lambda fit: fit.value)
        if fit.correlation >= _LEAST_CORRELATION
    }
    if not fits:
        return None

    def best() -> _Fit:
        return max(fits.values(), key=lambda f: f.value + _CLEARLY_BETTER * (f.time == usual))

    def verified(fit: _Fit) -> Match | None:
        match = verify(probe, frames[fit.time], _borne_out(fit.matrix, aligned(fit.time)))
        return match and replace(match, time=fit.time)

    start, tracked = best(), set[float]()

    def track(reach: float) -> None:
        later = [at for at in frames if 0 < at - start.time < reach]
        earlier = [at for at in reversed(frames) if 0 < start.time - at < reach]
        for onwards in (later, earlier):
            last = start
            for at in onwards:
                if at not in tracked:
                    tracked.add(at)
                    fit = _fit(probe, frames, at, last.matrix)
                    fits[at] = max(fit, fits.get(at, fit), key=lambda fit: fit.value)
                if fits[at].correlation >= _LEAST_CORRELATION:
                    last = fits[at]

    track(_STEP)
    match = verified(near := best())
    if match and match.likeness == Likeness.PICTURE:
        return match
    track(math.inf)
    return match if best() is near else verified(best()) or match


def _changing(frames: Excerpt) -> list[float]:
    """Return the times of a few frames, such that each of the others is much like one of them."""
    chosen: list[tuple[float, Array]] = []
    for at, frame in frames.items():
        sketch = cv2.resize(frame, (_SKETCH_SIDE,) * 2, interpolation=cv2.INTER_AREA)
        if (
            not chosen
            or at - chosen[-1][0] >= _STEP
            or cv2.matchTemplate(sketch, chosen[-1][1], cv2.TM_CCOEFF_NORMED).item() < _CHANGED
        ):
            chosen.append((at, sketch))
    return [at for at, _ in chosen[:: math.ceil(len(chosen) / _MOST_DESCRIBED)]]


def _borne_out(matrix: Array, aligned: Alignment | None) -> Alignment:
    """Return a tracked mapping as an alignment, with those pairs of points that agree with it."""
    if aligned is None:
        return Alignment(matrix, np.empty((0, 2, 2), np.float32))
    errors = np.linalg.norm(mapped(matrix, aligned.pairs[:, 0]) - aligned.pairs[:, 1], axis=1)
    return Alignment(matrix, aligned.pairs[errors < _STRAY_PIXELS])


def _fit(probe: Probe, frames: Excerpt, at: float, rough: Array) -> _Fit:
    """Track a mapping into a frame, and measure how well it fits. Both are done on small copies."""
    large = probe.grey, frames[at]
    if len(shared := outline(*large, rough)) < 3:
        return _Fit(at, rough)
    scale = min(_TRACKED_SIDE / max(np.ptp(shared, axis=0).max(), 1), 1)
    in_query = mapped(np.linalg.inv(rough), shared)
    own = min(scale * float(local_scales(rough, in_query.mean(axis=0)).prod()) ** 0.5, 1)
    small = resized(probe.grey, own), shrunk(frames[at], scale)
    visible = None if probe.visible is None else resized_mask(probe.visible, own)
    matrix = rescaled(rough, large, small)
    if overlay := Overlay.of(*small, matrix, visible):
        overlay = Overlay.of(*small, matrix := overlay.tracked(matrix), visible)
    if not overlay:
        return _Fit(at, rough)
    in_query = mapped(np.linalg.inv(matrix), outline(*small, matrix))
    covered = cv2.contourArea(in_query.astype(np.float32)) / small[0].size
    return _Fit(at, rescaled(matrix, small, large), overlay.correlation, covered)
