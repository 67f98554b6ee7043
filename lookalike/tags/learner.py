"""A learner turns a query and its marks into a tag's members, its questions and its estimate.

It stores nothing, so tags and evaluations share it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lookalike.arrays import Floats, Integers, Mask
from lookalike.indexes import NO_IDS, ContentSet, EncodedQuery, IdFilter, Ids
from lookalike.library.items import PartMap
from lookalike.library.tags import Estimate
from lookalike.methods import svm
from lookalike.retrieval.feedback import Marks
from lookalike.retrieval.plan import Plan
from lookalike.tags import estimate
from lookalike.tags.classifier import Classifier, TrainingSet, relative_distances
from lookalike.tags.pool import Pool, Space

PAGE, MAX_QUESTIONS = 20, 200
_LINE = 0.3
"""Before any mark, examples reach this share of the way from their neighbours to the unrelated."""
_SURER = 0.45
"""That line is generous. The first questions and the weak positives lie this far inside it."""
_VARIETY = 1.0
_MARKS_IN_PROBE, _MAX_PROBES = 4, 6
_STEP, _TAIL = 4000, 2000
"""A ranking is followed in steps, until so many items in a row bring next to no members."""


@dataclass(frozen=True, eq=False)
class Learner:
    """A Learner judges a scope's items by one query and its marks. It trains when first asked."""

    plan: Plan
    space: Space
    parts: PartMap
    marks: Marks

    def members(self) -> Ids:
        """Return the contents that it takes for members, each by its best item.

        Marks are left to the caller. In a large scope, only the items near members are scored.
        """
        if not len(self._pool.ids):
            return NO_IDS
        if self._pool.is_whole:
            found = self._pool.ids[self._scores > 0]
        else:
            found = self._found_by(self._classifier) if self._classifier else self._within_line()
        return ContentSet.of(self.parts.contents_of(found)).ids

    def questions(self, top: int) -> Ids:
        """Return the most doubtful items, unlike each other. Fewer give the start of this list."""
        if not len(rows := self._unmarked_pictures):
            return NO_IDS
        doubts = np.abs(self._scores[rows] - (0 if self._classifier else self._margin))
        order = np.argsort(doubts, kind="stable")[: 2 * MAX_QUESTIONS]
        rows, costs = rows[order], doubts[order].astype(float)
        alike, chosen = self._similarities(self._pool.vectors[rows]), []
        likeness = np.zeros(len(rows))
        for _ in range(min(top, len(rows))):
            chosen.append(best := int(np.argmin(costs + _VARIETY * likeness)))
            costs[best], likeness = np.inf, np.maximum(likeness, alike[best])
        return self._pool.ids[rows[chosen]]

    def estimate(self) -> Estimate | None:
        """Return how sure it is, or None while there are too few marks to tell."""
        counts = len(self.marks.relevant), len(self.marks.irrelevant)
        if not (estimate.is_possible(*counts) and self._classifier):
            return None
        rows, is_relevant = self._unmarked_pictures, np.repeat([True, False], counts)
        held_out = self._classifier.held_out_scores()
        return estimate.estimate(
            held_out, is_relevant, self._scores[rows], self._pool.weights[rows]
        )

    def best_item(self, ids: Ids) -> int | None:
        """Return the one of these items that is most like a member, if the index has any."""
        if not len(ids := ids[self.space.items.find(ids)[0]]):
            return None
        if self._classifier:
            return int(ids[np.argmax(self._scores_of(self._classifier, ids))])
        nearest = self.space.index.search(self.space.query, 1, IdFilter(ContentSet.of(ids)))
        return next(iter(nearest.ids.tolist()), None)

    @cached_property
    def _probes(self) -> list[EncodedQuery]:
        """Return queries that lead to members, the best first. Marks can't lead to regions."""
        relevant = self.marks.relevant
        if self.plan.has_regions or not len(relevant):
            return [self.space.query]
        step = -(-len(relevant) // _MARKS_IN_PROBE)
        return [EncodedQuery(relevant[::step]), self.space.query]

    @cached_property
    def _pool(self) -> Pool:
        return Pool.of(self.space, self._probes)

    @cached_property
    def _distances(self) -> Floats:
        """Return the pool's distances from the query."""
        pool, among = self._pool, ContentSet(self._pool.ids)
        hits = self.space.index.search(self.space.query, len(pool.ids), IdFilter(among))
        distances = np.full(len(pool.ids), hits.distances.max(initial=0), np.float32)
        distances[among.find(hits.ids)[1]] = hits.distances
        return distances

    @cached_property
    def _line(self) -> tuple[float, Floats]:
        """Return the distance at which the query alone ends the tag, and the pool's scores."""
        distances, count = self._distances, len(self.space.items.ids)
        relative = relative_distances(distances, self._pool.is_sampled)
        ordered = np.sort(distances), np.sort(relative)
        limit = np.inf
        if self.plan.by_words_alone:
            limit = self.space.method.text_limit(float(distances.min()), count)
        if np.isinf(limit):
            limit = float(np.interp(_LINE, *ordered[::-1]))
        scores = 2 * (np.interp(limit, *ordered) - relative)
        return limit, np.where(distances <= limit, scores.clip(1e-6), scores.clip(max=-1e-6))

    @property
    def _margin(self) -> float:
        return 0 if self.plan.by_words_alone else _SURER

    @cached_property
    def _is_unmarked(self) -> Mask:
        """Tell which of the pool are neither marked nor an example, nor a part of one."""
        known = np.concatenate([self.marks.ids, self.space.query.example_ids])
        contents = self.parts.contents_of
        return ~np.isin(contents(self._pool.ids), contents(known))

    @cached_property
    def _classifier(self) -> Classifier | None:
        """Return the classifier, or None while the query alone decides."""
        space, marks, pool = self.space, self.marks, self._pool
        if not (len(marks.relevant) + len(marks.irrelevant) and len(pool.ids)):
            return None
        by_query = self._line[1][self._is_unmarked]
        training = TrainingSet(
            space.vectors_of(space.query.features[: len(space.query.example_ids)]),
            space.vectors_of(marks.relevant),
            space.vectors_of(marks.irrelevant),
            pool.vectors[self._is_unmarked],
            pool.is_sampled[self._is_unmarked],
            np.argsort(-by_query, kind="stable")[: np.count_nonzero(by_query > self._margin)],
        )
        return Classifier.of(training)

    @cached_property
    def _scores(self) -> Floats:
        return self._classifier.scores(self._pool.vectors) if self._classifier else self._line[1]

    @cached_property
    def _unmarked_pictures(self) -> Integers:
        """Return the pool's rows of the unmarked pictures, each by its best item."""
        if not len(rows := np.flatnonzero(self._is_unmarked)) or not self.parts:
            return rows
        rows = rows[np.argsort(-self._scores[rows], kind="stable")]
        return rows[np.unique(self.parts.contents_of(self._pool.ids[rows]), return_index=True)[1]]

    def _similarities(self, vectors: Floats) -> Floats:
        if self._classifier:
            return self._classifier.similarities(vectors)
        return svm.kernel(vectors, vectors, 1 / svm.total_variance(self._pool.vectors[:1000]))

    def _scores_of(self, classifier: Classifier, ids: Ids) -> Floats:
        return np.concatenate([np.empty(0), *map(classifier.scores, self.space.batches(ids))])

    @property
    def _first_depth(self) -> int:
        return int(self._pool.weights[self._scores > 0].sum()) + _STEP

    def _within_line(self) -> Ids:
        space, limit, depth = self.space, self._line[0], self._first_depth
        while True:
            hits = space.index.search(space.query, depth, IdFilter(space.within))
            if len(hits) < depth or hits.distances[-1] > limit:
                return hits.ids[hits.distances <= limit]
            depth *= 2

    def _found_by(self, classifier: Classifier) -> Ids:
        """Score down a probe's ranking until the members run out.

        A member in the pool that this didn't reach shows that more lie elsewhere, and so is the
        next probe.
        """
        scored, probe, depth = self._pool.ids, self._probes[0], self._first_depth
        found = unreached = scored[self._scores > 0]
        for _ in range(1 if self.plan.has_regions else _MAX_PROBES):
            while True:
                ranked = self.space.nearest(probe, depth)
                new = np.setdiff1d(ranked, scored, assume_unique=True)
                members = new[self._scores_of(classifier, new) > 0]
                scored, found = np.concatenate([scored, new]), np.concatenate([found, members])
                if len(ranked) < depth or np.isin(ranked[-_TAIL:], members).sum() <= 1:
                    break
                depth += max(depth // 4, _STEP)
            if not len(unreached := np.setdiff1d(unreached, ranked, assume_unique=True)):
                break
            probe, depth = EncodedQuery(self.space.index.features(unreached[:1])), _STEP
        return found
