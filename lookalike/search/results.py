"""A page of a stored ranking, as pictures."""

from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from sqlalchemy import Connection

from lookalike.catalog import index_log, pictures
from lookalike.catalog.collections import Collection
from lookalike.catalog.pictures import Entry
from lookalike.search.coverage import Coverage
from lookalike.search.stored import Round, Search

MOST_SIMILAR, OTHERS = "most similar", "others"


@dataclass(frozen=True)
class Result:
    rank: int
    picture: Entry
    distance: float
    tier: str | None
    copies: list[Entry]
    """The other files with the very same bytes."""


@dataclass(frozen=True)
class Page:
    search: Search
    round: Round
    collection: Collection
    coverage: Coverage
    offset: int
    results: list[Result]
    advice: str | None

    @property
    def tiers(self) -> dict[str | None, list[Result]]:
        return {tier: list(own) for tier, own in groupby(self.results, attrgetter("tier"))}


def results_between(
    db: Connection, search: Search, round: Round, start: int, stop: int
) -> list[Result]:
    """A picture that has left the collection leaves a gap, so that later pages don't shift."""
    ranked = round.ranking[start:stop].tolist()
    hashes = index_log.hashes_at(db, round.index_id, (row for row, _ in ranked))
    copies = pictures.copies(db, search.collection_id, hashes.values())
    asked = {example.picture_id for example in search.question.examples}
    results = []
    for rank, (row, distance) in enumerate(ranked, start + 1):
        if entries := copies.get(hashes.get(row, "")):
            first, *others = sorted(entries, key=lambda entry: entry.id not in asked)
            results.append(Result(rank, first, distance, _tier(round, rank), others))
    return results


def marked_pictures(
    db: Connection, search: Search, round: Round
) -> tuple[list[Entry], list[Entry]]:
    marks = round.marks_now
    copies = pictures.copies(db, search.collection_id, marks)
    entries = [copies[hash][0] for hash in marks if hash in copies]
    return [each for each in entries if marks[each.hash]], [
        each for each in entries if not marks[each.hash]
    ]


def _tier(round: Round, rank: int) -> str | None:
    if round.most_similar is None:
        return None
    return MOST_SIMILAR if rank <= round.most_similar else OTHERS
