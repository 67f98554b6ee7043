"""These classes say what a plan is run on: the pictures to search, and the query."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from lookalike.arrays import Array
from lookalike.indexes import (
    NO_IDS,
    ContentSet,
    EncodedQuery,
    FeatureBatch,
    Ids,
    Index,
)
from lookalike.library.items import NO_PARTS, PartMap
from lookalike.library.scopes import Scope
from lookalike.media.metadata import Shot
from lookalike.methods.keypoints import Probe
from lookalike.pictures import Bitmap, Box, Position
from lookalike.retrieval.coverage import Retriever
from lookalike.retrieval.feedback import Marks
from lookalike.storage.backend import Backend


@dataclass(frozen=True, eq=False)
class MarkProbe:
    """A MarkProbe is a relevant mark in the form in which matches are confirmed."""

    probe: Probe
    part: Array | None = None
    """The features of its region, if it counts by that and not as a whole."""


@dataclass(frozen=True, eq=False)
class Corpus:
    """A Corpus is what a plan searches."""

    backend: Backend
    scope: Scope
    index_of: Callable[[Retriever], Index | None]
    within: ContentSet | None = None
    """The items that pass the scope's filters; None for all."""
    parts: PartMap = NO_PARTS


@dataclass(frozen=True, eq=False)
class Request:
    """A Request is a query in the forms that the retrievers take, with the user's marks.

    The forms that need a file decoded are functions, since most rounds never ask for them.
    """

    query: EncodedQuery
    probes: Callable[[], Mapping[int, Probe]]
    """Gives the examples, by number, for confirming matches."""
    whole: Collection[int]
    """The numbers of the examples that show all of their content, unchanged."""
    marks: Marks | None = None
    marked: Ids = field(default_factory=lambda: NO_IDS)
    """Every item of the marked pictures, even one that the ranking method hasn't described."""
    part_features: Callable[[], FeatureBatch] = list
    """Gives the examples' features for `Plan.locating`, if that isn't the method that ranks."""
    relevant: Callable[[], Sequence[MarkProbe]] = list
    """Gives the relevant marks that matches are confirmed with too."""
    pictures: Callable[[], Sequence[Bitmap]] = list
    """Gives what is selected of each example, if the plan rescores."""
    crops: Mapping[int, Box | None] = field(default_factory=dict)
    """The box that each example is cropped to, by its number."""
    positions: Mapping[int, Position | None] = field(default_factory=dict)
    """The frame or page that each example shows, by its number."""
    shot_of: Callable[[int], Shot] = lambda _: Shot()
    """Gives the camera and time of an example, by its number."""
