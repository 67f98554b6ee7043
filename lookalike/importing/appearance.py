"""These functions tell from two contents' pixels whether one is an edit of the other."""

import heapq
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from sqlalchemy import Connection, select

from lookalike.arrays import Floats, Pixels
from lookalike.derived import thumbnails
from lookalike.errors import LookalikeError
from lookalike.library import items
from lookalike.library.tables import IS_UNSAMPLED, contents
from lookalike.media import decode
from lookalike.media.decoder_process import DecoderProcess
from lookalike.media.decoders import MAX_PIXELS
from lookalike.media.decoding import WORKING_SIDE, decode_within
from lookalike.media.metadata import Stated
from lookalike.media.perceptual_hash import perceptual_hash, sketch_of
from lookalike.media.sequences import FrameRef, Kind
from lookalike.methods.keypoints import Likeness, Match, Probe
from lookalike.methods.keypoints.agreement import is_graphic
from lookalike.methods.keypoints.overlay import shrunk
from lookalike.methods.keypoints.verification import aligned_with, verify
from lookalike.pictures import WHOLE, Bitmap, Position
from lookalike.storage.backend import Backend
from lookalike.storage.database import rows_in

_MAYBE_EDIT_CORRELATION, _SURE_EDIT_CORRELATION = 0.9, 0.98
"""Correlations of two sketches. Of photos with one subject, 99% stay below 0.86."""
_MIN_INLIERS = 8
_TEMPLATE_SIDE = 64
_MIN_CROP_CORRELATION = 0.97
_LATER_SHARES = (0.35, 0.6, 0.85)
_MAX_FRAMES, _CANDIDATE_FRAMES = 5000, 3


@dataclass(frozen=True, eq=False)
class _View:
    """A View is one picture: a still, a frame or a page."""

    perceptual_hash: bytes
    load: Callable[[], Bitmap | None]

    @classmethod
    def of(cls, picture: Bitmap) -> Self:
        return cls(perceptual_hash(picture), lambda: picture)

    @cached_property
    def sketches(self) -> Floats:
        """Return (8, n): a tiny grey copy in every orientation, centred and of unit length."""
        grey = sketch_of(self.perceptual_hash).mean(axis=2, dtype=np.float32)
        grey = (grey - grey.mean()) / (np.linalg.norm(grey - grey.mean()) + 1e-6)
        return np.array([np.rot90(each, n).ravel() for each in (grey, grey.T) for n in range(4)])

    @cached_property
    def picture(self) -> Bitmap | None:
        return self.load()

    @cached_property
    def probe(self) -> Probe | None:
        return Probe.of(self.picture) if self.picture else None


@dataclass(frozen=True, eq=False)
class Appearance(_View):
    """An Appearance is how a content looks. As a view, it is the picture that stands for it."""

    backend: Backend
    hash: str
    details: Stated
    kind: str | None
    """None for an earlier release's picture, which may turn out to have frames or pages."""
    duration: float | None
    pages: int | None
    file: Path | None

    @property
    def taken(self) -> str:
        return self.details.get("taken", "")

    @cached_property
    def indexed_views(self) -> list[_View]:
        """Return its other frames or pages, as far as they have thumbnails."""
        if self.kind == Kind.PICTURE:
            return []
        with self.backend.reading() as db:
            parts = [each.hash for each in items.parts(db, [self.hash]) if not each.box]
        loaders = (partial(_thumbnail, self.backend, hash) for hash in sorted(parts)[:_MAX_FRAMES])
        return [_View(perceptual_hash(each), load) for load in loaders if (each := load())]

    @cached_property
    def later_views(self) -> list[_View]:
        """Return a few frames or pages from further on in its file.

        They are decoded in another process, since a crash here would fail the whole import.
        """
        positions = dict.fromkeys(
            Position(page=math.ceil(share * self.pages))
            if self.pages
            else Position(share * (self.duration or 0))
            for share in _LATER_SHARES
        )
        if not (self.file and (self.duration or (self.pages or 0) > 1)):
            return []
        settings, views = self.backend.settings, []
        with closing(DecoderProcess(settings.decode_memory, settings.decode_seconds)) as process:
            for frame in (FrameRef(self.file, each) for each in positions):
                with suppress(LookalikeError, MemoryError, TimeoutError):
                    picture = process.run(decode_within, frame, WHOLE, WORKING_SIDE, MAX_PIXELS)
                    views.append(_View.of(picture))
        return views


def appearances(
    backend: Backend, db: Connection, hashes: Iterable[str], files: Mapping[str, Path] | None = None
) -> dict[str, Appearance]:
    """Return the appearance of each content that the library still has.

    `files` has the paths of new contents, whose frames and pages haven't been indexed yet.
    """
    columns = contents.c["hash", "perceptual_hash", "details", "kind", "duration", "pages"]
    query = select(*columns, IS_UNSAMPLED.label("is_unsampled"))
    return {
        row.hash: Appearance(
            row.perceptual_hash,
            partial(_thumbnail, backend, row.hash),
            backend,
            row.hash,
            row.details or Stated(),
            None if row.kind == Kind.PICTURE and row.is_unsampled else row.kind,
            row.duration,
            row.pages,
            (files or {}).get(row.hash),
        )
        for row in rows_in(db, query, contents.c.hash, hashes)
    }


def may_be_edit(old: Appearance, new: Appearance) -> bool:
    """Return False only if the two have nothing in common. This suits an overwritten file."""
    if old.kind and new.kind and (old.kind == Kind.VIDEO) != (new.kind == Kind.VIDEO):
        return False
    if ("T" in old.taken and old.taken == new.taken) or not (old.picture and new.picture):
        return True
    return _has(old, new, _are_related) or any(
        _has(old, view, _are_related) for view in new.later_views
    )


def is_surely_edit(old: Appearance, new: Appearance) -> bool:
    """Return True only if the two are one picture, and not two shots of a scene.

    Videos and documents must also agree further on, since many share a title or a cover.
    """
    if old.taken and new.taken and old.taken != new.taken:
        return False
    if old.kind is None:  # Only its first picture is known.
        return _are_same(old, new)
    if old.kind != (new.kind or old.kind) or not _has(old, new, _are_same):
        return False
    # A frame may fall between two that were indexed, and pages of text are all related.
    test = _are_related if new.kind == Kind.VIDEO else _are_same
    agreeing = [_has(old, view, test) for view in new.later_views]
    return not agreeing or 2 * sum(agreeing) > len(agreeing)


def shows(video: Appearance, still: Appearance) -> bool:
    """Tell whether a short video shows the scene of a still."""
    return _are_related(still, video) or any(_are_related(still, v) for v in video.later_views)


def _thumbnail(backend: Backend, hash: str) -> Bitmap | None:
    data = thumbnails.stored(backend, hash)
    return decode(data) if data else None


def _has(content: Appearance, view: _View, test: Callable[[_View, _View], bool]) -> bool:
    """Tell whether a view passes a test with a picture, or with one of its likeliest frames."""
    if test(content, view):
        return True
    others = content.indexed_views
    likeliest = heapq.nlargest(_CANDIDATE_FRAMES, others, lambda each: _correlation(each, view))
    return any(test(each, view) for each in likeliest)


def _are_related(old: _View, new: _View) -> bool:
    if _correlation(old, new) > _MAYBE_EDIT_CORRELATION:
        return True
    if not (old.picture and new.picture):
        return False
    inliers, match = _matched(old, new)
    return inliers >= _MIN_INLIERS or bool(match) or _is_crop(new.picture.rgb, old.picture.rgb)


def _are_same(old: _View, new: _View) -> bool:
    if not (old.probe and new.probe):
        return False
    if _correlation(old, new) > _SURE_EDIT_CORRELATION and not is_graphic(old.probe.grey):
        return True
    match = _matched(old, new)[1]
    return bool(match and match.likeness == Likeness.PICTURE)


def _correlation(old: _View, new: _View) -> float:
    """Return how alike two sketches are at best. A scanned negative counts as its positive."""
    return float(np.abs(new.sketches @ old.sketches[0]).max())


def _matched(old: _View, new: _View) -> tuple[int, Match | None]:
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
