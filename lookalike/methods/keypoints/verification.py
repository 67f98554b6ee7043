"""Whether a candidate really shows what the query does: by its points, and then by its pixels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import numpy as np

from lookalike.arrays import Array, Pixels
from lookalike.methods.keypoints.agreement import Agreement
from lookalike.methods.keypoints.alignment import Alignment, align
from lookalike.methods.keypoints.overlay import Overlay, outline, scaling
from lookalike.methods.keypoints.points import Points
from lookalike.methods.keypoints.probe import Probe
from lookalike.pictures.decoding import WORKING_SIDE

_PROMISING = 4
_WELL_ALIGNED = 40
SURE = 12
"""Inliers at distinct places. Unrelated photos hardly ever reach eight."""
_WITHOUT_POINTS = 0.6
"""The quality that confirms a match by its pixels alone."""
_NEARLY_PERFECT, _AS_GOOD = 0.88, 0.08
_OBJECT = 0.07
"""What fills less of a picture than this is something in it, such as a logo."""


class Likeness(StrEnum):
    PICTURE = "same picture"
    SCENE = "same scene or object"


@dataclass(frozen=True)
class Match:
    """Places are in fractions of each picture's width and height."""

    likeness: str
    score: float
    """The share of the query whose detail agrees."""
    quality: float
    """The share of the common part's detail that agrees."""
    outline: list[list[float]]
    """Of the shared part, in the picture that was found."""
    transform: list[list[float]]
    """The homography from the query, as it was cropped, to that picture."""
    example: int = 0
    """Which of a query's pictures it matches."""
    side: int = WORKING_SIDE
    """The longer side of the pixels that it was checked against."""

    @classmethod
    def of_itself(cls, example: int) -> Self:
        whole = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]
        return cls(Likeness.PICTURE, 1, 1, whole, np.eye(3).tolist(), example)


def verify(probe: Probe, pixels: Pixels, aligned: Alignment | None) -> Match | None:
    """Without an alignment, two pictures of one shape are still tried whole."""
    for rough, inliers in _mappings(probe, pixels, aligned):
        matrix, agreement = _checked(probe, pixels, rough, inliers)
        if agreement and (likeness := _judged(agreement, inliers)):
            return _match(probe, pixels, matrix, likeness, agreement)
    return None


def in_order(matches: Mapping[int, Match]) -> dict[int, Match]:
    """The very picture first. Beside it, what agrees clearly worse is another shot."""
    ranked = sorted(matches.items(), key=lambda pair: (-pair[1].score, pair[0]))
    for example in {match.example for match in matches.values()}:
        own = [at for at, (_, match) in enumerate(ranked) if match.example == example]
        best = ranked[own[0]][1]
        same = [at for at in own if ranked[at][1].likeness == Likeness.PICTURE]
        for at in {own[0], *same} if same else ():
            content, match = ranked[at]
            is_close = match.quality >= min(best.quality, _NEARLY_PERFECT) - _AS_GOOD
            ranked[at] = (
                content,
                replace(match, likeness=Likeness.PICTURE if is_close else Likeness.SCENE),
            )
    # A small copy agrees a little better than its original, since it has less detail to differ in.
    ranked.sort(key=lambda pair: -pair[1].score * pair[1].side ** 0.5)
    return dict(sorted(ranked, key=lambda pair: pair[1].likeness != Likeness.PICTURE))


def aligned_with(probe: Probe, features: Array) -> Alignment | None:
    return align(probe.points, probe.mirrored, Points(features))


def whole_onto(query: Pixels, other: Pixels) -> Array | None:
    """The mapping between two sizes of one picture, if these could be that."""
    matrix = scaling(query.shape, other.shape)
    return matrix if abs(np.log(matrix[0, 0] / matrix[1, 1])) < 0.02 else None


def _mappings(probe: Probe, pixels: Pixels, aligned: Alignment | None) -> list[tuple[Array, int]]:
    found = [(aligned.matrix, len(aligned))] if aligned else []
    whole = whole_onto(probe.grey, pixels)
    return found if whole is None or len(aligned or ()) >= SURE else [*found, (whole, 0)]


def _checked(
    probe: Probe, pixels: Pixels, matrix: Array, inliers: int
) -> tuple[Array, Agreement | None]:
    overlay = Overlay.of(probe.grey, pixels, matrix, probe.visible)
    if overlay is None or (agreement := Agreement(overlay)).telling < _PROMISING:
        return matrix, None
    if 0 < inliers < _WELL_ALIGNED and agreement.contradiction > 0.03:
        better = overlay.corrected(matrix)
        again = Overlay.of(probe.grey, pixels, better, probe.visible)
        if again and (rival := Agreement(again)).telling > agreement.telling:
            return better, rival
    return matrix, agreement


def _judged(agreement: Agreement, inliers: int) -> Likeness | None:
    """The fewer points agree, the more the pixels must."""
    telling, contradiction = agreement.telling, agreement.contradiction
    if inliers < SURE:
        # A smooth photo has no marks to contradict with, and its few edges fit somewhere by chance.
        is_mostly_alike = agreement.quality >= _WITHOUT_POINTS * (1 - inliers / SURE)
        is_same = is_mostly_alike and telling >= 16 and contradiction <= 0.08
        return Likeness.PICTURE if is_same else None
    if telling < 10 or agreement.is_other_page:
        return None
    return Likeness.PICTURE if agreement.is_graphic or contradiction <= 0.1 else Likeness.SCENE


def _match(
    probe: Probe, pixels: Pixels, matrix: Array, likeness: Likeness, agreement: Agreement
) -> Match:
    shared = ((outline(probe.grey, pixels, matrix) + 0.5) / pixels.shape[1::-1]).clip(0, 1)
    if np.ptp(shared, axis=0).prod() < _OBJECT:
        likeness = Likeness.SCENE
    transform = _to_fractions(pixels) @ matrix @ np.linalg.inv(_to_fractions(probe.grey))
    score = min(agreement.area / probe.grey.size, 0.9999)
    return Match(
        likeness,
        score,
        agreement.quality,
        shared.round(4).tolist(),
        transform.tolist(),
        side=max(pixels.shape),
    )


def _to_fractions(picture: Pixels) -> Array:
    height, width = picture.shape
    return np.array([[1 / width, 0, 0.5 / width], [0, 1 / height, 0.5 / height], [0, 0, 1]])
