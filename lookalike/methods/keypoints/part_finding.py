"""This module finds the pictures of which a query is a small part.

Thumbnails show which regions are promising, and only those are read from the original files.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from lookalike import cores
from lookalike.arrays import Array, Pixels
from lookalike.indexes import ContentSet
from lookalike.methods.keypoints.agreement import is_page
from lookalike.methods.keypoints.finding import AT_ONCE, Finder
from lookalike.methods.keypoints.overlay import outline, scaling
from lookalike.methods.keypoints.part_verification import PartVerifier
from lookalike.methods.keypoints.probe import Probe
from lookalike.methods.keypoints.verification import Likeness, Match
from lookalike.pictures import Box

REGIONS = 8
"""How many of another method's best regions are worth searching."""
_SEARCHED_WHOLE = 4
"""Of the index's best candidates, for the query as it is and for a small copy of it."""
_SMALL_SIDE = 52
_BY_POINTS = 1
"""How many of the best regions are also aligned by fresh points."""
_MOST_ORIGINALS = 8
_MOST_VOTED = 5 * AT_ONCE
_MARGIN = 0.1
"""What is searched around a region, as a share of the picture's longer side."""
_SLACK = 0.25
"""What is read around a promising place, as a share of its size."""
_ALL = Box(0, 0, 1, 1)


@dataclass
class SmallMatches:
    """SmallMatches are the matches, by item, in which the query is a small part."""

    matches: dict[int, Match] = field(default_factory=dict)
    unchecked: set[int] = field(default_factory=set)
    """The items with a promising region that their thumbnail can't settle and no file did."""


@dataclass(frozen=True)
class PartFinder:
    """A PartFinder guesses where a query lies in thumbnails, and verifies that in the files."""

    finder: Finder
    original: Callable[[int, Box], Pixels | None]
    """A region of an item in grey, from its file, unless that is offline."""

    def matches(
        self, probe: Probe, within: ContentSet | None, regions: Mapping[int, Box]
    ) -> SmallMatches:
        """Check the index's candidates and `regions`, which are by item, with the best first."""
        part, found, originals = PartVerifier(probe), SmallMatches(), 0
        for item, thumbnail, rough in self._guesses(probe, part, within, regions, found):
            if (matrix := part.promising(thumbnail, rough)) is None:
                continue
            box = _around(outline(probe.grey, thumbnail, matrix), thumbnail)
            small, inward = _cut(thumbnail, box)
            originals += 1
            original = self.original(item, box) if originals <= _MOST_ORIGINALS else None
            pixels = small if original is None else original
            if match := part.verify(pixels, scaling(small.shape, pixels.shape) @ inward @ matrix):
                match = replace(match, is_page=is_page(thumbnail))
                # Only a page can be a form, and only a file can prove that it is the same picture.
                if not (match.is_page if match.likeness == Likeness.FORM else original is not None):
                    match = replace(match, likeness=Likeness.SCENE)
                found.matches[item] = match.within(box)
            elif original is None:
                found.unchecked.add(item)
        found.unchecked -= found.matches.keys()
        return found

    def _guesses(
        self,
        probe: Probe,
        part: PartVerifier,
        within: ContentSet | None,
        regions: Mapping[int, Box],
        found: SmallMatches,
    ) -> Iterator[tuple[int, Pixels, Array]]:
        """Yield guesses at the query's place in thumbnails, until each item is `found`."""
        read, voted = cache(self.finder.thumbnail), self.finder.voted(probe, within)[:_MOST_VOTED]
        for start in range(0, len(voted), AT_ONCE):
            before = len(found.matches)
            batch = voted[start : start + AT_ONCE]
            for item, aligned in self.finder.alignments(probe, batch).items():
                if aligned and (pixels := read(item)) is not None:
                    yield item, pixels, aligned.matrix
            if len(found.matches) - before < AT_ONCE // 4:
                break
        coarse = self.finder.candidates(probe.shrunk_to(_SMALL_SIDE), _SEARCHED_WHOLE, within)
        searched = {
            **regions,
            **dict.fromkeys(np.r_[voted[:_SEARCHED_WHOLE], coarse].tolist(), _ALL),
        }
        left = [each for each in searched if each not in found.matches]

        def by_template(item: int) -> Array | None:
            if (pixels := read(item)) is None:
                return None
            region, inward = _cut(pixels, _with_margin(searched[item], pixels))
            rough = part.aligner.by_template(region, pixels.size)
            return None if rough is None else np.linalg.inv(inward) @ rough

        for item, guess in zip(left, cores.share(by_template, left), strict=True):
            if (pixels := read(item)) is None:
                continue
            if guess is not None:
                yield item, pixels, guess
            if item in [*regions][:_BY_POINTS] and item not in found.matches:
                region, inward = _cut(pixels, _with_margin(regions[item], pixels))
                if (rough := part.aligner.by_points(region)) is not None:
                    yield item, pixels, np.linalg.inv(inward) @ rough


def _with_margin(box: Box, picture: Pixels) -> Box:
    down, across = _MARGIN * max(picture.shape) / np.array(picture.shape)
    sides = box.left - across, box.top - down, box.right + across, box.bottom + down
    return Box(*np.clip(sides, 0, 1).tolist())


def _around(polygon: Array, picture: Pixels) -> Box:
    """Return a box of whole pixels that has a polygon in it, with room for it to move."""
    size, slack = picture.shape[::-1], _SLACK * np.ptp(polygon, axis=0)
    ends = np.floor(polygon.min(axis=0) - slack), np.ceil(polygon.max(axis=0) + slack + 1)
    return Box(*np.divide(ends, size).clip(0, 1).ravel().tolist())


def _cut(picture: Pixels, box: Box) -> tuple[Pixels, Array]:
    """Return a part of a picture, with the mapping from the picture's pixels to the part's."""
    left, top, right, bottom = box.in_pixels(*picture.shape[::-1])
    return picture[top:bottom, left:right], np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]])
