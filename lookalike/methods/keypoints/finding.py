"""From a query to its confirmed matches: votes name the candidates, and each is verified."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lookalike.arrays import Array, Pixels
from lookalike.indexes import NO_IDS, ContentSet, EncodedQuery, Filter, Ids, Index
from lookalike.methods.keypoints.probe import Probe
from lookalike.methods.keypoints.verification import Match, aligned_with, verify

SUGGESTED = 15
"""How many of another method's best are worth verifying too."""
_AT_ONCE = 20
_MOST = 480
_TRIED_WHOLE = 2


@dataclass(frozen=True)
class Finder:
    index: Index
    thumbnail: Callable[[int], Pixels | None]
    """A content's grey pixels, at the size at which its points were found."""

    def candidates(self, probe: Probe, k: int, within: ContentSet | None = None) -> Ids:
        return self.index.search(EncodedQuery([probe.points.rows]), k, Filter(within)).ids

    def matches(
        self,
        probes: Sequence[Probe],
        within: ContentSet | None = None,
        suggested: Ids = NO_IDS,
    ) -> dict[int, Match]:
        """By content, each with the example that it matches best."""
        every = [
            (content, replace(match, example=number))
            for number, probe in enumerate(probes)
            for content, match in self._confirmed(probe, within, suggested[:SUGGESTED])
        ]
        return dict(sorted(every, key=lambda pair: pair[1].score))

    def _confirmed(
        self, probe: Probe, within: ContentSet | None, suggested: Ids
    ) -> Iterator[tuple[int, Match]]:
        """It goes on down the list for as long as it keeps finding some."""
        voted = self.candidates(probe, _MOST, within)
        likeliest = {*voted[:_TRIED_WHOLE].tolist(), *suggested[:_TRIED_WHOLE].tolist()}
        batch, rest = np.union1d(voted[:_AT_ONCE], suggested), voted[_AT_ONCE:]
        rest = rest[~np.isin(rest, suggested)]
        while len(batch):
            found = list(self._verified(probe, batch, likeliest))
            yield from found
            goes_on = len(found) >= _AT_ONCE // 4
            batch, rest = (rest[:_AT_ONCE], rest[_AT_ONCE:]) if goes_on else (NO_IDS, rest)

    def _verified(self, probe: Probe, ids: Ids, likeliest: set[int]) -> Iterator[tuple[int, Match]]:
        known = ids[self.index.contents().find(ids)[0]]
        features: dict[int, Array] = dict(
            zip(known.tolist(), self.index.features(known), strict=True)
        )
        for content in ids.tolist():
            aligned = aligned_with(probe, features[content]) if content in features else None
            if not (aligned or content in likeliest) or (pixels := self.thumbnail(content)) is None:
                continue
            if match := verify(probe, pixels, aligned):
                yield content, match
