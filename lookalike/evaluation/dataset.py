"""A collection as an evaluation sees it: pictures, their classes, and the index that ranks them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array, Integers, Mask
from lookalike.derived.index_readers import Indexes
from lookalike.errors import ConflictError, NothingToDescribeError
from lookalike.evaluation.snapshot import Snapshot
from lookalike.indexes import NO_IDS, ContentSet, EncodedQuery, Hits, Ids, Index
from lookalike.library import lookup, picture_files
from lookalike.library.index_log import Log
from lookalike.library.items import hashes_of, id_of
from lookalike.media import decode
from lookalike.methods import NO_OPTIONS, Method, Options, features
from lookalike.methods.keypoints import SUGGESTED, Finder, Keypoints, Match, Probe, in_order
from lookalike.methods.keypoints.probe import SIDE
from lookalike.pictures import WHOLE, Bitmap, Selection
from lookalike.retrieval import pipeline
from lookalike.retrieval.confirming import NO_HITS, Findings, finder_for
from lookalike.retrieval.feedback import Marks
from lookalike.storage.backend import Backend

UNLABELLED = -1


@dataclass(frozen=True)
class Setup:
    """Everything that decides a run's figures."""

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


@dataclass(frozen=True, eq=False)
class Dataset:
    """Pictures are numbered by their place in these arrays. Identical files each count."""

    backend: Backend
    collection_id: int
    setup: Setup
    index: Index
    ids: Integers
    contents: Ids
    classes: Integers
    class_names: list[str]
    undescribed: int
    method: Method
    """The one whose index this is. For `auto`, the one that ranks by likeness."""
    finder: Finder | None
    snapshot: Snapshot

    @classmethod
    def load(
        cls, backend: Backend, logs: Sequence[Log], setup: Setup, snapshot: Snapshot
    ) -> "Dataset":
        """`logs` has that of the method that ranks, then that of `keypoints`, or only one of them.

        They are as they stood at the snapshot, so pictures that have left since are still there.
        """
        log, indexes, pictures = logs[0], Indexes(backend, exact=True), snapshot.pictures
        with backend.reading() as db:
            index, last = indexes.snapshot(db, [log]), indexes.snapshot(db, logs[-1:])
            is_described = index.contents().find(pictures["content"])[0]
            lacking = set(pictures["content"][~is_described].tolist())
            if lacking - hashes_of(db, lacking).keys():
                raise ConflictError(
                    "Some of this run's pictures have been deleted for good. Start a new one."
                )
        if not len(usable := pictures[is_described]):
            raise ConflictError(f"No picture of this collection is described by {log.method}.")
        labels = [at for at in np.unique(usable["label"]).tolist() if snapshot.labels[at]]
        numbers = np.full(len(snapshot.labels), UNLABELLED)
        numbers[labels] = range(len(labels))
        return cls(
            backend,
            log.collection_id,
            setup,
            index,
            usable["id"].astype(int),
            usable["content"].copy(),
            numbers[usable["label"]],
            [snapshot.labels[at] for at in labels],
            len(pictures) - len(usable),
            backend.methods[log.method],
            finder_for(backend, last) if logs[-1].method == Keypoints.name else None,
            snapshot,
        )

    @cached_property
    def class_sizes(self) -> Integers:
        return np.bincount(
            self.classes[self.classes != UNLABELLED], minlength=len(self.class_names)
        )

    @cached_property
    def eligible(self) -> Integers:
        """The pictures that have something to find."""
        return np.flatnonzero(np.append(self.class_sizes, 0)[self.classes] > 1)

    def sample(self, among: Integers, count: int) -> Integers:
        """A seeded sample, spread evenly over the classes. It depends on content, not on ids."""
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
        """A query of a query set: a picture of the collection, or a file that the run holds."""
        own = np.array([id_of(hash)])
        if not crop and self.index.contents().find(own)[0].all():
            return self._stored(own)
        if not crop and is_stored:
            raise NothingToDescribeError
        data = (
            self._original(hash) if is_stored else self.backend.stored_files.path(hash).read_bytes()
        )
        selection = Selection.parse(crop, ())
        larger = decode(data, selection, SIDE) if self.finder else None
        return self.describe(self.decode(data, selection), larger)

    def _stored(self, own: Ids) -> Described:
        grey = self.finder.thumbnail(int(own[0])) if self.finder else None
        if not self.finder or grey is None:
            return Described(self.index.features(own)[0])
        return Described(
            self.index.features(own)[0], Probe.of_stored(grey, self.finder.index.features(own)[0])
        )

    def describe(self, picture: Bitmap, larger: Bitmap | None = None) -> Described:
        """`larger` is the same, at the size at which matches are confirmed."""
        probe = Probe.of(larger or picture) if self.finder else None
        if probe and isinstance(self.method, Keypoints):
            return Described(probe.points.rows, probe)
        return Described(self.vector(picture), probe)

    def vector(self, picture: Bitmap, options: Options = NO_OPTIONS) -> Array:
        return features.describe(self.method, picture, options)

    def decode(self, data: bytes, selection: Selection = WHOLE) -> Bitmap:
        return decode(data, selection, self.method.side)

    def random_for(self, picture: int) -> np.random.Generator:
        return np.random.default_rng([self.setup.seed, int(self.contents[picture])])

    def marks(self, is_relevant: Mapping[int, bool]) -> Marks:
        """`is_relevant` is by content."""
        sides = [
            np.array([each for each in is_relevant if is_relevant[each] == side], np.int64)
            for side in (True, False)
        ]
        return Marks(np.concatenate(sides), *map(self.index.features, sides))

    def original(self, picture: int) -> bytes:
        with self.backend.reading() as db:
            content = int(self.contents[picture])
            return self._original(hashes_of(db, [content]).get(content, ""))

    def _original(self, hash: str) -> bytes:
        """A run over fewer queries than it drew would measure something else, so it fails."""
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
        self, own: int, example: Described, k: int, marks: Marks | None = None
    ) -> tuple[Hits, dict[int, Match]]:
        """At least the first `k` contents, as a search gives them; and the matches, unranked."""
        hits, query = NO_HITS, EncodedQuery(example.features[None], own=np.array([own]))
        if not isinstance(self.method, Keypoints):
            depth, rerank = max(k, SUGGESTED), self.setup.rerank
            hits = pipeline.rank(self.index, self.method, query, depth, marks=marks, rerank=rerank)
        if not (self.finder and example.probe):
            return hits[:k], {}
        matches = self.finder.matches([example.probe], suggested=hits.ids)
        return Findings(in_order(matches)).ahead_of(hits, marks.ids if marks else NO_IDS), matches

    def ranked(
        self, source: int, example: Described, k: int, marks: Marks | None = None
    ) -> Integers:
        """At least the first `k` pictures."""
        return self.ranked_for(int(self.contents[source]), example, k, marks)

    def ranked_for(
        self, own: int, example: Described, k: int, marks: Marks | None = None
    ) -> Integers:
        """`own` is the example's content."""
        hits, _ = self.search(own, example, k, marks)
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
        """For each content, where its pictures start and how many they are."""
        contents, starts, counts = np.unique(self.contents, return_index=True, return_counts=True)
        return ContentSet(contents), starts, counts
