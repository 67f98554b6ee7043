"""This module joins the matches of a clip's frames into one for each file, at one offset."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from lookalike.library import items
from lookalike.methods.keypoints import Likeness, Match
from lookalike.methods.keypoints.moment_finding import REACH
from lookalike.storage.backend import Backend

_SAME_OFFSET = 0.25
_RIVAL = 0.8
"""The share of a frame's best score in a file that makes another moment a candidate."""
_Frames = Mapping[float, Mapping[int, Match]]
"""The matches of each frame of a clip, by that frame's time and then by item."""


def joined(backend: Backend, frames: _Frames) -> dict[int, Match]:
    """Return one match for each file, by item. In a video, its time is where the clip starts.

    A video is the same picture if more than half of the frames are, in their order and spacing.
    A still or a document is only if all are.
    """
    with backend.reading() as db:
        found = items.by_ids(db, {id for matches in frames.values() for id in matches})
        by_file = defaultdict[str, list[tuple[int, Match]]](list)
        for at, matches in frames.items():
            for id in matches.keys() & found.keys():
                match, position = matches[id], matches[id].position or found[id].position
                if position and position.time is not None:
                    match = replace(match, time=position.time)
                by_file[found[id].content].append((id, replace(match, clip_time=at)))
        indexed = {file: [each.time or 0 for each in items.positions(db, file)] for file in by_file}
    return dict(_best(every, indexed[file], len(frames)) for file, every in by_file.items())


def _best(
    every: Sequence[tuple[int, Match]], indexed: Sequence[float], count: int
) -> tuple[int, Match]:
    """Return the match whose offset the frames agree on best, with their joint verdict."""
    every = sorted(every, key=lambda pair: (pair[1].score, pair[0]))
    # In a pan, the frames around the right one show much of it too.
    highest = {match.clip_time: match.score for _, match in every}
    every = [(id, each) for id, each in every if each.score >= _RIVAL * highest[each.clip_time]]
    by_score = [match for _, match in every]

    def agreeing(match: Match) -> list[Match]:
        return [*{e.clip_time: e for e in by_score if _agrees(e, _offset(match), indexed)}.values()]

    def support(match: Match) -> tuple[float, float]:
        exact = [e for e in agreeing(match) if abs(_offset(e) - _offset(match)) <= _SAME_OFFSET]
        return sum(each.score for each in (*agreeing(match), *exact)), match.score

    id, best = max(every, key=lambda pair: support(pair[1]))
    others = agreeing(best)
    same = sum(each.likeness == Likeness.PICTURE for each in others)
    is_same = same == count or (best.time is not None and same > count / 2)
    joint = replace(
        best,
        likeness=Likeness.PICTURE if is_same else Likeness.SCENE,
        score=sum(each.score for each in others) / count,
    )
    if best.time is None:
        return id, joint
    return id, replace(joint, time=round(max(_offset(best), 0), 3), frame_time=best.time)


def _offset(match: Match) -> float:
    return (match.time or 0) - (match.clip_time or 0)


def _agrees(match: Match, offset: float, indexed: Sequence[float]) -> bool:
    """Tell whether a frame was found where the offset puts it, or in the same still stretch."""
    if match.time is None:
        return True
    expected = offset + (match.clip_time or 0)
    is_same_stretch = bisect_right(indexed, expected) == bisect_right(indexed, match.time)
    return is_same_stretch or abs(expected - match.time) <= REACH / 2
