"""This module loads a collection for an evaluation: its pictures, classes and indexes."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array, Integers, Mask
from lookalike.errors import ConflictError, NotFoundError, NothingToDescribeError
from lookalike.evaluation.scope import snapshot_scope
from lookalike.evaluation.snapshot import Snapshot
from lookalike.indexes import NO_IDS, ContentSet, EncodedQuery, Hits, Ids, Index
from lookalike.library import collections, items, lookup, picture_files
from lookalike.library.index_log import Log
from lookalike.library.items import PartMap, hashes_of, id_of
from lookalike.media import decode
from lookalike.media.decoding import Encoded
from lookalike.media.previews import PREVIEW_SIDE, encode_png
from lookalike.methods import Method
from lookalike.methods.keypoints import Probe
from lookalike.pictures import WHOLE, Bitmap, Box, Selection
from lookalike.retrieval import confirming, execution, locating
from lookalike.retrieval.confirming import Findings
from lookalike.retrieval.feedback import Marks
from lookalike.retrieval.plan import Plan
from lookalike.retrieval.query import Example, Query
from lookalike.retrieval.request import Corpus, Request
from lookalike.searches.prepared import PreparedScope, PreparedSearch
from lookalike.searches.stored import Round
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


class Unchanged(NamedTuple):
    """An Unchanged query is a whole picture of the collection, with the plan that answers it."""

    plan: Plan
    content: int
    features: Array
    probe: Probe | None
    """For a method that confirms matches."""


class Found(NamedTuple):
    items: Ids
    """The best first. One may be a tile of a long picture."""
    contents: Ids
    """The content of each item."""
    findings: Findings | None


@dataclass(frozen=True, eq=False)
class Dataset:
    """A Dataset numbers a snapshot's pictures by their place in its arrays.

    Identical files count.
    """

    backend: Backend
    collection_id: int
    setup: Setup
    scope: PreparedScope
    plan: Plan
    """The usual one. For an object, `auto` may choose another."""
    indexes: Mapping[str, Index]
    """The index of each log, by its method's name."""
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
        with backend.reading() as db:
            collection, pictures = collections.by_id(db, logs[0].collection_id), snapshot.pictures
        scope = snapshot_scope(backend, collection, logs)
        plan = replace(scope.planner.choose(setup.method), rerank=setup.rerank, groups=False)
        loaded, name = scope.caches.indexes, plan.main_method.name
        with backend.reading() as db:
            indexes = {log.method: loaded.snapshot(db, [log]) for log in logs}
            parts = loaded.part_map(db, logs)
            is_described = indexes[name].contents().find(pictures["content"])[0]
            lacking = set(pictures["content"][~is_described].tolist())
            if lacking - hashes_of(db, lacking).keys():
                raise ConflictError(
                    "Some of this run's pictures have been permanently deleted. Start a new one."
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
            scope,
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

    def features(self, picture: int) -> Unchanged:
        return self._unchanged(int(self.contents[picture]))

    def example(
        self, hash: str, crop: str | None, *, is_stored: bool
    ) -> Unchanged | PreparedSearch:
        """Describe a query of a query set: a picture of the collection, or a file of the run."""
        if not crop and self.index.contents().find(np.array([id_of(hash)]))[0].all():
            return self._unchanged(id_of(hash))
        if not crop and is_stored:
            raise NothingToDescribeError
        path = self.backend.stored_files.path(hash)
        data = self._original(hash) if is_stored else _as_picture(picture_files.encoded_at(path))
        return self.prepare(data, Selection.parse(crop, ()))

    def prepare(self, data: bytes, selection: Selection = WHOLE) -> PreparedSearch:
        """Choose the plan for a file, and encode it, as a user's upload would be."""
        return self._prepare(Example.of_upload(data).selecting(selection))

    def _prepare(self, example: Example) -> PreparedSearch:
        # If another method ranks than usual, it keeps its own default.
        is_default = self.setup.rerank == replace(self.plan, rerank=None).reranks
        query = Query([example], rerank=None if is_default else self.setup.rerank)
        return self.scope.new(query, self.setup.method, groups=False)

    def _unchanged(self, content: int) -> Unchanged:
        ids, probe, retriever = np.array([content]), None, self.plan.confirming
        if retriever and (grey := confirming.grey_thumbnail(self.backend, content)) is not None:
            probe = Probe.of_stored(grey, self.indexes[retriever.method.name].features(ids)[0])
        if search := self._by_regions(content):
            return Unchanged(search.plan, content, search.query.features[0], probe)
        return Unchanged(self.plan, content, self.index.features(ids)[0], probe)

    def _by_regions(self, content: int) -> PreparedSearch | None:
        """Return a picture's search if regions rank it, since its stored features are no query."""
        if not (self.plan.locates or self.plan.locating):
            return None
        example = Example(self._hash_of(content), "", self.collection_id)
        with suppress(NotFoundError):  # It has been removed since the snapshot.
            if not (self.plan.locates or self._prepare(example).plan.locates):
                return None
        search = self._prepare(replace(example, upload=self._original(example.hash)))
        return search if search.plan.locates else None

    def decode(self, data: bytes) -> Bitmap:
        return decode(data, WHOLE, self.method.side)

    def random_for(self, picture: int) -> np.random.Generator:
        return np.random.default_rng([self.setup.seed, int(self.contents[picture])])

    def original(self, picture: int) -> bytes:
        return self.file_of(int(self.contents[picture]))

    def file_of(self, content: int) -> bytes:
        return self._original(self._hash_of(content))

    def _hash_of(self, content: int) -> str:
        with self.backend.reading() as db:
            return hashes_of(db, [content]).get(content, "")

    def _original(self, hash: str) -> bytes:
        """Read a picture's file, or fail: a run over fewer queries would measure something else."""
        data = picture_files.encoded(self.backend, None, hash)
        if data := data or picture_files.encoded_removed(self.backend, hash):
            return _as_picture(data)
        ids = self.ids[self.contents == id_of(hash or "0")].tolist()
        with self.backend.reading() as db:
            name = next(iter(lookup.paths_ever(db, ids).values()), "A picture")
        raise ConflictError(
            f"{name} is offline, or has changed or gone, and this protocol needs the file. "
            "Retry when it is back; or rescan, and start a new run."
        )

    def search(
        self, query: Unchanged | PreparedSearch, k: int, marks: Mapping[int, bool] | None = None
    ) -> Found:
        """Return at least the first `k` results. An unchanged query may have marks, by content."""
        if isinstance(query, PreparedSearch):
            round = query.rank(Round(), k)
            ids, findings = round.ranking["id"], round.findings
        else:
            hits, findings = self._run(query, k, marks)
            ids = hits.ids
        return Found(ids, self.parts.contents_of(ids), findings)

    def _run(
        self, query: Unchanged, k: int, is_relevant: Mapping[int, bool] | None
    ) -> tuple[Hits, Findings | None]:
        """Rank from the indexes alone, which needs no file and knows of no later removal.

        So marks act on the ranking, but matches aren't confirmed with them.
        """
        marks = self.marks(query.plan.main_method, is_relevant) if is_relevant else None
        scope = self.scope.scope
        corpus = Corpus(
            self.backend, scope, lambda each: self.indexes[each.method.name], None, self.parts
        )
        request = Request(
            EncodedQuery(query.features[None], np.array([query.content])),
            probes=lambda: {0: query.probe} if query.probe else {},
            whole=[0],
            marks=marks,
            marked=marks.ids if marks else NO_IDS,
            pictures=lambda: [self.decode(self._original(self._hash_of(query.content)))],
        )
        return execution.run(query.plan, corpus, request, k)

    def marks(self, method: Method, is_relevant: Mapping[int, bool]) -> Marks:
        """Return marks, by content, with their features."""
        index = self.indexes[method.name]
        sides = [
            np.array([each for each in is_relevant if is_relevant[each] == side], np.int64)
            for side in (True, False)
        ]
        described = (each[index.contents().find(each)[0]] for each in sides)
        return Marks(self.parts.with_parts(np.concatenate(sides)), *map(index.features, described))

    def regions(
        self, search: PreparedSearch, found: Found, wanted: Sequence[int]
    ) -> dict[int, Box]:
        """Return the region that a search shows in each `wanted` content that has one."""
        with self.backend.reading() as db:
            ranked = items.by_ids(db, found.items[np.isin(found.contents, wanted)].tolist())
        method, matches = search.plan.main_method, found.findings.matches if found.findings else {}
        located = (
            locating.boxes(self.backend, method, search.query, [*ranked.values()]) if ranked else {}
        )
        boxes = {
            id_of(item.content): (
                matches[id].region if id in matches else located.get(item.hash, item.box)
            )
            for id, item in ranked.items()
        }
        return {content: box for content, box in boxes.items() if box}

    def ranked(
        self, query: Unchanged | PreparedSearch, k: int, marks: Mapping[int, bool] | None = None
    ) -> Integers:
        """Return at least the first `k` pictures."""
        return self.pictures_of(self.search(query, k, marks))

    def pictures_of(self, found: Found) -> Integers:
        known, starts, counts = self._runs
        places = known.find(found.contents)[1]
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


def _as_picture(data: Encoded) -> bytes:
    """Return a picture's file, or a PNG of the poster of a video or a PDF."""
    return data if isinstance(data, bytes) else encode_png(decode(data, side=PREVIEW_SIDE).rgb)
