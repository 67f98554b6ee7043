"""This module finds a query's matches: votes name the candidates, and each is verified."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from lookalike.arrays import Array, Pixels
from lookalike.indexes import NO_IDS, ContentSet, EncodedQuery, IdFilter, Ids, Index
from lookalike.media.decoding import WORKING_SIDE
from lookalike.methods.keypoints.probe import Probe
from lookalike.methods.keypoints.verification import (
    SURE,
    Likeness,
    Match,
    aligned_with,
    has_other_small_print,
    match_by,
    verify,
    whole_onto,
)

SUGGESTED = 15
"""How many of another method's best are worth verifying too."""
_AT_ONCE = 20
_MOST = 480
_TRIED_WHOLE = 2
_MOST_ORIGINALS = 6
_OF_A_GROUP = 4


@dataclass(frozen=True)
class Finder:
    index: Index
    thumbnail: Callable[[int], Pixels | None]
    """A content's grey pixels, at the size at which its points were found."""
    original: Callable[[int], Pixels | None]
    """The same from its file, large enough to show small print, unless it is offline."""
    masters: Callable[[Ids], Mapping[int, int]] = lambda _: {}
    """For each of these contents that is in a group of copies, the best one of that group."""

    def candidates(self, probe: Probe, k: int, within: ContentSet | None = None) -> Ids:
        return self.index.search(EncodedQuery([probe.points.rows]), k, IdFilter(within)).ids

    def matches(
        self, probes: Mapping[int, Probe], within: ContentSet | None, suggested: Ids
    ) -> dict[int, Match]:
        """Return each content's best match with any of the examples, which come by number."""
        every = [
            (content, replace(match, example=number))
            for number, probe in probes.items()
            for content, match in self._reread(
                probe, self._confirmed(probe, within, suggested[:SUGGESTED])
            )
        ]
        return dict(sorted(every, key=lambda pair: pair[1].score))

    def _confirmed(
        self, probe: Probe, within: ContentSet | None, suggested: Ids
    ) -> dict[int, Match]:
        """Verify candidates in order, for as long as some match. A group of copies counts once."""
        voted = self.candidates(probe, _MOST, within)
        likeliest = {*voted[:_TRIED_WHOLE].tolist(), *suggested[:_TRIED_WHOLE].tolist()}
        masters = self.masters(np.union1d(voted, suggested))
        voted, suggested = (_few_of_each(each, masters) for each in (voted, suggested))
        batch, rest = np.union1d(voted[:_AT_ONCE], suggested), voted[_AT_ONCE:]
        rest, confirmed = rest[~np.isin(rest, suggested)], dict[int, Match]()
        while len(batch):
            found = dict(self._verified(probe, batch, likeliest))
            confirmed |= {id: each for id, each in found.items() if masters.get(id, id) == id}
            for content, match in sorted(found.items(), key=lambda pair: -pair[1].score):
                master = masters.get(content, content)
                if master != content and self.index.contents(within).find(np.array([master]))[0][0]:
                    carried = confirmed.get(master) or self._carried(probe, content, match, master)
                    if carried and carried.likeness == match.likeness:
                        confirmed[master] = carried
                        continue
                confirmed[content] = match
            goes_on = len(found) >= _AT_ONCE // 4
            batch, rest = (rest[:_AT_ONCE], rest[_AT_ONCE:]) if goes_on else (NO_IDS, rest)
        return confirmed

    def _verified(self, probe: Probe, ids: Ids, likeliest: set[int]) -> Iterator[tuple[int, Match]]:
        features = self._features(ids)
        for content in ids.tolist():
            aligned = aligned_with(probe, features[content]) if content in features else None
            if not (aligned or content in likeliest) or (pixels := self.thumbnail(content)) is None:
                continue
            if match := verify(probe, pixels, aligned):
                yield content, match

    def _carried(self, probe: Probe, copy: int, match: Match, master: int) -> Match | None:
        """Turn a match with a copy into one with its master, which may share too few points."""
        features = self._features(np.array([copy, master]))
        small, large = self.thumbnail(copy), self.thumbnail(master)
        if small is None or large is None or len(features) < 2:
            return None
        aligned = aligned_with(Probe.of_stored(small, features[copy]), features[master])
        onward = aligned.matrix if aligned and len(aligned) >= SURE else whole_onto(small, large)
        if onward is None:
            return None
        return match_by(probe, large, onward @ match.matrix(probe.grey, small), match.likeness)

    def _reread(self, probe: Probe, found: dict[int, Match]) -> Iterator[tuple[int, Match]]:
        """Check the best matches of pages against their files. If any fails, so do the rest."""
        verdicts: list[bool] = []
        for content, match in sorted(found.items(), key=lambda pair: -pair[1].score):
            differs = False
            if match.is_page and match.likeness == Likeness.PICTURE:
                differs = any(verdicts)
                if len(verdicts) < _MOST_ORIGINALS:
                    original = self.original(content) if match.side >= WORKING_SIDE else None
                    differs = original is not None and has_other_small_print(probe, original, match)
                    verdicts.append(differs)
            yield content, replace(match, likeness=Likeness.FORM) if differs else match

    def _features(self, ids: Ids) -> dict[int, Array]:
        known = ids[self.index.contents().find(ids)[0]]
        return dict(zip(known.tolist(), self.index.features(known), strict=True))


def _few_of_each(ids: Ids, masters: Mapping[int, int]) -> Ids:
    """Leave out all but the first few contents of each group of copies."""
    seen = Counter[int]()

    def is_early(content: int) -> bool:
        seen[group := masters.get(content, content)] += 1
        return seen[group] <= _OF_A_GROUP

    return np.fromiter(filter(is_early, ids.tolist()), np.int64)
