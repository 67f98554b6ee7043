"""This re-ranker looks again at the best regions, each cut out and enlarged."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from lookalike import cores
from lookalike.arrays import Array, Floats
from lookalike.derived import thumbnails
from lookalike.errors import LookalikeError
from lookalike.indexes import EncodedQuery, Hits
from lookalike.library import items
from lookalike.library.items import Item
from lookalike.media import decode
from lookalike.methods import Locates, SearchContext
from lookalike.pictures import Bitmap, Selection
from lookalike.storage.backend import Backend

_WEIGHT = 0.6
_MEASURED = WeakKeyDictionary[EncodedQuery, dict[int, float]]()
"""The enlarged regions' distances are kept while the query lives, for its later rounds."""


@dataclass(frozen=True)
class Rescoring:
    """Rescoring describes each hit's region again by itself, and compares it with the examples.

    A small object has too few patches in its scene to be told from others of its kind.
    A cut-out region lacks its context, so it can bring a hit nearer, but never move it away.
    """

    backend: Backend
    method: Locates
    examples: Callable[[], Sequence[Bitmap]]
    """Gives what is selected of each example."""

    @property
    def shortlist(self) -> int:
        return 40

    def rerank(self, query: EncodedQuery, hits: Hits, context: SearchContext) -> Hits:
        known, ids = _MEASURED.setdefault(query, {}), hits.ids.tolist()
        if new := [each for each in ids if each not in known]:
            features = context.index.features(np.array(new))
            with suppress(LookalikeError):  # An example has gone, but its features still rank.
                known |= self._measured(query, dict(zip(new, features, strict=True)))
        enlarged = np.array([known.get(each, np.inf) for each in ids], np.float32)
        distances = hits.distances + _WEIGHT * np.minimum(enlarged - hits.distances, 0)
        return replace(hits, distances=distances)[np.argsort(distances, kind="stable")]

    def _measured(self, query: EncodedQuery, features: dict[int, Array]) -> dict[int, float]:
        wanted: Floats = np.mean([self.method.describe_part(each) for each in self.examples()], 0)
        with self.backend.reading() as db:
            found = items.by_ids(db, features)

        def distance_to(item: Item) -> float:
            if not (data := thumbnails.stored(self.backend, item.hash)):
                return np.inf
            box = self.method.locate(query.features[0], features[item.id])
            part = self.method.describe_part(decode(data, Selection(box)))
            return max(1 - float(part @ wanted), 0)

        return dict(zip(found, cores.share(distance_to, found.values()), strict=True))
