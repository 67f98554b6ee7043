"""These functions tell when a query asks for an object, and where each result shows it."""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np

from lookalike.derived import features, thumbnails
from lookalike.errors import ConflictError
from lookalike.indexes import EncodedQuery, Hits
from lookalike.library.items import Item, PartMap, by_ids
from lookalike.library.lookup import Entry
from lookalike.methods import HasRegions, Locates, Method
from lookalike.methods.keypoints import Likeness
from lookalike.pictures import Box, Position, Selection
from lookalike.retrieval.confirming import LARGEST_PART, Findings, is_small_crop
from lookalike.retrieval.query import Query
from lookalike.storage.backend import Backend

_LARGEST_BOX = 0.8
"""A larger one only trims a picture's edges."""
_CLOSE_WHOLE, _FARTHEST_PART, _MARGIN = 0.5, 0.6, 0.1
"""Cosine distances, by which an example without a box is taken for a single object."""


def is_boxed(query: Query) -> bool:
    """Tell whether the user has put a box around something in any example."""
    crops = (each.selection.crop for each in query.examples)
    return not query.descriptions and any(each and each.area <= _LARGEST_BOX for each in crops)


def distance_to_beat(whole: Hits) -> float | None:
    """Return how near a part must be to outdo the nearest whole picture. None if that is close."""
    if not len(whole) or whole.distances[0] < _CLOSE_WHOLE:
        return None
    return min(float(whole.distances[0]) - _MARGIN, _FARTHEST_PART)


def is_small(backend: Backend, method: Method, query: EncodedQuery, hits: Hits) -> bool:
    """Tell whether any of the hits matches the query with only a small part of itself."""
    with backend.reading() as db:
        found = [*by_ids(db, hits.ids.tolist()).values()]
    return any(box.area < LARGEST_PART for box in boxes(backend, method, query, found).values())


def is_cut_out(findings: Findings, parts: PartMap) -> bool:
    """Tell whether a query is confirmed as a small part of each picture that it is from.

    Pages and very long pictures don't count, since a whole photo is a small part of those too.
    """
    same = {id: each for id, each in findings.matches.items() if each.likeness == Likeness.PICTURE}
    return all(map(is_small_crop, same.values())) and any(
        not each.is_page and id not in parts.contents for id, each in same.items()
    )


def boxes(
    backend: Backend, method: Method, query: EncodedQuery, items: Sequence[Item]
) -> dict[str, Box]:
    """Return where each item, by hash, matches the query, in its whole picture.

    The nearest example or description that matches a region counts.
    """
    if not isinstance(method, HasRegions):
        return {}
    with backend.reading() as db:
        is_sound, batch = features.batch_of(db, method, [each.hash for each in items])
    distances = np.array([method.distances(each, batch) for each in query.features])
    found = {}
    for item, rows, its in zip(compress(items, is_sound), batch, distances.T, strict=True):
        located = (method.locate(query.features[each], rows) for each in its.argsort().tolist())
        if box := next(filter(None, located), None):
            found[item.hash] = box.within(item.box)
    return found


def box_at(backend: Backend, entry: Entry, x: float, y: float, position: Position | None) -> Box:
    """Return the box around the thing at a point. A long picture is looked at in one tile."""
    able = (each for each in backend.methods if isinstance(each, Locates) and each.is_prepared)
    if not (method := next(able, None)):
        raise ConflictError(
            "To select things by a tap, index a collection with the method objects."
        )
    middle = x, y
    if tile := min(entry.tiles, key=lambda each: math.dist(each.middle, middle), default=None):
        x, y = np.clip([(x - tile.left) / tile.width, (y - tile.top) / tile.height], 0, 1).tolist()
    data = thumbnails.original_or_thumbnail(backend, entry.collection_id, entry.hash, position)
    return method.box_at(backend.decode(data, Selection(tile), method.side), x, y).within(tile)
