"""A plan says how a query is answered. `planner` chooses one, and `execution` runs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lookalike.library.collections import SAMPLES
from lookalike.library.index_log import Log
from lookalike.methods import HasRegions, Locates, Method, NamedPlan
from lookalike.retrieval.coverage import Coverage, Retriever

_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Plan:
    """A Plan has the retrievers of a search, and the settings of the steps that follow them."""

    method: Method | NamedPlan
    """What the user calls it by."""
    retrievers: tuple[Retriever, ...]
    """Their results are fused by sections, in this order."""
    passed_over: Retriever | None = None
    """A better method, which would rank if every collection had it."""
    rerank: bool | None = None
    """Whether to re-rank by neighbourhood. None leaves it to the method that ranks."""
    groups: bool = True
    """Whether a picture and its copies take one place in the ranking."""
    locating: Retriever | None = None
    """It names regions that are worth confirming closely, even if another method ranks."""
    by_words: bool = False
    """Whether the query has a description."""
    by_words_alone: bool = False
    """Whether it has no examples. The ranking then marks where the likely matches end."""

    @property
    def confirming(self) -> Retriever | None:
        """Return the retriever that confirms matches, if there is one."""
        return next((each for each in self.retrievers if each.method.confirms_matches), None)

    @property
    def ranking(self) -> Retriever | None:
        """Return the retriever that ranks by likeness, if there is one."""
        return next((each for each in self.retrievers if not each.method.confirms_matches), None)

    @property
    def main_method(self) -> Method:
        """Return the method that takes the options: the one that ranks, or else the only one."""
        return self.retrievers[-1].method

    @property
    def locates(self) -> bool:
        """Tell whether it ranks pictures by their parts."""
        return bool(self.ranking and isinstance(self.ranking.method, Locates))

    @property
    def has_regions(self) -> bool:
        """Tell whether each result says which of its parts matched."""
        return self.locates or (self.by_words and isinstance(self.main_method, HasRegions))

    @property
    def rescores(self) -> bool:
        """Tell whether it looks again at the best parts. The method by itself stays quick."""
        return self.locates and isinstance(self.method, NamedPlan)

    @property
    def reranks(self) -> bool:
        return bool(self.ranking and self.ranking.method.reranks(self.rerank))

    @property
    def logs(self) -> list[Log]:
        return [log for each in self.retrievers for log in each.logs.values()]

    @cached_property
    def coverage(self) -> Coverage:
        """Return the collections of all its retrievers, with the counts of the least complete."""
        logs = {key: log for each in self.retrievers for key, log in each.logs.items()}
        reasons = dict(self.retrievers[-1].not_searched)
        if isinstance(self.method, NamedPlan):  # It promises a ranking as well.
            for each in logs.keys() - (self.ranking.logs.keys() if self.ranking else ()):
                why = reasons.get(each.name, "No method that ranks by likeness has indexed it.")
                reasons[each.name] = f"Only copies are looked for in {each.name}. {why}"
            reasons = dict(sorted(reasons.items()))
        least = min(self.retrievers, key=lambda each: each.indexed - each.total)
        return Coverage(self.method, least.indexed, least.total, logs, reasons, least.lacks_vectors)

    @property
    def misses_nothing(self) -> bool:
        """Return whether a copy that isn't found is surely not there."""
        part = self.confirming
        return bool(part and part.is_complete and not part.is_growing and not part.not_searched)

    @property
    def ranking_note(self) -> str | None:
        """Say why a weaker method ranks, if one does."""
        if not (self.passed_over and self.ranking):
            return None
        lacking = [name for name in self.passed_over.not_searched if name != SAMPLES]
        used, better = self.ranking.method, self.passed_over.method
        return (
            f"Ranked by “{used.title}” ({used.name}), because the better method "
            f"“{better.title}” ({better.name}) hasn't indexed {', '.join(lacking or [SAMPLES])}."
        )

    @property
    def regions_note(self) -> str | None:
        """Say why pictures' parts can't rank a box, if only some of them are indexed."""
        if not ((parts := self.locating) and (usual := self.ranking)):
            return None
        if lacking := [each.name for each in usual.logs if each not in parts.logs]:
            why = f"hasn't indexed {', '.join(lacking)}"
        elif parts.indexed < _NEARLY_ALL * usual.indexed:
            why = f"has indexed only {parts.indexed:,} of {usual.indexed:,} pictures so far"
        else:
            return None
        return (
            f"Your box is compared with whole pictures, by “{usual.method.title}” "
            f"({usual.method.name}), because the method “{parts.method.title}” "
            f"({parts.method.name}) {why}."
        )

    def can_replay(self, snapshot: Sequence[Sequence[int]]) -> bool:
        """Return whether a round with this snapshot was ranked, by indexes that are all here."""
        ranked_by = {log_id for _, log_id, _ in snapshot}
        return bool(ranked_by) and ranked_by <= {log.id for log in self.logs}
