"""What the rest of Lookalike knows about a method."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.errors import InvalidInputError, LookalikeError, UnavailableError
from lookalike.methods.explanation import Explanation
from lookalike.pictures import Picture
from lookalike.pictures.decoding import DECODER_VERSION

Options: TypeAlias = Mapping[str, float]
NO_OPTIONS: Options = MappingProxyType({})
Progress: TypeAlias = Callable[[str, int, int], None]
"""Told what is going on, how much of it is done, and the total (0 if unknown)."""


@dataclass(frozen=True)
class Option:
    """A number that the user may set for a query. Left out, the method decides."""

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


MARGIN = Option(
    "margin",
    "Margin",
    "0 keeps the best match only; 100 keeps everything.",
    low=0,
    high=100,
    unset="everything",
    resting=100,
    changes_vector=False,
    sweep=(0, 20, 40, 60, 80, 100),
)


@dataclass(frozen=True)
class Cost:
    """What a slow method adds to an import."""

    download_bytes: int
    seconds_per_picture: float


class MethodError(UnavailableError):
    """A bug in a method, which is no fault of the picture."""


class Method(ABC):
    """Describes each picture as one fixed-length vector, which serves as a query too."""

    name: str
    version: str
    """Change it when the same pixels would give another vector."""
    title: str
    good_for: str
    dimensions: int
    dtype: type[np.generic] = np.float32
    options: tuple[Option, ...] = ()
    by_default: bool = True
    cost: Cost | None = None
    """None for a quick method, which runs while a file is first read. Others follow later."""
    two_tier: bool = False
    """Whether an SVM splits what was retrieved into "most similar" and "others"."""

    @property
    def key(self) -> str:
        """Vectors can be compared when, and only when, their keys are equal."""
        return f"{self.name}:{self.version}:{DECODER_VERSION}"

    @property
    def vector_bytes(self) -> int:
        return self.dimensions * np.dtype(self.dtype).itemsize

    def prepare(self, progress: Progress) -> None:  # noqa: B027
        """Fetch whatever `describe` needs, or raise UnavailableError."""

    @abstractmethod
    def describe(self, picture: Picture, options: Options = NO_OPTIONS) -> Array:
        """(dimensions,) of `dtype`, all finite; or raise NothingToDescribeError."""

    @abstractmethod
    def scorer(self, query: Array) -> Callable[[Array], Floats]:
        """A function from tiles (see `tiles`) to the distance from `query` to each lane."""

    @abstractmethod
    def as_seen_from(self, query: Array, vectors: Array) -> Floats:
        """(count, dimensions) -> (count, any), in the space where an SVM should learn."""

    def advice(self, query: Array) -> str | None:
        """A warning when this query suits the method badly."""
        return None

    def baselines(self) -> Mapping[str, "Method"]:
        """Simpler readings of the same vectors, by title, for evaluations to compare with."""
        return {}

    def vector_of(self, picture: Picture, options: Options = NO_OPTIONS) -> Array:
        """`describe`, held to its promise."""
        try:
            vector = self.describe(picture, options)
        except (LookalikeError, MemoryError):
            raise
        except Exception as error:
            raise MethodError(f"The method {self.name} failed: {error!r}") from error
        if np.shape(vector) != (self.dimensions,) or not np.isfinite(vector).all():
            raise MethodError(
                f"The method {self.name} must give {self.dimensions} finite numbers, but didn't."
            )
        return np.asarray(vector, self.dtype)

    def check_options(self, options: Options) -> None:
        known = {option.name: option for option in self.options}
        for name, value in options.items():
            if (option := known.get(name)) is None:
                raise InvalidInputError(f"The method {self.name} has no option {name}.")
            if not option.low <= value <= option.high:
                raise InvalidInputError(f"The {name} must be from {option.low} to {option.high}.")


@runtime_checkable
class ReadsText(Protocol):
    def describe_text(self, text: str) -> Array:
        """A query vector for the words."""


@runtime_checkable
class Explains(Protocol):
    def explain(self, query: Picture, match: Picture, options: Options) -> Explanation:
        """Why `match` lies at its distance from `query`."""


@runtime_checkable
class Previews(Protocol):
    def preview(self, picture: Picture, options: Options) -> Array:
        """What the method sees with these options, as 8-bit grey or RGB pixels."""


@runtime_checkable
class KeepsFiles(Protocol):
    def is_damaged(self) -> bool:
        """Whether what `prepare` made has been damaged since."""

    def repair(self) -> None: ...
