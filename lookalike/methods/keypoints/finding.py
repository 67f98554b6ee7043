"""This module finds a query's matches: votes name the candidates, and each is verified."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from lookalike import cores
from lookalike.arrays import Array, Pixels
from lookalike.indexes import NO_IDS, ContentSet, EncodedQuery, IdFilter, Ids, Index
from lookalike.media.decoding import WORKING_SIDE
from lookalike.methods.keypoints.alignment import Alignment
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
AT_ONCE = 20
_MOST, _MOST_VOTED = 480, 4000
_TRIED_WHOLE = 2
_MOST_ORIGINALS = 6
_OF_A_GROUP = 4
_FIRST_OF_A_FILE, _OF_A_FILE = 6, 40
"""All the frames of a fixed camera match, and would leave no time for other files."""


@dataclass(frozen=True)
class Finder:
    index: Index
    thumbnail: Callable[[int], Pixels | None]
    """A content's grey pixels, at the size at which its points were found."""
    original: Callable[[int], Pixels | None]
    """The same from its file, large enough to show small print, unless it is offline."""
    masters: Callable[[Ids], Mapping[int, int]] = lambda _: {}
    """For each of these contents that is in a group of copies, the best one of that group."""
    files: Callable[[Ids], Ids] = lambda ids: ids
    """The content that each item lies in."""
    _votes: dict[tuple[Probe, ContentSet | None], Ids] = field(default_factory=dict, repr=False)
    _aligned: dict[tuple[Probe, int], Alignment | None] = field(default_factory=dict, repr=False)

    def candidates(self, probe: Probe, k: int, within: ContentSet | None = None) -> Ids:
        return self.index.search(EncodedQuery([probe.points.rows]), k, IdFilter(within)).ids

    def voted(self, probe: Probe, within: ContentSet | None) -> Ids:
        """Return all the candidates that may be verified. The votes are counted only once."""
        if (probe, within) not in self._votes:
            ids = self.candidates(probe, _MOST_VOTED, within)
            self._votes[probe, within] = self._few_of_each_file(ids, _OF_A_FILE)[:_MOST]
        return self._votes[probe, within]

    def first_of(self, voted: Ids) -> Ids:
        """Return the candidates to verify first. One long file can't take all the places."""
        varied = self._few_of_each_file(voted, _FIRST_OF_A_FILE)
        return np.union1d(voted[:AT_ONCE], varied[:AT_ONCE])

    def alignments(self, probe: Probe, ids: Ids) -> dict[int, Alignment | None]:
        """Return how each content's points align with the probe's. Each is worked out only once."""
        new = np.array([each for each in ids.tolist() if (probe, each) not in self._aligned], "i8")
        features = self._features(new)
        aligned = cores.share(partial(aligned_with, probe), features.values())
        self._aligned.update(zip(((probe, each) for each in features), aligned, strict=True))
        return {each: self._aligned.get((probe, each)) for each in ids.tolist()}

    def matches(self, probe: Probe, within: ContentSet | None, suggested: Ids) -> dict[int, Match]:
        """Return the matches among the index's candidates and the best of the `suggested`."""
        return dict(self._reread(probe, self._confirmed(probe, within, suggested[:SUGGESTED])))

    def _confirmed(
        self, probe: Probe, within: ContentSet | None, suggested: Ids
    ) -> dict[int, Match]:
        """Verify candidates in order, for as long as some match. A group of copies counts once."""
        voted = self.voted(probe, within)
        likeliest = {*voted[:_TRIED_WHOLE].tolist(), *suggested[:_TRIED_WHOLE].tolist()}
        masters = self.masters(np.union1d(voted, suggested))
        voted, suggested = (_few_of_each(each, masters, _OF_A_GROUP) for each in (voted, suggested))
        batch = np.union1d(self.first_of(voted), suggested)
        rest, confirmed = voted[~np.isin(voted, batch)], dict[int, Match]()
        while len(batch):
            found = self._verified(probe, batch, likeliest)
            confirmed |= {id: each for id, each in found.items() if masters.get(id, id) == id}
            for content, match in sorted(found.items(), key=lambda pair: -pair[1].score):
                master = masters.get(content, content)
                if master != content and self.index.contents(within).find(np.array([master]))[0][0]:
                    carried = confirmed.get(master) or self._carried(probe, content, match, master)
                    if carried and carried.likeness == match.likeness:
                        confirmed[master] = carried
                        continue
                confirmed[content] = match
            goes_on = len(found) >= AT_ONCE // 4
            batch, rest = (rest[:AT_ONCE], rest[AT_ONCE:]) if goes_on else (NO_IDS, rest)
        return confirmed

    def _verified(self, probe: Probe, ids: Ids, likeliest: set[int]) -> dict[int, Match]:
        def match_with(content: int) -> Match | None:
            pixels = self.thumbnail(content)
            return None if pixels is None else verify(probe, pixels, aligned[content])

        aligned = self.alignments(probe, ids)
        promising = [each for each in aligned if aligned[each] or each in likeliest]
        matches = zip(promising, cores.share(match_with, promising), strict=True)
        return {content: match for content, match in matches if match}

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

    def _few_of_each_file(self, ids: Ids, most: int) -> Ids:
        is_part = (files := self.files(ids)) != ids
        pairs = zip(ids[is_part].tolist(), files[is_part].tolist(), strict=True)
        return _few_of_each(ids, dict(pairs), most)

    def _features(self, ids: Ids) -> dict[int, Array]:
        known = ids[self.index.contents().find(ids)[0]]
        return dict(zip(known.tolist(), self.index.features(known), strict=True))


def _few_of_each(ids: Ids, groups: Mapping[int, int], most: int) -> Ids:
    """Leave out all but the first few of each group."""
    if not groups:
        return ids
    seen = Counter[int]()

    def is_early(content: int) -> bool:
        seen[group := groups.get(content, content)] += 1
        return seen[group] <= most

    return np.fromiter(filter(is_early, ids.tolist()), np.int64)
