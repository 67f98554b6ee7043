"""`engine.runner` serves the local pool and Celery's workers. It is not for scripts."""

import time
from collections.abc import Iterable, Set
from pathlib import Path

from lookalike.derived import collection_methods, indexing, time_limit
from lookalike.duplicates import detection
from lookalike.engine import steps
from lookalike.engine.service import Service
from lookalike.importing.jobs import starting, watching
from lookalike.jobs import batches, execution, health
from lookalike.jobs.health import Worker
from lookalike.library import sources
from lookalike.library.disk.parts import Part
from lookalike.library.sources import Source
from lookalike.maintenance import upkeep
from lookalike.storage.locks import Lock
from lookalike.storage.names import to_file_name, to_text

_WORKERS_PATIENCE = 10
"""A worker may decode for so many times as long as a query may, since nobody waits for it."""


class Runner(Service):
    heartbeat_seconds = health.HEARTBEAT_SECONDS

    def has_work(self) -> bool:
        with self._backend.reading() as db:
            return bool(batches.ready(db, 1, self._backend.methods.names))

    def run_batch(self, batch_id: int | None = None) -> bool:
        """Run that batch, or else the next one. Return False if there was none to claim."""
        return steps.run_batch(self._backend, batch_id)

    def limit_decoding_time(self) -> None:
        """Make this process exit if a decoder hangs. It is for a worker that will be replaced."""
        time_limit.set_for_process(_WORKERS_PATIENCE * self._backend.settings.decode_seconds)

    def drain(self) -> None:
        """Work in this process until every job has ended."""
        steps.drain(self._backend)

    def take_for_publishing(self, limit: int, lost_after: float | None) -> list[int]:
        """Mark the next batches as published, and return their ids.

        These are unpublished, or were published `lost_after` seconds ago but remain unclaimed.
        """
        unsent = batches.published_before(0 if lost_after is None else time.time() - lost_after)
        offered = self._backend.methods.names
        with self._backend.reading() as db:
            if limit < 1 or not batches.ready(db, 1, offered, unsent):
                return []
        with self._backend.writing(Lock.WORKERS) as db:
            batches.note_published(db, ids := batches.ready(db, limit, offered, unsent))
        return ids

    def recover_batch(self, batch_id: int) -> None:
        """Free a batch whose process died, so that it is retried."""
        with self._backend.writing() as db:
            batches.recover(db, batches.with_id(batch_id))

    def recover_from(self, pid: int | None) -> bool:
        """Free the batches of a process on this machine that died, and tell whether it had any."""
        with self._backend.writing() as db:
            return batches.recover(db, batches.held_by(execution.process_name(pid)))

    def hand_back_from(self, pids: Iterable[int | None]) -> None:
        """Free the batches of processes that were stopped, without counting a crash."""
        with self._backend.writing() as db:
            for pid in pids:
                batches.hand_back(db, batches.held_by(execution.process_name(pid)))

    def supervise(self) -> None:
        """Take back expired leases, and start redoing damaged features. It is cheap."""
        execution.recover_expired(self._backend)
        collection_methods.redo_damaged(self._backend)

    def tidy(self) -> None:
        upkeep.tidy(self._backend)

    def rebuild_outdated(self) -> None:
        collection_methods.rebuild_outdated(self._backend)
        indexing.catch_up_everywhere(self._backend, indexing.facts())
        starting.offer_to_new_decoders(self._backend)
        detection.start_wherever_needed(self._backend)

    def watched(self) -> list[Source]:
        with self._backend.reading() as db:
            return sources.watched(db)

    def look_for_changes(
        self, source: Source, paths: Set[Path], busy: Set[Path], deleted: Set[Path] = frozenset()
    ) -> set[Path]:
        """Import what has changed at these paths, and return those to look at again soon.

        `busy` files are still being written. `deleted` paths were seen to leave the source.
        """

        def within(some: Set[Path]) -> frozenset[str]:
            root = source.root
            inside = (each.relative_to(root) for each in some if each.is_relative_to(root))
            return frozenset(to_text("/".join(each.parts)) for each in inside)

        part = Part(within(paths), within(busy), within(deleted))
        later = watching.look(self._backend, source.id, part)
        return {source.root / to_file_name(path) for path in later}

    def announce(self) -> int:
        """Record that this worker is alive, and return how many processes all workers have."""
        with self._backend.writing(Lock.WORKERS) as db:
            health.announce(db, self._me)
            return sum(worker.processes for worker in health.live_workers(db))

    def sign_off(self) -> None:
        with self._backend.writing(Lock.WORKERS) as db:
            health.sign_off(db, self._me)

    def has_worker_on_this_machine(self) -> bool:
        with self._backend.reading() as db:
            hosts = {each.name.rpartition(":")[0] for each in health.live_workers(db)}
        return self._me.name.rpartition(":")[0] in hosts

    @property
    def _me(self) -> Worker:
        return Worker(execution.process_name(), self._backend.settings.workers)
