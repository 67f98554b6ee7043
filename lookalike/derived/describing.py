"""This producer makes one method's features, and lists them in the collection's index log."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection

from lookalike.derived import features
from lookalike.derived.content import Content
from lookalike.derived.decoding import DECODING
from lookalike.derived.producer import Producer
from lookalike.derived.sampling import SamplingProducer
from lookalike.errors import TryLaterError
from lookalike.jobs.attempt import Attempt, LockScope
from lookalike.jobs.queue import Priority
from lookalike.library import collections, index_log, items, lookup
from lookalike.library.index_log import Log
from lookalike.methods import Method

SLOWEST_SECONDS = 0.1
"""A method that takes this long for a picture runs after all others, and decodes for itself."""
_PLANNED_AT_ONCE = 2000


class FeatureProducer(Producer[dict[str, bytes]]):
    """This producer makes features, and its version is the method's key.

    It holds a batch's state, so each batch needs a new one.
    """

    inputs = (DECODING.name, SamplingProducer.name)
    lock_scope = LockScope.JOB

    def __init__(self, method: Method) -> None:
        self.method, self.name, self.requires = method, method.name, method.name
        self.title = f"Index with {method.name}"
        if method.cost:
            is_slowest = method.cost.seconds_per_picture >= SLOWEST_SECONDS
            self.priority = Priority.LAST if is_slowest else Priority.SLOW

    def is_behind(self, db: Connection, collection_id: int) -> bool:
        log = index_log.of_collection(db, collection_id).get(self.name)
        return log is not None and log.covered < collections.by_id(db, collection_id).content_count

    def pending(self, attempt: Attempt) -> Iterable[Sequence[str]]:
        """Yield the contents that need describing. Those with features are only listed."""
        with attempt.backend.reading() as reader:
            log = self._log(attempt, reader)
            self.method.prepare(attempt.progress)
            for page in index_log.unlisted(reader, log, _PLANNED_AT_ONCE):
                with attempt.writing(LockScope.COLLECTION) as db:
                    ready = [hash for hash, is_described in page if is_described]
                    index_log.extend(db, self._log(attempt, db), ready)
                lacking = {hash for hash, is_described in page if not is_described}
                yield sorted(lacking - lookup.awaiting_samples(reader, lacking))

    @contextmanager
    def batch(self, attempt: Attempt) -> Iterator[None]:
        with attempt.backend.reading() as db:
            self._log(attempt, db)
            self._items = items.of_contents(db, attempt.inputs)
        self.method.prepare(attempt.progress)
        with features.Describer(attempt.backend, attempt.inputs, [self.method]) as self._describer:
            yield

    def produce(self, content: Content) -> dict[str, bytes]:
        return self._describer.describe(content, self._items[content.hash], self.method)

    def has_time(self) -> bool:
        return self._describer.frames_left > 0

    def is_finished(self, hash: str, output: dict[str, bytes]) -> bool:
        return hash in output or not output

    def save(
        self, attempt: Attempt, db: Connection, made: Mapping[str, dict[str, bytes]]
    ) -> Counter[str]:
        # A content may have been deleted meanwhile, or have got other items from a newer decoder.
        now = items.of_contents(db, items.known(db, made))
        described = [hash for hash in now if set(now[hash]) == set(self._items[hash])]
        vectors = (pair for hash in described for pair in made[hash].items())
        features.save(db, {hash: {self.method.key: vector} for hash, vector in vectors})
        attempt.lock_collection(db)
        index_log.extend(db, self._log(attempt, db), described)
        return Counter(described=sum(self.is_finished(hash, made[hash]) for hash in described))

    def _log(self, attempt: Attempt, db: Connection) -> Log:
        log = index_log.of_collection(db, attempt.collection_id)[self.name]
        if log.method_key != self.method.key:
            raise TryLaterError(f"A worker has another version of {self.name} than the server.")
        return log
