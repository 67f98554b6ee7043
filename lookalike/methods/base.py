"""This module defines `Method`, the interface through which Lookalike uses every method."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from lookalike.arrays import Array, Floats
from lookalike.errors import InvalidInputError, MethodError, NothingToDescribeError
from lookalike.indexes import EncodedQuery, FeatureBatch, IndexReader, MemoryLog
from lookalike.indexes.flat import FlatReader, euclidean
from lookalike.indexes.plain import PlainReader
from lookalike.media.decoding import PIXELS_VERSION, WORKING_SIDE
from lookalike.methods.explanation import Explanation
from lookalike.methods.probing import blaming, probe_picture
from lookalike.methods.reranking import Reranker
from lookalike.pictures import Bitmap, Box, Selection

Options: TypeAlias = Mapping[str, float]
NO_OPTIONS: Options = MappingProxyType({})
Progress: TypeAlias = Callable[[str, int, int], None]
"""Told what is going on, how much of it is done, and the total (0 if unknown)."""


@dataclass(frozen=True)
class Option:
    """An Option is a number that the user may set for a query. Left out, the method decides."""

    name: str
    title: str
    help: str
    low: int
    high: int
    unset: str
    """What leaving it out means, in a word or two."""
    resting: int
    """Where its slider rests meanwhile."""
    changes_vector: bool = True
    sweep: tuple[int, ...] = ()
    """The values that an evaluation tries."""


@dataclass(frozen=True)
class Cost:
    """A Cost is what a slow method adds to an import."""

    download_bytes: int
    seconds_per_picture: float


@dataclass(frozen=True)
class Advice:
    """Advice says why a query suits a method badly."""

    text: str
    instead: tuple[str, ...] = ()
    """The methods that would do better, the best first."""


class Method(ABC):
    """A method describes pictures and compares them. Only `describe` is required.

    >>> class MeanColour(Method):
    ...     def describe(self, picture):
    ...         return picture.rgb.mean(axis=(0, 1))
    >>> MeanColour().shape
    (3,)
    """

    name: str = ""
    """By default that of its entry point, or else of its class in lower case."""
    version: str = "1"
    """Change it when the same pixels would give other features."""
    title: str = ""
    good_for: str = "whatever its author made it for"
    side: int = WORKING_SIDE
    """It is given pictures with no side longer than this."""
    dtype: type[np.generic] = np.float32
    options: Sequence[Option] = ()
    rerankers: Sequence[Reranker] = ()
    """They follow the index search, in this order. Relevance marks replace them."""
    refiner: Reranker | None = None
    """If the index only estimates distances, it measures the best hits exactly. It always runs."""
    reranks_by_default: bool = False
    """Whether neighbourhood re-ranking is on unless a search says otherwise."""
    poor_distance: float = math.inf
    """A result beyond it looks little like the query."""
    by_default: bool = False
    """Whether a new collection gets it unasked."""
    describes_uploads: bool = True
    """False if it has features only for stored pictures. It is then the last choice of default."""
    describes_tiles: bool = False
    """Whether it also describes a very long picture in tiles, so that parts of one are found."""
    compares_shapes: bool = False
    """Whether it sees only outlines, and so is the last choice to rank mixed collections."""
    confirms_matches: bool = False
    """Whether its index only names candidates, which are verified and not ranked."""
    exact_up_to: float = math.inf
    """A collection with more items than this is searched by `large_index`."""
    cost: Cost | None = None
    """None for a quick method, which runs while a file is first read. Others follow later."""

    @property
    def key(self) -> str:
        """Return the features' version. They can be compared only if their keys are equal."""
        side = "" if self.side == WORKING_SIDE else f":{self.side}"
        return f"{self.name}:{self.version}:{PIXELS_VERSION}{side}"

    @property
    def is_prepared(self) -> bool:
        """Tell whether `describe` can be called without `prepare`."""
        return type(self).prepare is Method.prepare

    @property
    def needs_download(self) -> bool:
        """Tell whether the download in its `cost` is still to come."""
        return bool(self.cost and self.cost.download_bytes) and not self.is_prepared

    @cached_property
    def ranks(self) -> bool:
        """Tell whether a search can use it. One that only gives words has no index."""
        return not isinstance(self, Transcribes)

    @property
    def awaits_download(self) -> bool:
        """Tell whether it needs a download that only turning it on may start, and no search.

        A method without its own `is_prepared` can't tell, so it is never held back.
        """
        can_tell = type(self).is_prepared is not Method.is_prepared
        return can_tell and not self.by_default and self.needs_download

    @property
    def query_side(self) -> int:
        """Return the size of the query that `explain` is given."""
        return self.side

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """Return `(length,)` for a vector, or `(-1, width)` for any number of rows.

        Unless it is stated, it is found by describing a test picture.
        """
        try:
            with blaming(self.name):
                shape = np.shape(self.describe(probe_picture(self.side)))
        except NothingToDescribeError:
            raise MethodError(f"The method {self.name} must state its `shape`.") from None
        if len(shape) not in {1, 2} or not shape[-1]:
            raise MethodError(f"The method {self.name} must give a vector, or rows of numbers.")
        return shape if len(shape) == 1 else (-1, shape[1])

    def prepare(self, progress: Progress) -> None:  # noqa: B027
        """Fetch whatever `describe` needs, or raise UnavailableError."""

    @abstractmethod
    def describe(self, picture: Bitmap) -> ArrayLike:
        """Return the picture's features, all finite; or raise NothingToDescribeError."""

    def describe_with(self, picture: Bitmap, options: Options) -> ArrayLike:
        """Return a query's features. Override it if some of the method's options change them."""
        return self.describe(picture)

    def distances(self, query: Array, features: FeatureBatch) -> ArrayLike:
        """Return the distance from one example to each picture; by default, Euclidean."""
        distances: Floats = np.linalg.norm(np.subtract(features, query, dtype=np.float32), axis=1)
        return distances

    def index(self) -> IndexReader:
        """Return a new index reader: a compiled scan if Euclidean, or else one of `distances`."""
        is_euclidean = type(self).distances is Method.distances
        if is_euclidean and len(self.shape) > 1:
            raise MethodError(f"The method {self.name} gives rows, so it must define `distances`.")
        if is_euclidean and np.dtype(self.dtype).name in {"float32", "int16"}:
            return FlatReader(euclidean, self.shape[0], self.dtype)
        return PlainReader(self._checked_distances, self.shape, self.dtype)

    def brief_index(self) -> IndexReader:
        """Return a reader for one search of few pictures, which loads no compiled scan."""
        if isinstance(reader := self.index(), FlatReader):
            return PlainReader(self._checked_distances, self.shape, self.dtype)
        return reader

    def large_index(self) -> IndexReader | None:
        """Return an approximate reader, for collections with more than `exact_up_to` items."""
        return None

    def feedback_features(self, query: Array, features: FeatureBatch) -> Floats:
        """Return a vector for each picture, for an SVM to learn from. Rows are averaged."""
        if len(self.shape) == 1:
            return np.asarray(features, np.float32)
        means = [rows.mean(axis=0) for rows in features]
        return np.array(means, np.float32).reshape(len(means), self.shape[1])

    def pairwise_distances(self, features: FeatureBatch) -> Floats:
        """Return the (n, n) distances among a search's best few hundred hits."""
        count = len(features)
        index, matrix = self.index().snapshot(MemoryLog(features), count), np.empty((count, count))
        for number, row in enumerate(matrix):
            hits = index.search(EncodedQuery(features[number : number + 1]), count)
            row[hits.ids - 1] = hits.distances
        return matrix

    def exported(self, features: Array) -> Floats:
        """Return stored vectors, as other programs should get them."""
        return np.asarray(features, np.float32)

    def advice(self, query: Array) -> Advice | None:
        return None

    def text_limit(self, nearest: float, count: int) -> float:
        """Return the distance up to which pictures likely show some words.

        `nearest` is the least distance among the `count` pictures that were searched.
        """
        return math.inf

    def baselines(self) -> Mapping[str, "Method"]:
        """Return simpler readings of the same features, by title, for evaluations."""
        return {}

    def reranks(self, wish: bool | None) -> bool:
        return self.reranks_by_default if wish is None else wish

    def check_options(self, options: Options) -> None:
        known = {option.name: option for option in self.options}
        for name, value in options.items():
            if (option := known.get(name)) is None:
                raise InvalidInputError(f"The method {self.name} has no option {name}.")
            if not option.low <= value <= option.high:
                raise InvalidInputError(f"The {name} must be from {option.low} to {option.high}.")

    def _checked_distances(self, query: Array, features: FeatureBatch) -> Floats:
        with blaming(self.name):
            distances = np.asarray(self.distances(query, features), np.float32)
        if distances.shape != (len(features),) or not np.isfinite(distances).all():
            raise MethodError(f"The method {self.name} must give one finite distance a picture.")
        return distances


@runtime_checkable
class ReadsText(Protocol):
    def describe_text(self, text: str) -> Array:
        """Return a query vector for the words."""


@runtime_checkable
class Transcribes(Protocol):
    """Such a method gives words, and no ranking. Its `describe` gives a `Transcript`'s features."""

    def side_to_read(self, thumbnail: Bitmap) -> int:
        """Return the longer side at which to describe a picture, or 0 if it shows no text.

        The thumbnail has the `full_size` and the `media_type` of its file.
        """


@runtime_checkable
class Explains(Protocol):
    def explain(self, query: Bitmap, match: Bitmap, options: Options) -> Explanation:
        """Show why `match` lies at its distance from `query`."""


@runtime_checkable
class HasRegions(Protocol):
    """Such a method can say which part of a picture matched a query."""

    def locate(self, query: Array, rows: Array) -> Box | None:
        """Return where a picture with these features matches the query; None for as a whole."""

    def part_in(self, rows: Array, box: Box) -> Array:
        """Return the features by which a mark counts, if the user has put this box in it."""


@runtime_checkable
class Locates(HasRegions, Protocol):
    """Such a method matches an example with a part of each picture."""

    def describe_query(
        self, read: Callable[[Selection, int], Bitmap], selection: Selection
    ) -> Array:
        """Return a query's features. `read` decodes any selection of it, at a longer side."""

    def locate(self, query: Array, rows: Array) -> Box:
        """Return where a picture with these features matches the query."""

    def describe_part(self, picture: Bitmap) -> Floats:
        """Return a unit vector for something that has been cut out, to compare with others."""

    def box_at(self, picture: Bitmap, x: float, y: float) -> Box:
        """Return the box around the thing at a point, which is in fractions."""

    def explain_query(self, query: Array, shown: Bitmap, match: Bitmap) -> Explanation:
        """Show how well each part of `match` fits the query, whose pixels are `shown`."""


@runtime_checkable
class Previews(Protocol):
    def preview(self, picture: Bitmap, options: Options) -> Array:
        """Return what the method sees with these options, as 8-bit grey or RGB pixels."""


@runtime_checkable
class KeepsFiles(Protocol):
    def is_damaged(self) -> bool:
        """Tell whether what `prepare` made has been damaged since."""

    def repair(self) -> None: ...
