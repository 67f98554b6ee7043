"""Confirmed matches, and their place ahead of a ranking."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import cv2
import numpy as np

from lookalike.arrays import Pixels
from lookalike.catalog import Catalog, content_ids, thumbnails
from lookalike.errors import LookalikeError
from lookalike.indexes import NO_IDS, Hits, Ids, Index
from lookalike.methods.keypoints import Finder, Likeness, Match

SIMILAR = "looks similar"
NO_HITS = Hits(NO_IDS, np.empty(0, np.float32), 0)


@dataclass(frozen=True)
class Findings:
    matches: Mapping[int, Match] = field(default_factory=dict)
    """By content id, the best first."""
    is_exhaustive: bool = False
    """Whether every picture of the scope had its chance."""

    @property
    def has_copy(self) -> bool | None:
        """None if that can't be known."""
        if any(each.likeness == Likeness.PICTURE for each in self.matches.values()):
            return True
        return False if self.is_exhaustive else None

    def ahead_of(self, similar: Hits, marked: Ids = NO_IDS) -> Hits:
        ids = np.fromiter(self.matches, np.int64)
        scores = np.array([each.score for each in self.matches.values()], np.float32)
        confirmed = Hits(ids, 1 - scores).without(marked)
        names = [*(self.matches[each].likeness for each in confirmed.ids.tolist()), SIMILAR]
        hits = confirmed.followed_by(similar)
        is_whole = len(similar) >= (similar.total or 0)
        tiers = {str(name): names.index(name) for name in names}
        return Hits(hits.ids, hits.distances, len(hits) if is_whole else similar.total, tiers)

    def to_json(self) -> dict[str, Any]:
        matches = [[content, vars(match)] for content, match in self.matches.items()]
        return {"matches": matches, "is_exhaustive": self.is_exhaustive}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        matches = {content: Match(**match) for content, match in stored["matches"]}
        return cls(matches, stored["is_exhaustive"])


def finder_for(catalog: Catalog, index: Index) -> Finder:
    return Finder(index, partial(_grey_thumbnail, catalog))


def _grey_thumbnail(catalog: Catalog, content: int) -> Pixels | None:
    with catalog.reading() as db:
        hash = content_ids.hashes_of(db, [content]).get(content)
    try:
        data = thumbnails.read(catalog, None, hash or "")
    except LookalikeError:
        return None
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE))
