"""This module turns a part of a stored ranking into a page of pictures."""

from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass, field, replace
from itertools import chain, groupby
from operator import attrgetter

import numpy as np
from sqlalchemy import Connection

from lookalike import notebooks
from lookalike.library import items, lookup
from lookalike.library.items import Item
from lookalike.library.lookup import Entry
from lookalike.methods import NamedPlan
from lookalike.methods.keypoints import Match
from lookalike.pictures import Box, Position
from lookalike.retrieval import grouping, locating
from lookalike.retrieval.coverage import Coverage
from lookalike.retrieval.plan import Plan
from lookalike.searches.hits import Hit
from lookalike.searches.stored import Round, Search

TOP = 20
FILE_FACTS = ("kind", "duration", "pages", "damage")
_SHOWN_IN_NOTEBOOK = 100


@dataclass(frozen=True)
class Result:
    rank: int
    picture: Entry
    distance: float
    tier: str | None
    copies: list[Entry]
    """Its other files in the collections that were searched: its copies, and its RAW file."""
    match: Match | None = None
    """Where it shows the query, if that is confirmed."""
    region: Box | None = None
    """The part that matched: around the match or the object, or else a long picture's tile."""
    item: Item = field(default=items.whole(""), repr=False, compare=False)
    """What was ranked: the whole picture, or a part of it."""
    hits: list[Hit] = field(default_factory=list)
    """The other good moments of a video, or pages of a document, in their order."""

    @property
    def position(self) -> Position | None:
        return (self.match and self.match.position) or self.item.position

    @property
    def time(self) -> float | None:
        """Return a video's best moment, in seconds."""
        return self.position.time if self.position else None

    @property
    def page(self) -> int | None:
        """Return a document's best page, from 1."""
        return self.position.page if self.position else None

    @property
    def is_located(self) -> bool:
        """Return whether its region says where the query is, and isn't merely a tile."""
        return bool(self.region and (self.match or self.region != self.item.box))


@dataclass(frozen=True)
class Page:
    search: Search = field(repr=False)
    round: Round = field(repr=False)
    plan: Plan = field(repr=False)
    methods: list[Coverage] = field(repr=False)
    """The methods that some collection of the scope has, the best first."""
    offset: int
    results: list[Result]
    advice: str | None = None
    """Why the query suits the method badly, if it does."""
    better_method: str | None = None
    """One of the scope's that would then do better."""
    thumbnail_of: Callable[[Entry], bytes] = field(default=lambda _: b"", repr=False, compare=False)
    new_pictures: int = 0
    """How many pictures have arrived or changed since the round was ranked, and aren't in it."""
    is_whole: bool = field(default=False, repr=False)
    """Whether it spans all of the round's ranking."""

    def to_rows(self) -> list[dict[str, object]]:
        """Return each result, for a data frame."""
        facts = ("id", "collection", "path", "label", "taken", "camera", "title", *FILE_FACTS)
        return [
            {"rank": each.rank, "distance": each.distance, "tier": each.tier}
            | {name: getattr(each.picture, name) for name in facts}
            | {"region": sides_of(each.region), "time": each.time, "page": each.page}
            | {"hits": [hit.page or hit.time for hit in each.hits]}
            for each in self.results
        ]

    def _repr_html_(self) -> str:
        figures = (
            notebooks.thumbnail(
                self.thumbnail_of(each.picture),
                f"{each.rank}. {each.picture.path} · {each.distance:.3f}",
            )
            for each in self.results[:_SHOWN_IN_NOTEBOOK]
        )
        summary = f"{len(self.results):,} of {self.total:,} results, by {self.search.method}."
        return notebooks.document(figures, filter(None, [summary, self.ranking_note, self.advice]))

    @property
    def reranked(self) -> bool:
        """Return whether neighbourhood re-ranking is on."""
        return self.plan.reranks

    @property
    def coverage(self) -> Coverage:
        return self.plan.coverage

    @property
    def is_poor(self) -> bool:
        """Return whether even the nearest result looks little like the query."""
        return self._is_poor_without(())

    @property
    def is_only_in_examples(self) -> bool:
        """Return whether an object is close to nothing but the pictures that it was taken from."""
        if not self.plan.locates or self.is_poor:
            return False
        sources = {each.hash for each in self.search.query.examples}
        shown = {each.item.hash for each in self.results if each.picture.hash in sources}
        return self._is_poor_without(sources | shown)

    def _is_poor_without(self, hashes: Iterable[str]) -> bool:
        ranking, found, left_out = self.plan.ranking, self.round.findings, items.ids_of(hashes)
        distances = self.round.ranking["distance"][~np.isin(self.round.ranking["id"], left_out)]
        is_confirmed = found and found.matches.keys() - set(left_out.tolist())
        if not (ranking and self.total and len(distances)) or self.round.marks or is_confirmed:
            return False
        nearest, method = float(distances.min()), ranking.method
        is_unlikely = self.plan.draws_line and nearest > method.text_limit(nearest)
        return is_unlikely or nearest > method.poor_distance

    @property
    def could_locate(self) -> bool:
        """Return whether `auto` compared a box with whole pictures, for want of their regions."""
        is_auto = isinstance(self.plan.method, NamedPlan)
        return is_auto and locating.is_boxed(self.search.query) and not self.plan.locates

    @property
    def total(self) -> int:
        """Return how many results there are to page through.

        Pictures that have left count if there are other pages, since they leave gaps in those.
        """
        return len(self.results) if self.is_whole else self.round.total

    @property
    def collections(self) -> list[str]:
        """Return the names of the collections that were searched."""
        return [each.name for each in self.coverage.logs]

    @property
    def not_searched(self) -> dict[str, str]:
        """Return the collections of the scope that weren't ranked, each with the reason.

        One in which `auto` looked only for copies is both here and in `collections`.
        """
        return dict(self.coverage.not_searched)

    @property
    def ranked_by(self) -> str | None:
        """Return the name of the method that ranked by likeness, or None if none did."""
        return self.plan.ranking.method.name if self.plan.ranking else None

    @property
    def ranking_note(self) -> str | None:
        """Say why `auto` or the default ranked by a weaker method than some collection has."""
        notes = self.plan.ranking_note, self.plan.regions_note if self.could_locate else None
        return " ".join(filter(None, notes)) or None

    @property
    def has_copy(self) -> bool | None:
        """Return whether the very picture is in the scope, or None if that isn't known now."""
        verdict = self.round.findings.has_copy if self.round.findings else None
        is_current = all(self.round.lengths.get(log.id) == log.length for log in self.plan.logs)
        # A box may be too small or too plain to be confirmed even in the picture that it is from.
        examples, searched = self.search.query.examples, {each.id for each in self.coverage.logs}
        is_from_here = any(
            each.selection.crop and each.collection_id in searched for each in examples
        )
        is_sure = is_current and self.plan.misses_nothing and not is_from_here
        return verdict if verdict or is_sure else None

    @property
    def tiers(self) -> dict[str | None, list[Result]]:
        return {tier: list(group) for tier, group in groupby(self.results, attrgetter("tier"))}


def sides_of(region: Box | None) -> list[float] | None:
    """Return a region as programs get it: left, top, right and bottom, in fractions."""
    return list(astuple(region)) if region else None


def results_between(
    db: Connection, search: Search, round: Round, start: int, stop: int
) -> list[Result]:
    """Return a range of results. A picture that has left leaves a gap, so pages don't shift."""
    ranked, scope = round.ranking[start:stop].tolist(), search.scope
    found = items.by_ids(db, (item_id for item_id, _ in ranked))
    hashes = {item_id: item.content for item_id, item in found.items()}
    visible = scope if scope.collection_ids else replace(scope, collection_ids=tuple(scope.ids(db)))
    followers = grouping.followers(db, visible, hashes.values())
    wanted = chain(hashes.values(), *followers.values())
    copies = lookup.copies(db, scope.only_collection_id, wanted)
    asked = {example.picture_id for example in search.query.examples}
    inside = scope.ids_among(db, chain(*copies.values()))
    results, matches = [], round.findings.matches if round.findings else {}
    for place, (item_id, distance) in enumerate(ranked, start):
        shown = hashes.get(item_id, "")
        entries = [
            each
            for hash in (shown, *followers.get(shown, ()))
            for each in copies.get(hash, ())
            if scope.has_collection_of(each)
        ]
        entries.sort(
            key=lambda each: (each.id not in inside, each.hash != shown, each.id not in asked)
        )
        if entries and entries[0].id in inside:
            tier, match = _tier(round, place), matches.get(item_id)
            region = match.region if match else found[item_id].box
            results.append(
                Result(
                    place + 1,
                    entries[0],
                    distance,
                    tier,
                    entries[1:],
                    match,
                    region,
                    found[item_id],
                )
            )
    return results


def marked_pictures(
    db: Connection, search: Search, round: Round
) -> tuple[list[Entry], list[Entry]]:
    """Return the pictures marked relevant, and irrelevant. They may lie outside the scope."""
    marks = round.marks_now
    copies = lookup.copies(db, None, marks)
    inside = search.scope.ids_among(db, chain(*copies.values()))
    entries = [
        min(copies[hash], key=lambda each: each.id not in inside)
        for hash in marks
        if hash in copies
    ]
    relevant = [each for each in entries if marks[each.hash]]
    return relevant, [each for each in entries if not marks[each.hash]]


def _tier(round: Round, place: int) -> str | None:
    begun = [name for name, start in round.tiers.items() if start <= place]
    return begun[-1] if begun else None
