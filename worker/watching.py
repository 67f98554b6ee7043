"""Watching folders: by the system's events, and now and then by walking them."""

import logging
import os
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Self

from watchdog import events
from watchdog.observers import Observer

from lookalike.engine import Engine, Source
from lookalike.errors import NotFoundError

_TICK_SECONDS = 1
_QUIET_SECONDS = 3
_OPEN_SECONDS = 120
"""A file that is still open counts as whole once it has been left alone for this long."""
_IDLE_SHARE = 0.005
"""Of all time, the most that walking a folder may take."""
_CLOSINGS = (events.FileClosedEvent, events.FileClosedNoWriteEvent)
_HEEDED: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent),
    *(events.FileDeletedEvent, events.FileOpenedEvent, *_CLOSINGS),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
]

log = logging.getLogger(__name__)


class Watcher:
    """Each source has threads of its own, so a share that hangs holds up no other."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._stopping = engine, threading.Event()
        self._watches: dict[tuple[int, str], _Watch] = {}

    def __enter__(self) -> Self:
        if self._engine.settings.watch:
            threading.Thread(target=self._follow_sources, name="watcher", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()

    def _follow_sources(self) -> None:
        while not self._stopping.wait(_TICK_SECONDS):
            with suppress(Exception):  # The supervisor reports the database's faults.
                wanted = {(each.id, each.location): each for each in self._engine.runner.watched()}
                for key in self._watches.keys() - wanted.keys():
                    self._watches.pop(key).stopping.set()
                for key in wanted.keys() - self._watches.keys():
                    self._watches[key] = _Watch(self._engine, wanted[key])
        for watch in self._watches.values():
            watch.stopping.set()


class _Watch(events.FileSystemEventHandler):
    def __init__(self, engine: Engine, source: Source) -> None:
        self._engine, self._source = engine, source
        self.stopping, self._walk_due = threading.Event(), threading.Event()
        self._turn = threading.Lock()
        self._touched: dict[Path, float] = {}
        self._openings = Counter[Path]()
        self._being_written: set[Path] = set()
        for work in (self._follow_events, self._walk_now_and_then):
            threading.Thread(target=work, name=f"watch {source.id}", daemon=True).start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [Path(os.fsdecode(each)) for each in (event.src_path, event.dest_path) if each]
        if paths[0].is_relative_to(self._engine.settings.data_dir):
            return
        with self._turn:
            if isinstance(event, events.FileOpenedEvent):
                self._openings.update(paths)
            elif isinstance(event, _CLOSINGS):
                self._openings -= Counter(paths)
                # A reader may keep it open for long, and that must not hold it up.
                if isinstance(event, events.FileClosedEvent) or paths[0] not in self._openings:
                    self._being_written.discard(paths[0])
            else:
                if isinstance(event, events.FileModifiedEvent) and paths[0] in self._openings:
                    self._being_written.add(paths[0])
                self._touched |= dict.fromkeys(paths, time.monotonic())

    def _follow_events(self) -> None:
        """A drive that comes back, or a folder that is replaced, needs a new observer."""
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
        with self._turn:
            busy = set(self._being_written)
        try:
            return self._engine.runner.look_for_changes(self._source, paths, busy)
        except NotFoundError:
            return set()
        except Exception:
            log.warning("Looking for changes in %s failed", self._source.root, exc_info=True)
            self.stopping.wait(_OPEN_SECONDS)
            return paths

    def _take_quiet(self) -> set[Path]:
        with self._turn:
            quiet = {
                path
                for path, moment in self._touched.items()
                if time.monotonic() - moment
                > (_OPEN_SECONDS if path in self._being_written else _QUIET_SECONDS)
            }
            for path in quiet:
                del self._touched[path], self._openings[path]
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
