"""This module holds confirmed matches, and gives the verifier the pictures that it needs."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import cv2
import numpy as np

from lookalike.arrays import Pixels
from lookalike.derived import thumbnails
from lookalike.derived.content import StoredContent
from lookalike.errors import LookalikeError
from lookalike.indexes import Hits, Ids, Index
from lookalike.library import items, lookup
from lookalike.library.items import Item
from lookalike.library.scopes import Scope
from lookalike.media.excerpts import Excerpt
from lookalike.methods.keypoints import Finder, Likeness, Match, Moment, MomentFinder, PartFinder
from lookalike.methods.keypoints.differences import FINE_SIDE
from lookalike.methods.keypoints.probe import grey_of
from lookalike.pictures import Box, Selection
from lookalike.retrieval import grouping
from lookalike.storage.backend import Backend

SIMILAR = "looks similar"
LARGEST_PART = 0.3
"""What fills less of a picture than this is taken for an object in it."""
ONLY_IN_TIME = (
    "The two look the same, but their files give different times. "
    "It is another shot, unless you have corrected one of the times."
)
_AS_A_COPY = 0.9
_REGION_SIDE = 448
_OTHERS_KEPT = 20


@dataclass(frozen=True)
class Findings:
    """Findings are the confirmed matches of a query."""

    matches: Mapping[int, Match] = field(default_factory=dict)
    """By content id, the best first."""
    is_exhaustive: bool = False
    """Whether every picture of the scope had its chance."""
    verified: Mapping[int, Match] = field(default_factory=dict)
    """The same matches, each as it was judged without the others. This isn't stored."""
    has_unchecked: bool = False
    """Whether a promising region or moment couldn't be checked, as when its file is offline."""

    @property
    def has_copy(self) -> bool | None:
        """Return whether the very picture was found, or None if that can't be known."""
        of_query = [each for each in self.matches.values() if each.example is not None]
        if any(each.likeness == Likeness.PICTURE for each in of_query):
            return True
        # A small part can't always tell its own picture from another shot of the scene.
        may_be_crop = any(each.is_small and each.likeness == Likeness.SCENE for each in of_query)
        may_be_retimed = any(map(differs_only_in_time, of_query))
        return False if self.is_exhaustive and not (may_be_crop or may_be_retimed) else None

    def sources(self) -> dict[int, int]:
        """Return, by example, the content that it came from. One that merely shows it is none.

        Nor is one of which it is only a small part, since that looks like other things.
        """
        return {
            match.example: content
            for content, match in reversed(list(self.matches.items()))
            if match.example is not None and match.likeness == Likeness.PICTURE and not match.tile
            if not match.position
            if (match.share > 0.5 or not match.is_page) and not is_small_crop(match)
        }

    def ahead_of(self, similar: Hits, marked: Ids) -> Hits:
        """Fuse by sections: put the unmarked matches first, and then the rest of a ranking."""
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
        return {
            "matches": matches,
            "is_exhaustive": self.is_exhaustive,
            "has_unchecked": self.has_unchecked,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        matches = {content: Match(**match) for content, match in stored["matches"]}
        return cls(
            matches, stored["is_exhaustive"], has_unchecked=stored.get("has_unchecked", False)
        )


def differs_only_in_time(match: Match) -> bool:
    """Tell whether a second shot agrees so well that it may be a copy with a corrected clock."""
    return match.is_second_shot and match.quality >= _AS_A_COPY


def is_small_crop(match: Match) -> bool:
    """Tell whether the query is a small part of a picture, with little else such as a page."""
    in_query = cv2.contourArea(match.outline_in_query.astype(np.float32))
    return match.share < LARGEST_PART and in_query > 0.5


def finder_for(backend: Backend, index: Index, scope: Scope | None) -> Finder:
    """Return a finder. Given a scope, it names the best of each group of copies there."""
    finder = Finder(index, partial(grey_thumbnail, backend), partial(_grey_original, backend))
    return replace(finder, masters=partial(_masters, backend, scope)) if scope else finder


def part_finder_for(backend: Backend, finder: Finder) -> PartFinder:
    return PartFinder(finder, partial(_grey_original, backend, side=_REGION_SIDE))


def moment_finder_for(backend: Backend, finder: Finder) -> MomentFinder:
    return MomentFinder(finder, partial(_moments, backend), partial(_excerpt, backend))


def by_content(backend: Backend, matches: Mapping[int, Match]) -> dict[int, Match]:
    """Turn matches with items into each content's best one, located in the whole picture."""
    with backend.reading() as db:
        found = items.by_ids(db, matches)
    every = defaultdict(list)
    for id in sorted(found, key=lambda id: (*matches[id].merit, id), reverse=True):
        item = found[id]
        position = vars(item.position) if item.position and not matches[id].position else {}
        every[items.id_of(item.content)].append(replace(matches[id].within(item.box), **position))
    return {
        content: replace(best, others=[vars(m) for m in rest[:_OTHERS_KEPT] if m.position])
        for content, (best, *rest) in every.items()
    }


def areas_of(backend: Backend, ids: Collection[int]) -> dict[int, int]:
    """Return how many pixels each content has, if there are several to choose from."""
    if len(ids) < 2:
        return {}
    with backend.reading() as db:
        return items.areas_of(db, ids)


def grey_thumbnail(backend: Backend, item_id: int) -> Pixels | None:
    """Return an item's thumbnail in grey, unless it is lost."""
    with suppress(LookalikeError):
        if item := _item(backend, item_id):
            data = np.frombuffer(thumbnails.read(backend, item.hash), np.uint8)
            return np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))
    return None


def _grey_original(
    backend: Backend, item_id: int, region: Box | None = None, side: int = FINE_SIDE
) -> Pixels | None:
    with suppress(LookalikeError):
        if item := _item(backend, item_id):
            data = StoredContent(backend, item.content).encoded(item.position)
            box = region.within(item.box) if region else item.box
            return grey_of(backend.decode(data, Selection(box), side))
    return None


def _moments(backend: Backend, ids: Ids) -> dict[int, Moment]:
    """Return where the items lie that are frames, in videos whose frames this user may see."""
    with backend.reading() as db:
        moments = {
            id: Moment(item.content, item.position.time)
            for id, item in items.by_ids(db, set(ids.tolist())).items()
            if item.position and item.position.time is not None
        }
        videos = {each.video for each in moments.values()}
        withheld = {each for each in videos if lookup.withholds_positions(db, each)}
    return {id: each for id, each in moments.items() if each.video not in withheld}


def _excerpt(backend: Backend, video: str, start: float, stop: float) -> Excerpt | None:
    with suppress(LookalikeError):
        return backend.decoders.excerpt(StoredContent(backend, video).file, start, stop)
    return None


def _masters(backend: Backend, scope: Scope, ids: Ids) -> dict[int, int]:
    with backend.reading() as db:
        return grouping.masters(db, scope, ids)


def _item(backend: Backend, item_id: int) -> Item | None:
    with backend.reading() as db:
        return items.by_ids(db, [item_id]).get(item_id)
