"""This module loads a collection for an evaluation: its pictures, classes and indexes."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array, Integers, Mask
from lookalike.derived.index_readers import Indexes
from lookalike.errors import ConflictError, NothingToDescribeError
from lookalike.evaluation.snapshot import Snapshot
from lookalike.indexes import NO_IDS, ContentSet, EncodedQuery, Hits, Ids, Index
from lookalike.library import collections, lookup, picture_files
from lookalike.library.index_log import Log
from lookalike.library.items import PartMap, hashes_of, id_of
from lookalike.library.scopes import Scope
from lookalike.media import decode
from lookalike.methods import NO_OPTIONS, Method, Options, features
from lookalike.methods.keypoints import Match, Probe
from lookalike.methods.keypoints.probe import SIDE
from lookalike.pictures import WHOLE, Bitmap, Selection
from lookalike.retrieval import confirming, execution
from lookalike.retrieval.execution import Corpus, Request
from lookalike.retrieval.feedback import Marks
from lookalike.retrieval.plan import Plan
from lookalike.retrieval.planner import Planner
from lookalike.storage.backend import Backend

UNLABELLED = -1


@dataclass(frozen=True)
class Setup:
    """A Setup has everything that decides a run's figures."""

    method: str
    protocol: str
    k: int = 20
    seed: int = 0
    queries: int | None = None
    """At most this many; None leaves it to the protocol."""
    rerank: bool = False
    convention: str = "trec"
    """How a query set is scored."""

    @property
    def title(self) -> str:
        return f"{self.method} with rerank" if self.rerank else self.method


class Described(NamedTuple):
    features: Array
    probe: Probe | None = None
    """For a method that confirms matches."""
    is_whole: bool = False
    """Whether it is a picture of the collection, unchanged."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """A Dataset numbers a snapshot's pictures by their place in its arrays.

    Identical files count.
    """

    backend: Backend
    collection_id: int
    setup: Setup
    plan: Plan
    indexes: Mapping[str, Index]
    """The index of each of the plan's retrievers, by its method's name."""
    parts: PartMap
    ids: Integers
    contents: Ids
    classes: Integers
    class_names: list[str]
    undescribed: int
    snapshot: Snapshot

    @classmethod
    def load(
        cls, backend: Backend, logs: Sequence[Log], setup: Setup, snapshot: Snapshot
    ) -> "Dataset":
        """Load the logs as they stood at the snapshot, with the pictures that have left since."""
        loaded, pictures = Indexes(backend, exact=True), snapshot.pictures
        with backend.reading() as db:
            collection = collections.by_id(db, logs[0].collection_id)
            plan = Planner(backend, [collection], logs, {}).choose(setup.method)
            plan, name = replace(plan, rerank=setup.rerank, groups=False), plan.main_method.name
            indexes = {log.method: loaded.snapshot(db, [log]) for log in plan.logs}
            parts = loaded.part_map(db, plan.logs)
            is_described = indexes[name].contents().find(pictures["content"])[0]
            lacking = set(pictures["content"][~is_described].tolist())
            if lacking - hashes_of(db, lacking).keys():
                raise ConflictError(
                    "Some of this run's pictures have been deleted for good. Start a new one."
                )
        if not len(usable := pictures[is_described]):
            raise ConflictError(f"No picture of this collection is described by {name}.")
        labels = [at for at in np.unique(usable["label"]).tolist() if snapshot.labels[at]]
        numbers = np.full(len(snapshot.labels), UNLABELLED)
        numbers[labels] = range(len(labels))
        return cls(
            backend,
            collection.id,
            setup,
            plan,
            indexes,
            parts,
            usable["id"].astype(int),
            usable["content"].copy(),
            numbers[usable["label"]],
            [snapshot.labels[at] for at in labels],
            len(pictures) - len(usable),
            snapshot,
        )

    @property
    def method(self) -> Method:
        return self.plan.main_method

    @property
    def index(self) -> Index:
        return self.indexes[self.method.name]

    @cached_property
    def class_sizes(self) -> Integers:
        return np.bincount(
            self.classes[self.classes != UNLABELLED], minlength=len(self.class_names)
        )

    @cached_property
    def eligible(self) -> Integers:
        """Return the pictures that have something to find."""
        return np.flatnonzero(np.append(self.class_sizes, 0)[self.classes] > 1)

    def sample(self, among: Integers, count: int) -> Integers:
        """Draw a seeded sample, evenly over the classes. It depends on content, not on ids."""
        salt = f"{self.setup.seed}:".encode()
        lots = [hashlib.sha256(salt + key.tobytes()).digest() for key in self.contents[among]]
        shuffled = among[np.argsort(lots, kind="stable")]
        by_class = np.argsort(self.classes[shuffled], kind="stable")
        ordered = self.classes[shuffled][by_class]
        turns = np.empty(len(among), int)
        turns[by_class] = np.arange(len(among)) - np.searchsorted(ordered, ordered)
        return shuffled[np.argsort(turns, kind="stable")][:count]

    def features(self, picture: int) -> Described:
        return self._stored(self.contents[[picture]])

    def example(self, hash: str, crop: str | None, *, is_stored: bool) -> Described:
        """Describe a query of a query set: a picture of the collection, or a file of the run."""
        content = np.array([id_of(hash)])
        if not crop and self.index.contents().find(content)[0].all():
            return self._stored(content)
        if not crop and is_stored:
            raise NothingToDescribeError
        data = (
            self._original(hash) if is_stored else self.backend.stored_files.path(hash).read_bytes()
        )
        return self.describe_file(data, Selection.parse(crop, ()))

    def _stored(self, content: Ids) -> Described:
        probe, retriever = None, self.plan.confirming
        if (
            retriever
            and (grey := confirming.grey_thumbnail(self.backend, int(content[0]))) is not None
        ):
            probe = Probe.of_stored(grey, self.indexes[retriever.method.name].features(content)[0])
        return Described(self.index.features(content)[0], probe, is_whole=True)

    def describe_file(self, data: bytes, selection: Selection = WHOLE) -> Described:
        larger = decode(data, selection, SIDE) if self.plan.confirming else None
        if self.plan.locates:
            vector = features.describe_query(self.method, partial(decode, data), selection)
            return Described(vector, Probe.of(larger) if larger else None)
        return self.describe(self.decode(data, selection), larger)

    def describe(self, picture: Bitmap, larger: Bitmap | None = None) -> Described:
        """Describe an edited query. `larger` is the same, at the size for confirming matches."""
        probe = Probe.of(larger or picture) if self.plan.confirming else None
        if probe and not self.plan.ranking:
            return Described(probe.points.rows, probe)
        return Described(self.vector(picture), probe)

    def vector(self, picture: Bitmap, options: Options = NO_OPTIONS) -> Array:
        return features.describe(self.method, picture, options)

    def decode(self, data: bytes, selection: Selection = WHOLE) -> Bitmap:
        return decode(data, selection, self.method.side)

    def random_for(self, picture: int) -> np.random.Generator:
        return np.random.default_rng([self.setup.seed, int(self.contents[picture])])

    def marks(self, is_relevant: Mapping[int, bool]) -> Marks:
        """Return the marks for feedback. `is_relevant` is by content."""
        sides = [
            np.array([each for each in is_relevant if is_relevant[each] == side], np.int64)
            for side in (True, False)
        ]
        return Marks(self.parts.with_parts(np.concatenate(sides)), *map(self.index.features, sides))

    def original(self, picture: int) -> bytes:
        with self.backend.reading() as db:
            content = int(self.contents[picture])
            return self._original(hashes_of(db, [content]).get(content, ""))

    def _original(self, hash: str) -> bytes:
        """Read a picture's file, or fail: a run over fewer queries would measure something else."""
        if data := picture_files.read(self.backend, None, hash) or picture_files.read_removed(
            self.backend, hash
        ):
            return data
        ids = self.ids[self.contents == id_of(hash or "0")].tolist()
        with self.backend.reading() as db:
            name = next(iter(lookup.paths_ever(db, ids).values()), "A picture")
        raise ConflictError(
            f"{name} is offline, or has changed or gone, and this protocol needs the file. "
            "Retry when it is back; or rescan, and start a new run."
        )

    def search(
        self, content: int, example: Described, k: int, marks: Marks | None = None
    ) -> tuple[Hits, Mapping[int, Match]]:
        """Run the plan. Return at least the first `k` contents, and each match as verified."""
        scope = Scope((self.collection_id,))
        corpus = Corpus(
            self.backend, scope, lambda each: self.indexes[each.method.name], None, self.parts
        )
        request = Request(
            EncodedQuery(example.features[None], np.array([content])),
            probes=lambda: {0: example.probe} if example.probe else {},
            whole=[0] if example.is_whole else [],
            marks=marks,
            marked=marks.ids if marks else NO_IDS,
        )
        hits, findings = execution.run(self.plan, corpus, request, k)
        hits = replace(hits, ids=self.parts.contents_of(hits.ids))
        return hits, findings.verified if findings else {}

    def ranked(
        self, source: int, example: Described, k: int, marks: Marks | None = None
    ) -> Integers:
        """Return at least the first `k` pictures."""
        return self.ranked_for(int(self.contents[source]), example, k, marks)

    def ranked_for(
        self, content: int, example: Described, k: int, marks: Marks | None = None
    ) -> Integers:
        """Return at least the first `k` pictures, for an example that was made from `content`."""
        hits, _ = self.search(content, example, k, marks)
        known, starts, counts = self._runs
        places = known.find(hits.ids)[1]
        starts, counts = starts[places], counts[places]
        offsets: Integers = np.repeat(starts - np.cumsum(counts) + counts, counts)
        return offsets + np.arange(len(offsets))

    def hits(self, source: int, ranked: Integers) -> Mask:
        relevant: Mask = self.classes[ranked] == self.classes[source]
        return relevant

    @cached_property
    def _runs(self) -> tuple[ContentSet, Integers, Integers]:
        """Return the contents, with where each one's pictures start and how many they are."""
        contents, starts, counts = np.unique(self.contents, return_index=True, return_counts=True)
        return ContentSet(contents), starts, counts
