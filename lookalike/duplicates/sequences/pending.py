"""These functions choose the pairs of videos or documents to compare, and keep their progress."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection, Row, select, update

from lookalike.derived import time_limit
from lookalike.duplicates.comparison import Kind, Relation
from lookalike.duplicates.sequences import files
from lookalike.duplicates.sequences.progress import Progress
from lookalike.duplicates.tables import relations
from lookalike.errors import LookalikeError
from lookalike.library import picture_files
from lookalike.library.tables import IS_SEQUENCE, IS_UNSAMPLED, contents, members
from lookalike.media.decoders import STREAMED_KEYS
from lookalike.media.sequences import ReadError
from lookalike.storage.backend import Backend

Pair = tuple[str, str]
"""Two contents' hashes, the lower first."""
_SAME_SECONDS, _SAME_ANIMATED_SECONDS = 0.35, 0.011
"""A video's stated length may include the padding of its sound."""
_SAME_SHAPE = 1.03


@dataclass(frozen=True)
class Summary:
    """A Summary is what the catalogue knows of a video or a document."""

    hash: str
    is_streamed: bool
    duration: float
    pages: int
    size: tuple[int, int]
    dates: frozenset[str]
    is_whole: bool
    """All of it has been read, and none of it is damaged."""

    @classmethod
    def all_in(cls, db: Connection, collection_id: int) -> dict[str, Self]:
        names = "hash", "decoder", "duration", "pages", "width", "height", "details", "damage"
        query = select(*contents.c[names], IS_UNSAMPLED.label("is_unsampled"))
        query = query.join(members, members.c.hash == contents.c.hash).where(
            members.c.collection_id == collection_id, members.c.pictures > 0, IS_SEQUENCE
        )
        return {row.hash: cls._of(row) for row in db.execute(query)}

    @classmethod
    def _of(cls, row: Row[*tuple[Any, ...]]) -> Self:
        details = row.details or {}
        dates = [details.get("taken"), *(date for _, date in details.get("other_dates", ()))]
        return cls(
            row.hash,
            row.decoder in STREAMED_KEYS,
            row.duration or 0,
            row.pages or 0,
            (row.width, row.height),
            frozenset(each for each in dates if each and "T" in each and not row.pages),
            not (row.is_unsampled or row.damage),
        )

    def may_be_copy_of(self, other: "Summary") -> bool:
        """Return whether both have one kind, length and shape, and weren't filmed at two times."""
        if (self.pages, self.is_streamed) != (other.pages, other.is_streamed):
            return False
        slack = _SAME_SECONDS if self.is_streamed else _SAME_ANIMATED_SECONDS
        shape = self.size[0] * other.size[1] / (self.size[1] * other.size[0])
        return (
            abs(self.duration - other.duration) <= slack
            and 1 / _SAME_SHAPE < shape < _SAME_SHAPE
            and not (self.dates and other.dates and self.dates.isdisjoint(other.dates))
        )

    @property
    def length(self) -> float:
        return self.pages or self.duration

    @property
    def area(self) -> int:
        return self.size[0] * self.size[1]


def first_relation(backend: Backend, one: Summary | None, other: Summary | None) -> Relation | None:
    """Return what can be said of two contents without reading them. None stands for a still."""
    if not (one and other and one.may_be_copy_of(other)):
        return None
    return Relation(Kind.PENDING if _paths(backend, one, other) else Kind.UNDECIDED)


def carry_on(
    backend: Backend, one: Summary, other: Summary, progress: Progress, deadline: float
) -> Relation | None:
    """Compare two files until a deadline, and return their relation as it then stands."""
    if not (paths := _paths(backend, one, other)):
        return Relation(Kind.UNDECIDED)
    try:
        with time_limit.applied():
            agree = files.carry_on(*paths, min(one.size, other.size), progress, deadline)
    except ReadError:
        return Relation(Kind.UNDECIDED)
    except LookalikeError:
        agree = False
    if _paths(backend, one, other) != paths:
        return Relation(Kind.UNDECIDED)  # A file went away or changed while it was being read.
    if not (agree and progress.is_finished):
        return Relation(Kind.PENDING) if agree else None
    density = 1 if one.pages else one.area / other.area
    return Relation(Kind.COPIES, 1, density, progress.is_retouched)


def listed(db: Connection, collection_id: int) -> list[Pair]:
    """Return the pending pairs, those that have yet to be begun first."""
    query = select(*relations.c["one", "other"]).filter_by(
        collection_id=collection_id, kind=Kind.PENDING
    )
    order = relations.c.progress.is_not(None), relations.c.one, relations.c.other
    return [(one, other) for one, other in db.execute(query.order_by(*order))]


def progress_of(db: Connection, collection_id: int, pairs: Sequence[Pair]) -> dict[Pair, Progress]:
    """Return the progress of those pairs that are still pending."""
    query = select(*relations.c["one", "other", "progress"]).filter_by(
        collection_id=collection_id, kind=Kind.PENDING
    )
    rows = db.execute(query.where(relations.c.one.in_({one for one, _ in pairs})))
    stored = {(one, other): progress for one, other, progress in rows}
    return {pair: Progress(**stored[pair] or {}) for pair in pairs if pair in stored}


def save_progress(db: Connection, collection_id: int, pair: Pair, progress: Progress) -> None:
    its_row = update(relations).filter_by(collection_id=collection_id, one=pair[0], other=pair[1])
    db.execute(its_row.values(progress=asdict(progress)))


def _paths(backend: Backend, one: Summary, other: Summary) -> tuple[Path, Path] | None:
    if not (one.is_whole and other.is_whole):
        return None
    ours, theirs = (picture_files.unchanged_path(backend, None, each.hash) for each in (one, other))
    return (ours, theirs) if ours and theirs else None
