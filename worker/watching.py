"""This module watches folders by the system's events, and now and then by walking them."""

import logging
import os
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from watchdog import events
from watchdog.observers import Observer

from lookalike.engine import Engine, Source
from lookalike.errors import NotFoundError

_TICK_SECONDS = 1
_MAX_DELAY_SECONDS = 60
_QUIET_SECONDS = 3
_OPEN_SECONDS = 120
"""A file that is still open counts as whole once it has been left alone for this long."""
_IDLE_SHARE = 0.005
"""Of all time, the most that walking a folder may take."""
_SENDS_CLOSES = sys.platform == "linux"
_TIME_RESOLUTION_SECONDS = 2
"""The coarsest that a file system has, which is FAT's."""
# No opens or read-only closes: a backup's reads would overflow the system's queue of events.
_HEEDED: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent),
    *(events.FileDeletedEvent, events.FileClosedEvent, events.EventsLostEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
]

log = logging.getLogger(__name__)


class Watcher:
    """A Watcher gives each source separate threads, so a share that hangs holds up no other."""

    def __init__(self, engine: Engine, after: threading.Thread | None = None) -> None:
        """Prepare to watch once `after` has ended, since walking large folders would slow it."""
        self._engine, self._after, self._stopping = engine, after, threading.Event()
        self._watches: dict[tuple[int, str], _Watch] = {}

    def __enter__(self) -> Self:
        if self._engine.settings.watch:
            threading.Thread(target=self._follow_sources, name="watcher", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()

    def _follow_sources(self) -> None:
        if self._after:
            self._after.join(_MAX_DELAY_SECONDS)
        while not self._stopping.wait(_TICK_SECONDS):
            with suppress(Exception):  # The supervisor reports the database's faults.
                wanted = {(each.id, each.location): each for each in self._engine.runner.watched()}
                for key in self._watches.keys() - wanted.keys():
                    self._watches.pop(key).stopping.set()
                for key in wanted.keys() - self._watches.keys():
                    self._watches[key] = _Watch(self._engine, wanted[key], self._watches)
        for watch in self._watches.values():
            watch.stopping.set()


class _Watch(events.FileSystemEventHandler):
    def __init__(self, engine: Engine, source: Source, watches: Mapping[Any, "_Watch"]) -> None:
        """Start watching. `watches` is kept up to date with the watches of all sources."""
        self._engine, self._source, self._watches = engine, source, watches
        self.stopping, self._walk_due = threading.Event(), threading.Event()
        self._turn, self._is_failing = threading.Lock(), False
        self._touched: dict[Path, float] = {}
        self._deleted: set[Path] = set()
        self._being_written: set[Path] = set()
        for work in (self._follow_events, self._walk_now_and_then):
            threading.Thread(target=work, name=f"watch {source.id}", daemon=True).start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            self._walk_due.set()
            return
        paths = [Path(os.fsdecode(each)) for each in (event.src_path, event.dest_path) if each]
        path = paths[0]
        if path.is_relative_to(self._engine.settings.data_dir):
            return
        is_write = isinstance(event, events.FileModifiedEvent) and _awaits_close(path)
        with self._turn:
            if isinstance(event, events.FileClosedEvent):
                self._being_written.discard(path)
                return
            if is_write:
                self._being_written.add(path)
            elif isinstance(event, events.FileMovedEvent) and path in self._being_written:
                self._being_written.remove(path)
                self._being_written.update(paths[1:])  # It will be closed under its new name.
            elif isinstance(event, events.FileDeletedEvent | events.DirDeletedEvent):
                self._being_written.discard(path)
                if path != self._source.root:  # That may only mean that its drive has left.
                    self._deleted.add(path)
            self._touched |= dict.fromkeys(paths, time.monotonic())

    def _follow_events(self) -> None:
        """Keep an observer running. A returning drive or a replaced folder needs a new one."""
        while not self.stopping.is_set():
            identity, observer = self._identity(), Observer()
            try:
                observer.schedule(
                    self, str(self._source.root), recursive=True, event_filter=_HEEDED
                )
                observer.start()
            except OSError as error:
                if identity:
                    log.warning("%s is only rescanned now and then: %s", self._source.root, error)
            self._walk_due.set()
            while not self.stopping.wait(_TICK_SECONDS) and self._identity() == identity:
                if quiet := self._take_quiet():
                    self._touch(self._look(quiet))
            observer.stop()
        self._walk_due.set()

    def _walk_now_and_then(self) -> None:
        root, pause = self._source.root, float(_OPEN_SECONDS)
        while True:
            self._walk_due.wait(pause)
            self._walk_due.clear()
            if self.stopping.is_set():
                return
            started = time.monotonic()
            if root in (later := self._look({root})):
                pause = _QUIET_SECONDS
            else:
                usual = 60 * self._engine.settings.rescan_minutes
                pause = max(usual, (time.monotonic() - started) / _IDLE_SHARE)
            self._touch(later - {root})

    def _look(self, paths: set[Path]) -> set[Path]:
        """Import what has changed at these paths, and return those to look at again in a moment.

        A file may have come from another of the collection's folders, so what has left those is
        reported first.
        """
        for other in list(self._watches.values()):
            is_sibling = (
                other is not self and other._source.collection_id == self._source.collection_id
            )
            if is_sibling and not other._report_departures():
                return paths
        return self._look_here(paths)

    def _report_departures(self) -> bool:
        """Look at once at the paths that were deleted. Return False if that has to wait."""
        with self._turn:
            deleted = set() if self._is_failing else set(self._deleted)
        gone = {each for each in deleted if not os.path.lexists(each)}
        return not gone or gone.isdisjoint(self._look_here(gone))

    def _look_here(self, paths: set[Path]) -> set[Path]:
        with self._turn:
            busy = set(self._being_written)
            deleted = {each for each in self._deleted if _is_within(each, paths)}
        try:
            later = self._engine.runner.look_for_changes(self._source, paths, busy, deleted)
        except NotFoundError:
            return set()
        except Exception:
            log.warning("Looking for changes in %s failed", self._source.root, exc_info=True)
            self._is_failing = True  # So that it holds up no other source again.
            self.stopping.wait(_OPEN_SECONDS)
            return paths
        self._is_failing = False
        with self._turn:
            handled = deleted - self._touched.keys()
            self._deleted -= {each for each in handled if not _is_within(each, later)}
        return later

    def _take_quiet(self) -> set[Path]:
        with self._turn:
            quiet = {
                path
                for path, moment in self._touched.items()
                if time.monotonic() - moment
                > (_OPEN_SECONDS if path in self._being_written else _QUIET_SECONDS)
            }
            for path in quiet:
                del self._touched[path]
            self._being_written -= quiet
        return quiet

    def _touch(self, paths: set[Path]) -> None:
        with self._turn:
            self._touched = dict.fromkeys(paths, time.monotonic() - _QUIET_SECONDS) | self._touched

    def _identity(self) -> tuple[int, int] | None:
        with suppress(OSError):
            status = self._source.root.stat()
            return status.st_dev, status.st_ino
        return None


def _awaits_close(path: Path) -> bool:
    """Tell whether a file that is reported as modified was written to, so that a close will follow.

    Setting only its time of modification is reported alike, but parts that from its time of change.
    """
    if _SENDS_CLOSES:
        with suppress(OSError):
            status = path.stat()
            return abs(status.st_ctime - status.st_mtime) <= _TIME_RESOLUTION_SECONDS
    return False


def _is_within(path: Path, places: set[Path]) -> bool:
    return path in places or not places.isdisjoint(path.parents)
