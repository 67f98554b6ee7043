"""This module joins the matches of a query that spans several tiles of a very long picture."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from lookalike.library import items
from lookalike.methods.keypoints import Match
from lookalike.methods.keypoints.alignment import mapped
from lookalike.storage.backend import Backend

_MOST_APART = 0.03
"""By how much of the query two tiles may disagree about a point that both show."""


def across_tiles(
    backend: Backend, best: Mapping[int, Match], by_item: Mapping[int, Match]
) -> dict[int, Match]:
    """Return each content's `best` match, joined with the matches of its neighbouring tiles."""
    with backend.reading() as db:
        found = items.by_ids(db, by_item)
    of_tiles = defaultdict(list)
    for id, item in sorted(found.items()):
        if item.box:
            of_tiles[items.id_of(item.content)].append(by_item[id].within(item.box))
    return {
        content: _joined(match, of_tiles[content]) if match in of_tiles[content] else match
        for content, match in best.items()
    }


def _joined(best: Match, every: list[Match]) -> Match:
    kind = best.example, best.likeness
    rest = [each for each in every if each != best and (each.example, each.likeness) == kind]
    chain = [best]
    while beside := [each for each in rest if any(_continues(each, one) for one in chain)]:
        chain, rest = chain + beside, [each for each in rest if each not in beside]
    if len(chain) == 1:
        return best
    corners = np.concatenate([each.outline for each in chain]).astype(np.float32)
    in_query = np.concatenate([each.outline_in_query for each in chain])
    if (transform := cv2.findHomography(in_query, corners)[0]) is None:
        return best
    outline = cv2.convexHull(corners).reshape(-1, 2).astype(float).round(6).tolist()
    whole = replace(best, outline=outline, transform=transform.tolist())
    # Tiles overlap, so their scores can't be added: their mean for an area counts for all of it.
    density = sum(each.score for each in chain) / sum(each.share for each in chain)
    return replace(whole, score=float(np.clip(density * whole.share, best.score, 0.9999)))


def _continues(one: Match, other: Match) -> bool:
    """Tell whether two matches overlap, and show the same part of the query there."""
    area, common = cv2.intersectConvexConvex(
        np.array(one.outline, np.float32), np.array(other.outline, np.float32)
    )
    if area <= 0:
        return False
    here, there = (mapped(np.linalg.inv(each.transform), common) for each in (one, other))
    return bool(np.abs(here - there).max() < _MOST_APART)
