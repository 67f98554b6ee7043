"""This module checks that a candidate shows what the query does, by points and then pixels."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache, partial
from typing import Any, Self

import cv2
import numpy as np

from lookalike.arrays import Array, Mask, Pixels
from lookalike.media.decoding import WORKING_SIDE
from lookalike.methods.keypoints.agreement import Agreement, is_graphic, is_page
from lookalike.methods.keypoints.alignment import Alignment, align, local_scales, mapped
from lookalike.methods.keypoints.differences import Differences, agreeing_area
from lookalike.methods.keypoints.overlay import Overlay, outline, scaling, shrunk
from lookalike.methods.keypoints.points import Points
from lookalike.methods.keypoints.probe import Probe
from lookalike.pictures import Box, Position

_PROMISING = 4
_WELL_ALIGNED = 40
SURE = 12
"""Inliers at distinct places. Unrelated photos hardly ever reach eight."""
_WITHOUT_POINTS = 0.6
"""The quality that confirms a match by its pixels alone."""
_BY_OUTLINE = 0.75
"""The same for a silhouette, whose outline partly fits many an edge in a photo."""
_NEARLY_PERFECT, _AS_GOOD = 0.88, 0.08
_TIED, _MUCH_LARGER = 0.95, 1.4
_OBJECT = 0.07
"""What fills less of a picture than this is something in it, such as a logo."""


class Likeness(StrEnum):
    PICTURE = "same picture"
    SCENE = "same scene or object"
    FORM = "same form, other entries"


@dataclass(frozen=True)
class Match:
    """A Match says where a picture shows the query, in fractions of each one's width and height."""

    likeness: str
    score: float
    """The share of the query's detail that agrees."""
    quality: float
    """The share of the common part's detail that agrees."""
    outline: list[list[float]]
    """Of the shared part, in the picture that was found."""
    transform: list[list[float]]
    """The homography from the query, as it was cropped, to that picture."""
    example: int | None = 0
    """Which of a query's pictures it matches. None stands for one that was marked relevant."""
    side: int = WORKING_SIDE
    """The longer side of the pixels that it was checked against."""
    is_page: bool = False
    """Whether the picture that was found is print, a screen, or something on a flat ground."""
    tile: str | None = None
    """The box in which it was found: a very long picture's tile, or a region seen closely."""
    is_partial: bool = False
    """Whether the two overlap widely, but agree only within the outline, as in a shared logo."""
    is_second_shot: bool = False
    """Whether the camera's clock shows that it isn't the query, however well the two agree."""
    time: float | None = None
    page: int | None = None
    """The frame or the page in which it was found."""
    others: list[dict[str, Any]] = field(default_factory=list)
    """The fields of the matches at other times or pages of the same file, the best first."""
    clip_time: float | None = None
    frame_time: float | None = None
    """For a clip, `time` is where it starts. These are the frames compared, in it and the file."""

    @property
    def position(self) -> Position | None:
        return Position.of(self.time, self.page)

    @property
    def region(self) -> Box | None:
        """Return the smallest box around the outline, unless that has no area."""
        (left, top), (right, bottom) = np.min(self.outline, 0), np.max(self.outline, 0)
        return Box(*map(float, (left, top, right, bottom))) if self.share else None

    def within(self, tile: Box | None) -> Self:
        """Turn a match with a tile into one with the picture that has the tile at this box."""
        if tile is None:
            return self
        width, height = tile.right - tile.left, tile.bottom - tile.top
        outward = np.array([[width, 0, tile.left], [0, height, tile.top], [0, 0, 1]])
        outline = mapped(outward, np.array(self.outline)).clip(0, 1).round(6).tolist()
        transform = (outward @ self.transform).tolist()
        inner = Box.parse(self.tile).within(tile) if self.tile else tile
        return replace(self, outline=outline, transform=transform, tile=str(inner))

    def of_mark(self) -> Self:
        """Turn it into a match with a relevant mark, which says nothing of the query's copies."""
        likeness = Likeness.SCENE if self.likeness == Likeness.PICTURE else self.likeness
        return replace(self, likeness=likeness, example=None)

    @property
    def merit(self) -> tuple[bool, float]:
        """Return what matches are ordered by. One with the query beats any with a mark."""
        return self.example is not None, self.score

    @property
    def is_small(self) -> bool:
        """Return whether the query is only a small part of the picture that was found."""
        return self.share < _OBJECT and not self.is_partial

    @property
    def share(self) -> float:
        """Return how much of the picture that was found lies within the outline."""
        return cv2.contourArea(np.array(self.outline, np.float32))

    @property
    def outline_in_query(self) -> Array:
        return mapped(np.linalg.inv(self.transform), np.array(self.outline))

    def matrix(self, query: Pixels, other: Pixels) -> Array:
        """Return the homography between the two pictures' pixels at these sizes."""
        return np.asarray(
            np.linalg.inv(_to_fractions(other)) @ self.transform @ _to_fractions(query)
        )

    @classmethod
    def of_itself(
        cls, example: int, crop: Box | None = None, position: Position | None = None
    ) -> Self:
        """Return an example's match with its own file, at the box that it was cropped to."""
        whole = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]
        place = vars(position) if position else {}
        return cls(Likeness.PICTURE, 1, 1, whole, np.eye(3).tolist(), example, **place).within(crop)


def verify(probe: Probe, pixels: Pixels, aligned: Alignment | None) -> Match | None:
    """Return the match, if any. Without an alignment, pictures of one shape are tried whole."""
    for rough, inliers in _mappings(probe, pixels, aligned):
        matrix, agreement = _checked(probe, pixels, rough, inliers)
        if agreement and (likeness := _judged(agreement, inliers)):
            return match_by(probe, pixels, matrix, likeness)
    return None


def match_by(
    probe: Probe, pixels: Pixels, rough: Array, likeness: str, *, all_agrees: bool = False
) -> Match | None:
    """Make a confirmed mapping exact, and describe what it shows.

    `all_agrees` says that the whole query has been confirmed, and not just some part of it.
    """
    matrix, overlay = _exact(probe.grey, pixels, rough, probe.visible)
    if overlay is None:
        return None
    shared, is_print = outline(probe.grey, pixels, matrix), is_page(pixels)
    differences = cache(partial(Differences, overlay))
    if is_small := np.ptp(shared, axis=0).prod() < _OBJECT * pixels.size:
        likeness = Likeness.SCENE
    elif (is_print or is_graphic(overlay.other[overlay.shared])) and (
        differences().has_other_print() or differences().has_other_photo()
    ):
        likeness = Likeness.FORM
    is_partial = likeness == Likeness.SCENE and not (is_small or all_agrees)
    if likeness == Likeness.PICTURE or is_partial:
        shared = _trimmed(shared, overlay, differences().agreeing_box())
    transform = _to_fractions(pixels) @ matrix @ np.linalg.inv(_to_fractions(probe.grey))
    return Match(
        likeness,
        min(_score(probe, pixels, matrix), 0.9999),
        Agreement(overlay).quality,
        ((shared + 0.5) / pixels.shape[1::-1]).clip(0, 1).round(4).tolist(),
        transform.tolist(),
        side=max(pixels.shape),
        is_page=is_print,
        is_partial=is_partial,
    )


def has_other_small_print(probe: Probe, original: Pixels, match: Match) -> bool:
    """Compare a page again, at a size that shows what its thumbnail can't."""
    query = probe.larger() if probe.larger else probe.grey
    overlay = _exact(query, original, match.matrix(query, original))[1]
    return bool(overlay and Differences(overlay).has_other_print())


def in_order(
    matches: Mapping[int, Match], areas: Mapping[int, int] | None = None
) -> dict[int, Match]:
    """Sort matches, the best first. What agrees clearly worse than the best is another shot.

    Within a tier, matches with the query go ahead of those with marks.
    `areas` has their files' numbers of pixels, by which a master goes ahead of its exports.
    """
    order = sorted(matches, key=lambda id: (matches[id].merit, -id), reverse=True)
    ranked = {content: matches[content] for content in order}
    for example in {match.example for match in matches.values()}:
        rivals = [
            content
            for content, match in ranked.items()
            if match.example == example and match.likeness != Likeness.FORM
            if not match.is_second_shot
        ]
        same = [content for content in rivals if ranked[content].likeness == Likeness.PICTURE]
        for content in {rivals[0], *same} if same else ():
            least = min(ranked[rivals[0]].quality, _NEARLY_PERFECT) - _AS_GOOD
            likeness = Likeness.PICTURE if ranked[content].quality >= least else Likeness.SCENE
            ranked[content] = replace(ranked[content], likeness=likeness)
    tiers = list(dict.fromkeys([Likeness.PICTURE, *(each.likeness for each in ranked.values())]))
    ranked = dict(sorted(ranked.items(), key=lambda pair: tiers.index(pair[1].likeness)))
    return _with_master_first(ranked, areas) if areas else ranked


def _with_master_first(ranked: dict[int, Match], areas: Mapping[int, int]) -> dict[int, Match]:
    """Put a much larger file first, if it agrees about as well. An example's own file stays."""
    first, best = next(iter(ranked.items()))
    tied = {
        content: areas.get(content, 0)
        for content, match in ranked.items()
        if (match.likeness, match.example) == (Likeness.PICTURE, best.example)
        and match.score > _TIED * best.score
        and not (match.is_page and match.share < _TIED * best.share)
    }
    master = max(tied, key=tied.__getitem__, default=first)
    is_larger = tied.get(master, 0) > _MUCH_LARGER * tied.get(first, 0)
    return {master: ranked[master]} | ranked if is_larger and best.score < 1 else ranked


def aligned_with(probe: Probe, features: Array) -> Alignment | None:
    return align(probe.points, probe.mirrored, Points(features))


def whole_onto(query: Pixels, other: Pixels) -> Array | None:
    """Return the mapping between two sizes of one picture, if these could be that."""
    matrix = scaling(query.shape, other.shape)
    return matrix if abs(np.log(matrix[0, 0] / matrix[1, 1])) < 0.02 else None


def _mappings(probe: Probe, pixels: Pixels, aligned: Alignment | None) -> list[tuple[Array, int]]:
    found = [(aligned.matrix, len(aligned))] if aligned is not None else []
    whole = whole_onto(probe.grey, pixels)
    return found if whole is None or len(aligned or ()) >= SURE else [*found, (whole, 0)]


def _checked(
    probe: Probe, pixels: Pixels, matrix: Array, inliers: int
) -> tuple[Array, Agreement | None]:
    overlay = Overlay.of(probe.grey, pixels, matrix, probe.visible)
    if overlay is None or (agreement := Agreement(overlay)).distinctive < _PROMISING:
        return matrix, None
    if 0 < inliers < _WELL_ALIGNED and agreement.contradiction > 0.03:
        better = overlay.corrected(matrix)
        again = Overlay.of(probe.grey, pixels, better, probe.visible)
        if again and (rival := Agreement(again)).distinctive > agreement.distinctive:
            return better, rival
    return matrix, agreement


def _judged(agreement: Agreement, inliers: int) -> Likeness | None:
    """Return the likeness, if there is any. The fewer points agree, the more the pixels must."""
    distinctive, contradiction = agreement.distinctive, agreement.contradiction
    if inliers < SURE:
        # A smooth photo has no marks to contradict with, and its few edges fit somewhere by chance.
        least = _WITHOUT_POINTS * (1 - inliers / SURE)
        is_mostly_alike = agreement.quality >= (_BY_OUTLINE if agreement.is_silhouette else least)
        is_same = is_mostly_alike and distinctive >= 16 and contradiction <= 0.08
        return Likeness.PICTURE if is_same else None
    if distinctive < 10 or agreement.is_other_page:
        return None
    return Likeness.PICTURE if agreement.is_graphic or contradiction <= 0.1 else Likeness.SCENE


def _exact(
    query: Pixels, other: Pixels, rough: Array, visible: Mask | None = None
) -> tuple[Array, Overlay | None]:
    if (overlay := Overlay.of(query, other, rough, visible)) is None:
        return rough, None
    exact = Overlay.of(query, other, matrix := overlay.tracked(rough), visible)
    return (matrix, exact) if exact else (rough, overlay)


def _trimmed(shared: Array, overlay: Overlay, box: Array) -> Array:
    """Cut an outline down to a box, which is in the overlay's pixels."""
    kept = mapped(np.linalg.inv(overlay.origin), box[[[0, 1], [2, 1], [2, 3], [0, 3]],])
    area, both = cv2.intersectConvexConvex(shared.astype(np.float32), kept.astype(np.float32))
    return np.asarray(both, float).reshape(-1, 2) if area > 0 else shared


def _score(probe: Probe, pixels: Pixels, matrix: Array) -> float:
    """Return the share of the query's detail that agrees."""
    in_query = mapped(np.linalg.inv(matrix), outline(probe.grey, pixels, matrix))
    left, top, width, height = cv2.boundingRect(in_query.clip(0).astype(np.float32))
    part = probe.detail[top : top + height, left : left + width]
    small = shrunk(pixels, local_scales(matrix, in_query.mean(axis=0)).prod() ** -0.5)
    back = scaling(pixels.shape, small.shape) @ matrix @ [[1, 0, left], [0, 1, top], [0, 0, 1]]
    laid, shared = (
        cv2.warpPerspective(each, back, part.shape[::-1], None, cv2.WARP_INVERSE_MAP | way, border)
        for each, way, border in (
            (small, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE),
            (np.ones_like(small), cv2.INTER_NEAREST, cv2.BORDER_CONSTANT),
        )
    )
    return agreeing_area(part, np.asarray(laid), shared.view(bool)) / probe.detailed_area


def _to_fractions(picture: Pixels) -> Array:
    height, width = picture.shape
    return np.array([[1 / width, 0, 0.5 / width], [0, 1 / height, 0.5 / height], [0, 0, 1]])
