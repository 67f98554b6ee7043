"""Limits say how much work one request may ask for. A visitor's are lower than the owner's."""

from dataclasses import dataclass

from lookalike.errors import InvalidInputError
from lookalike.retrieval.query import MAX_PICTURES, Query
from lookalike.storage.backend import Backend

MAX_RESULTS = 100_000


@dataclass(frozen=True)
class Limits:
    examples: int
    """Of a search that has to decode them: to start it, to confirm matches, or to explain one."""
    results: int
    """How deep paging goes."""
    compared: int
    """The results for each method in a comparison."""
    described_marks: int
    """The marked pictures that one ranking describes, because their collection lacks the method."""
    rounds: int | None
    """Of one search."""

    def check_examples(self, query: Query) -> None:
        if len(query.examples) > self.examples:
            raise InvalidInputError(
                f"This has {len(query.examples)} examples, and a visitor's search takes at most "
                f"{self.examples}."
            )

    def check_window(self, offset: int, top: int) -> None:
        if top < 1 or offset < 0 or offset + top > self.results:
            raise InvalidInputError(
                f"Ask for at least 1 result, within the first {self.results:,}."
            )

    def check_compared(self, top: int) -> None:
        if not 1 <= top <= self.compared:
            raise InvalidInputError(f"Compare from 1 to {self.compared:,} results of each method.")

    def check_rounds(self, count: int) -> None:
        if self.rounds is not None and count > self.rounds:
            raise InvalidInputError(
                f"A visitor's search has at most {self.rounds} rounds. Start a new search."
            )


_OWNER = Limits(MAX_PICTURES, MAX_RESULTS, compared=MAX_RESULTS, described_marks=32, rounds=None)
_VISITOR = Limits(examples=4, results=5000, compared=100, described_marks=8, rounds=100)


def limits_of(backend: Backend) -> Limits:
    """Return the limits of whoever looks through this view of the catalogue."""
    return _VISITOR if backend.for_visitor else _OWNER
