"""This module works out which plans some collections allow, and which of them answers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Self

from sqlalchemy import Connection

from lookalike.derived import decoding
from lookalike.errors import ConflictError
from lookalike.importing.jobs import progress
from lookalike.library import collections, index_log
from lookalike.library.collections import SAMPLES, Collection
from lookalike.library.index_log import Log
from lookalike.methods import Locates, ReadsText
from lookalike.retrieval.coverage import Coverage, Retriever, retriever
from lookalike.retrieval.plan import Plan
from lookalike.storage.backend import Backend


class Planner:
    """A Planner has the plans for some collections, as their indexes stood when it was made."""

    def __init__(
        self,
        backend: Backend,
        among: Sequence[Collection],
        logs: Iterable[Log],
        unread: Mapping[int, int],
    ) -> None:
        """Make the plans. `unread` counts, by collection id, the files yet to be imported."""
        self._backend, self._among = backend, among
        others = [each for each in among if each.name != SAMPLES]
        self._deciding = others if any(each.content_count for each in others) else among
        """The collections that have a say in which method ranks."""
        by_method: dict[str, dict[int, Log]] = defaultdict(dict)
        for log in logs:
            by_method[log.method][log.collection_id] = log
        methods = [each for each in backend.methods if each.name in by_method]
        self.transcribing: list[Coverage] = [
            retriever(backend, m, among, by_method[m.name], unread) for m in methods if not m.ranks
        ]
        """How far the methods that read text have got. They are in no plan."""
        methods = [each for each in methods if each.ranks]
        found, votes = (
            {m.name: retriever(backend, m, some, by_method[m.name], unread) for m in methods}
            for some in (among, self._deciding)
        )
        most = max((v.indexed for v in votes.values() if v.method.describes_uploads), default=0)
        behind = {name for name, vote in votes.items() if vote.indexed < most / 2}

        def preference(each: Retriever) -> tuple[int, ...]:
            method = each.method
            is_foreign = all(one.id not in by_method[method.name] for one in self._deciding)
            kind = not method.describes_uploads, method.confirms_matches
            return is_foreign, *kind, method.name in behind, len(votes[method.name].not_searched)

        self._retrievers = {r.method.name: r for r in sorted(found.values(), key=preference)}
        plans = [Plan(each.method, (each,)) for each in self._retrievers.values()]
        if plans:
            plans[0] = replace(plans[0], passed_over=self._passed_over(plans[0].ranking))
        if (required := backend.methods.auto.requires) in found:
            is_ready = votes[required].logs and required not in behind
            plans.insert(
                0 if is_ready else list(self._retrievers).index(required) + 1, self._auto()
            )
        self.plans = {plan.method.name: plan for plan in plans}
        """By name, the best first. One that is far behind, or that some lack, comes later."""

    @classmethod
    def of(cls, backend: Backend, db: Connection, among: Sequence[Collection]) -> Self:
        logs = index_log.of_collections(db, [each.id for each in among])
        unread = dict.fromkeys(decoding.awaiting_tiles(db), 0) | progress.unread(db)
        return cls(backend, among, logs, unread)

    @classmethod
    def of_each(cls, backend: Backend, db: Connection) -> dict[Collection, Self]:
        """Return a planner for every collection by itself, at the cost in SQL of one."""
        every, logs = collections.every(db), defaultdict(list)
        for log in index_log.of_collections(db, [each.id for each in every]):
            logs[log.collection_id].append(log)
        return {each: cls(backend, [each], logs[each.id], {}) for each in every}

    @property
    def coverages(self) -> list[Coverage]:
        return [plan.coverage for plan in self.plans.values()]

    def choose(self, name: str | None, *, for_text: bool = False, ranking_key: str = "") -> Plan:
        """Return the named plan, or else the best, provided that it can search some collection.

        A plan that picks its ranking method keeps to the one with `ranking_key`, if it can.
        """
        methods = self._backend.methods
        if for_text and name == methods.auto.name:
            name = None
        if name is None and not self.plans:
            raise self._refusal(
                "No method of that collection is installed. Add one on the admin page."
            )
        if name is None:
            able = [*(each.method for each in self.plans.values()), *methods]
            name = next(each for each in able if isinstance(each, ReadsText) or not for_text).name
        if name == methods.auto.name and self.plans:
            plan = self._auto(ranking_key)
        elif name in self.plans:
            plan = self.plans[name]
        else:
            method = methods.to_rank(name)
            plan = Plan(method, (retriever(self._backend, method, self._among, {}, {}),))
        if not plan.logs:
            reasons = list(plan.coverage.not_searched.values())
            raise self._refusal(" ".join(reasons[:3]) or f"No collection has the method {name}.")
        return plan

    def by_regions(self, plan: Plan) -> Plan | None:
        """Return `auto` ranked by pictures' parts, if those cover nearly all that it searches."""
        if not (plan.locating and plan.ranking) or plan.regions_note:
            return None
        return self._auto(plan.locating.method.key)

    def _refusal(self, reason: str) -> ConflictError:
        with self._backend.reading() as db:
            collections.by_id(db, self._among[0].id)  # The cause may be that it was just deleted.
        return ConflictError(reason)

    def _auto(self, ranking_key: str = "") -> Plan:
        """Return the plan that confirms matches, and ranks the rest by the best other method."""
        auto, ranking = self._backend.methods.auto, self._best_ranking(ranking_key)
        usable = [r for r in (self._retrievers.get(auto.requires), ranking) if r and r.logs]
        retrievers = usable or list(self._retrievers.values())[:1]
        locating = (
            r for r in self._retrievers.values() if r.logs and isinstance(r.method, Locates)
        )
        return Plan(
            auto, tuple(retrievers), self._passed_over(ranking), locating=next(locating, None)
        )

    def _best_ranking(self, key: str) -> Retriever | None:
        """Return the retriever with that method key if it can search, or else the best to rank."""
        every = self._retrievers.values()
        usable = [each for each in every if each.logs and not each.method.confirms_matches]
        if same := next((each for each in usable if each.method.key == key), None):
            return same
        if any(each.method.describes_uploads for each in every):
            usable = [each for each in usable if each.method.describes_uploads]
        usable = [each for each in usable if self._lacking(each) < len(self._deciding)] or usable
        if any(map(self._lacking, usable)):
            # One collection of silhouettes must not get every photograph ranked by its outline.
            usable.sort(key=lambda each: each.method.compares_shapes)
        return next(iter(usable), None)

    def _passed_over(self, ranking: Retriever | None) -> Retriever | None:
        """Return the best method that is preferred to `ranking` but only some collections have."""
        if not ranking or isinstance(ranking.method, Locates):
            return None
        better = takewhile(lambda name: name != ranking.method.name, self._backend.methods.names)
        for each in filter(None, map(self._retrievers.get, better)):
            can_rank = each.method.describes_uploads and not each.method.confirms_matches
            if can_rank and 0 < self._lacking(each) < len(self._deciding):
                return each
        return None

    def _lacking(self, coverage: Coverage) -> int:
        """Count the deciding collections that it can't search."""
        return sum(each.name in coverage.not_searched for each in self._deciding)
