"""A producer derives one kind of data from contents. `indexing` has the job that runs any."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Generic, TypeVar

from sqlalchemy import ColumnElement, Connection, Select, select

from lookalike.derived.content import Content
from lookalike.jobs.attempt import Attempt, LockScope
from lookalike.jobs.queue import Priority
from lookalike.library.tables import contents, members

Output = TypeVar("Output")


class Producer(ABC, Generic[Output]):
    """A producer lists the contents that lack its output, makes that for each, and saves it."""

    name: str
    title: str
    """The title of its job."""
    inputs: Sequence[str] = ()
    """The names of the producers whose output it needs, besides the file."""
    requires: str | None = None
    """The method that a process must have to run it."""
    priority = Priority.NORMAL
    batch_size = 16
    lock_scope = LockScope.GLOBAL
    """The lock that `save` starts with."""
    runs_on_import = True
    """Whether an import makes its output too, as it reads a new file."""

    @abstractmethod
    def is_behind(self, db: Connection, collection_id: int) -> bool:
        """Tell, quickly, whether some of a collection's contents lack its present version."""

    @abstractmethod
    def pending(self, attempt: Attempt) -> Iterable[Sequence[str]]:
        """Yield the hashes of those contents, a page at a time."""

    def batch(self, attempt: Attempt) -> AbstractContextManager[object]:
        """Return a context around a batch's calls of `produce`, for what they share."""
        return nullcontext()

    @abstractmethod
    def produce(self, content: Content) -> Output:
        """Make the output for one content, outside any transaction."""

    def has_time(self) -> bool:
        """Tell whether this batch can take on another content. If not, a later batch does."""
        return True

    def is_finished(self, hash: str, output: Output) -> bool:
        """Tell whether an output is all that a content needs. If not, it is queued again."""
        return True

    @abstractmethod
    def save(self, attempt: Attempt, db: Connection, made: Mapping[str, Output]) -> Counter[str]:
        """Store outputs, by content, and return what to add to the job's tally."""

    def reject(self, attempt: Attempt, db: Connection, hashes: Iterable[str]) -> None:
        """Act on contents whose files were read and refused. The job reports them in any case."""

    def give_up(self, attempt: Attempt, db: Connection, hashes: Iterable[str]) -> None:
        """Act on contents that crash it. By default they are tried again after the next import."""


class FactProducer(Producer[Output]):
    """This producer's output lies in the content's row, which also shows if it is outdated."""

    is_outdated: ColumnElement[bool]

    def is_behind(self, db: Connection, collection_id: int) -> bool:
        return db.scalar(self._outdated(collection_id).limit(1)) is not None

    def pending(self, attempt: Attempt) -> Iterable[Sequence[str]]:
        with attempt.backend.reading() as db:
            return [db.scalars(self._outdated(attempt.collection_id)).all()]

    def _outdated(self, collection_id: int) -> Select[str]:
        is_held = select(members.c.hash).where(
            members.c.collection_id == collection_id,
            members.c.hash == contents.c.hash,
            members.c.pictures > 0,
        )
        return select(contents.c.hash).where(self.is_outdated, is_held.exists())
