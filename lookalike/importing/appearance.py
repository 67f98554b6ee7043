"""These functions tell from two contents' pixels whether one is an edit of the other."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from sqlalchemy import Connection, select

from lookalike.arrays import Floats, Pixels
from lookalike.derived import thumbnails
from lookalike.library.tables import contents
from lookalike.media import decode
from lookalike.media.perceptual_hash import sketch_of
from lookalike.methods.keypoints import Likeness, Match, Probe
from lookalike.methods.keypoints.agreement import is_graphic
from lookalike.methods.keypoints.overlay import shrunk
from lookalike.methods.keypoints.verification import aligned_with, verify
from lookalike.storage.backend import Backend
from lookalike.storage.database import rows_in

_MAYBE_EDIT_CORRELATION, _SURE_EDIT_CORRELATION = 0.9, 0.98
"""Correlations of two sketches. Of photos with one subject, 99% stay below 0.86."""
_MIN_INLIERS = 8
_TEMPLATE_SIDE = 64
_MIN_CROP_CORRELATION = 0.97


@dataclass(frozen=True, eq=False)
class Appearance:
    backend: Backend
    hash: str
    perceptual_hash: bytes
    taken: str

    @cached_property
    def sketches(self) -> Floats:
        """Return (8, n): a tiny grey copy in every orientation, centred and of unit length."""
        grey = sketch_of(self.perceptual_hash).mean(axis=2, dtype=np.float32)
        grey = (grey - grey.mean()) / (np.linalg.norm(grey - grey.mean()) + 1e-6)
        return np.array([np.rot90(each, n).ravel() for each in (grey, grey.T) for n in range(4)])

    @cached_property
    def rgb(self) -> Pixels | None:
        data = thumbnails.stored(self.backend, self.hash)
        return decode(data).rgb if data else None

    @cached_property
    def probe(self) -> Probe | None:
        data = thumbnails.stored(self.backend, self.hash)
        return Probe.of(decode(data)) if data else None


def appearances(backend: Backend, db: Connection, hashes: Iterable[str]) -> dict[str, Appearance]:
    """Return the appearance of each content that the library still has."""
    query = select(*contents.c["hash", "perceptual_hash", "details"])
    return {
        hash: Appearance(backend, hash, perceptual_hash, (details or {}).get("taken", ""))
        for hash, perceptual_hash, details in rows_in(db, query, contents.c.hash, hashes)
    }


def may_be_edit(old: Appearance, new: Appearance) -> bool:
    """Return False only if the two have nothing in common. This suits an overwritten file."""
    if _correlation(old, new) > _MAYBE_EDIT_CORRELATION or (
        "T" in old.taken and old.taken == new.taken
    ):
        return True
    if old.rgb is None or new.rgb is None:
        return True
    inliers, match = _matched(old, new)
    return inliers >= _MIN_INLIERS or bool(match) or _is_crop(new.rgb, old.rgb)


def is_surely_edit(old: Appearance, new: Appearance) -> bool:
    """Return True only if the two are one picture, and not two shots of a scene."""
    if (old.taken and new.taken and old.taken != new.taken) or not (old.probe and new.probe):
        return False
    if _correlation(old, new) > _SURE_EDIT_CORRELATION and not is_graphic(old.probe.grey):
        return True
    match = _matched(old, new)[1]
    return bool(match and match.likeness == Likeness.PICTURE)


def _correlation(old: Appearance, new: Appearance) -> float:
    """Return how alike two sketches are at best. A scanned negative counts as its positive."""
    return float(np.abs(new.sketches @ old.sketches[0]).max())


def _matched(old: Appearance, new: Appearance) -> tuple[int, Match | None]:
    if not (old.probe and new.probe):
        return 0, None
    aligned = aligned_with(new.probe, old.probe.points.rows)
    return len(aligned or ()), verify(new.probe, old.probe.grey, aligned)


def _is_crop(part: Pixels, whole: Pixels) -> bool:
    """Tell whether one picture is a crop of the other, by template matching at several sizes.

    This suits a smooth picture, which has no keypoints to go by.
    """
    small = shrunk(whole, _TEMPLATE_SIDE / max(whole.shape))
    largest = min(np.divide(small.shape[:2], part.shape[:2]))
    for share in np.geomspace(0.4, 1, 16):
        size = np.maximum(np.multiply(part.shape[1::-1], largest * share).astype(int), 1)
        template = cv2.resize(part, size.tolist(), interpolation=cv2.INTER_AREA)
        fits = cv2.matchTemplate(small, template, cv2.TM_CCOEFF_NORMED)
        if template.std(axis=(0, 1)).max() > 1 and fits.max() > _MIN_CROP_CORRELATION:
            return True
    return False
