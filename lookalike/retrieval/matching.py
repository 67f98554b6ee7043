"""This module finds the confirmed matches of a request's examples and relevant marks."""

from dataclasses import replace

import numpy as np

from lookalike.arrays import Array
from lookalike.indexes import (
    EncodedQuery,
    IdFilter,
    Ids,
    Index,
)
from lookalike.methods import Locates
from lookalike.methods.keypoints import REGIONS, Match, Probe, SmallMatches, in_order
from lookalike.methods.keypoints.probe import ENOUGH_POINTS
from lookalike.pictures import Box
from lookalike.retrieval import clips, confirming, joining, second_shots
from lookalike.retrieval.confirming import Findings
from lookalike.retrieval.plan import Plan
from lookalike.retrieval.request import Corpus, Request


def confirm(plan: Plan, corpus: Corpus, request: Request, index: Index, suggested: Ids) -> Findings:
    """Verify the index's candidates, and the best of the `suggested`, against each example.

    An example that matches no large part of another picture is then sought as a small part.
    Around a promising frame, its video is searched for the very frame.
    The latest relevant marks serve as further examples.
    """
    probes, examples, within = request.probes(), request.query.example_ids, corpus.within
    finder = confirming.finder_for(corpus.backend, index, corpus.scope if plan.groups else None)
    finder = replace(finder, files=corpus.parts.contents_of)
    part_finder = confirming.part_finder_for(corpus.backend, finder)
    moment_finder = confirming.moment_finder_for(corpus.backend, finder)
    has_unchecked = False

    def large_matches(probe: Probe, own: Ids) -> dict[int, Match]:
        nonlocal has_unchecked
        if probe.clip:
            by_time = {at: large_matches(each, own) for at, each in probe.clip.items()}
            return clips.joined(corpus.backend, by_time)
        found = finder.matches(probe, within, suggested)
        if not corpus.parts:
            return found
        moments = moment_finder.matches(probe, within, suggested, found, own)
        has_unchecked |= moments.has_unchecked
        return found | moments.matches

    def small_matches(probe: Probe, query: Array | None) -> SmallMatches:
        return part_finder.matches(probe, within, _regions(plan, corpus, index, query))

    is_here = index.contents(within).find(examples)[0] | np.isin(examples, suggested)
    themselves = [number for number in probes if is_here[number]]
    every = list[tuple[int, Match]]()
    for number, probe in probes.items():
        own = corpus.parts.with_parts(examples[[number]])
        found = large_matches(probe, own)
        is_whole_file = number in themselves and number in request.whole
        if not is_whole_file and all(m.is_small or id in own for id, m in found.items()):
            small = small_matches(probe, _part_query(plan, request, number))
            found |= small.matches
            has_unchecked |= bool(small.unchecked - found.keys())
        every += [(id, replace(match, example=number)) for id, match in found.items()]
    for mark in request.relevant():
        found = finder.matches(mark.probe, within, suggested)
        if mark.part is not None:
            found |= small_matches(mark.probe, mark.part).matches
        every += [(id, match.of_mark()) for id, match in found.items() if id not in request.marked]
    matches = dict(sorted(every, key=lambda pair: pair[1].merit))
    best = confirming.by_content(corpus.backend, matches)
    matches = joining.across_tiles(corpus.backend, best, matches) if corpus.parts else best
    others = {id: match for id, match in matches.items() if id not in examples[themselves]}
    matches = second_shots.told_apart(corpus.backend, others, request.shot_of)
    for number in sorted(themselves, key=lambda each: each in request.whole):
        content, position = int(examples[number]), request.positions.get(number)
        itself = Match.of_itself(number, request.crops.get(number), position)
        if position and (other := best.get(content)):
            itself = replace(itself, others=[vars(replace(other, others=[])), *other.others])
        matches[content] = itself
    has_detail = min((len(each.points) for each in probes.values()), default=0) >= ENOUGH_POINTS
    ordered = in_order(matches, confirming.areas_of(corpus.backend, matches))
    is_exhaustive = has_detail and plan.misses_nothing and not has_unchecked
    return Findings(ordered, is_exhaustive, matches, has_unchecked)


def _part_query(plan: Plan, request: Request, number: int) -> Array | None:
    features = request.query.features if plan.locates else request.part_features()
    return features[number] if len(features) else None


def _regions(plan: Plan, corpus: Corpus, confirmable: Index, query: Array | None) -> dict[int, Box]:
    """Return, by item, the regions that the plan's locating method finds nearest to a query."""
    locating = plan.ranking if plan.locates else plan.locating
    if query is None or not (locating and isinstance(method := locating.method, Locates)):
        return {}
    if not (index := corpus.index_of(locating)):
        return {}
    ids = index.search(EncodedQuery([query]), REGIONS, IdFilter(corpus.within)).ids
    ids = ids[confirmable.contents(corpus.within).find(ids)[0]]  # The rest came after the round.
    found = zip(ids.tolist(), index.features(ids), strict=True)
    return {item: method.locate(query, rows) for item, rows in found}
