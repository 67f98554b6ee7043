"""This module decides which picture each new or changed file is.

A picture has *departed* if its file has gone, or has other bytes now. Each departed picture gets
at most one of the files, by the first of these rules that fits:

1. The file at its own path is an edit of it.
2. A file has its bytes.
3. A file has its pixels, or bytes that it had earlier.
4. A file is surely an edit of it, and it departed lately or from that very path.

An editor's backup, such as `a.jpg~`, comes last, and so gets only a picture that has no other file.
"""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Select, func, select

from lookalike.arrays import Floats
from lookalike.importing.appearance import Appearance, appearances, is_surely_edit, may_be_edit
from lookalike.library import membership, picture_files, sources, versions
from lookalike.library.disk.other_files import BACKUP_ENDING
from lookalike.library.membership import Placement
from lookalike.library.sources import Source
from lookalike.library.tables import IS_GONE, pictures
from lookalike.storage.backend import Backend
from lookalike.storage.database import rows_in, unindexed

MAX_DEPARTURES = 1000
"""With more than these, looking for a file's candidates in every batch would be too slow."""
_LATELY_SECONDS = 3600
_ALL_PAIRS_UP_TO = 200
_CANDIDATES = 3
_CANDIDATE_CORRELATION = 0.7
_MAX_SKETCHES = 20_000
"""Among more departed pictures than these, candidates are found only by name and time taken."""
_DECODED_AT_ONCE = 64

Identified = dict[str, Any]
"""By a file's path, the row of the picture that it is; or None if it is a new one."""


class FileMatcher:
    """A FileMatcher matches some files of a source with the pictures that have departed."""

    def __init__(
        self,
        backend: Backend,
        db: Connection,
        source: Source,
        files: Sequence[Placement],
        *,
        started_at: float,
        expected: int,
        overwritten: Collection[int] = (),
    ) -> None:
        """Prepare to match files of an import that began at `started_at` and has `expected` in all.

        `overwritten` has the ids of pictures whose changed files it reads in other batches.
        """
        self._backend, self._db, self._source, self._files = backend, db, source, files
        self._since = started_at - _LATELY_SECONDS
        self._expected, self._overwritten_ids = expected, overwritten
        self._at_path = membership.at_paths(db, source.id, (each.path for each in files))
        related = sources.of_collection(db, source.collection_id) if source.can_rescan else []
        self._source_ids = {None, source.id, *(each.id for each in related if each.can_rescan)}
        self._found: Identified = {
            each.path: row
            for each in files
            if (row := self._at_path.get(each.path)) and row.hash == each.hash
        }
        self._taken = {row.id for row in self._found.values()}
        self._appearance = lru_cache(_DECODED_AT_ONCE)(self._read_appearance)

    def match_unambiguous(self) -> Identified:
        """Identify the files whose answer no other file of the import could change."""
        if not self._source.can_rescan:  # Nobody edits a stored upload.
            self._pair_by_bytes(self._files)
            return dict.fromkeys(each.path for each in self._files) | self._found
        gone = _grouped(self._gone_with_same_bytes, lambda row: row.hash)
        arriving = _grouped(self._unmatched_files(), lambda file: file.hash)
        for file in self._unmatched_files():
            if file.path in self._at_path:
                continue
            if identical := gone.get(file.hash):
                if len(identical) == len(arriving[file.hash]) == 1 and not _is_backup(file):
                    self._found[file.path] = identical[0]
            elif not self._may_be_departed(file):
                self._found[file.path] = None
        return self._found

    def match_all(self) -> Identified:
        """Identify every file. No other file may be left that could be one of the same pictures."""
        if not self._source.can_rescan:
            return self.match_unambiguous()
        self._pair_in_place()
        self._pair_elsewhere([each for each in self._files if not _is_backup(each)])
        self._pair_backed_up()
        self._pair_elsewhere([each for each in self._files if _is_backup(each)])
        return dict.fromkeys(each.path for each in self._files) | self._found

    def _pair_in_place(self) -> None:
        departed = {row.hash for row in (*self._overwritten, *self._gone_with_same_bytes)}
        by_hash = _grouped(self._unmatched_files(), lambda file: file.hash)
        for file in self._unmatched_files():
            if row := self._at_path.get(file.path):
                old_files = by_hash.get(row.hash, [])
                if file.hash in departed:  # It has moved here, unless it is a backup put back.
                    is_edit = not old_files and row.id in self._holders.get(file.hash, ())
                else:
                    is_edit = self._is_edited(row, file, old_files)
                if is_edit:
                    self._pair(file, row)

    def _is_edited(self, row: Any, file: Placement, old_files: Sequence[Placement]) -> bool:
        """Return whether the file at a picture's path is an edit of it.

        `old_files` are those that still have the picture's bytes.
        """
        if not row.hash:  # Format 0001 recorded only a removed spare's path.
            return bool(membership.held(self._db, row.collection_id, [file.hash]))
        if row.id in self._alike(file):
            return True
        has_moved = not all(map(_is_backup, old_files))
        if not ((old := self._appearance(row.hash)) and (new := self._appearance(file.hash))):
            return not has_moved  # What can't be told must not bring a removed picture back.
        return (is_surely_edit if has_moved else may_be_edit)(old, new)

    def _pair_backed_up(self) -> None:
        """Pair each file that an editor backed up with its picture, however unlike it now is."""
        backups = {
            (BACKUP_ENDING.sub("", each.path), each.hash) for each in self._unmatched_files()
        }
        for file in self._unmatched_files():
            row = self._at_path.get(file.path)
            if row and row.id not in self._taken and (file.path, row.hash) in backups:
                self._pair(file, row)

    def _pair_by_bytes(self, files: Sequence[Placement]) -> None:
        """Pair files with pictures that have their bytes, by path, time and name if possible."""
        rows = [*self._gone_with_same_bytes, *self._overwritten]
        rows.sort(key=lambda row: (row.gone_at or np.inf, row.id))
        keys: list[Callable[[Any], Hashable]] = [
            lambda each: (each.hash, each.path, each.modified),
            lambda each: (each.hash, each.modified, _name(each)),
            lambda each: (each.hash, each.modified),
            lambda each: (each.hash, each.path),
            lambda each: (each.hash, _name(each)),
            lambda each: each.hash,
        ]
        for key in keys:
            free = _grouped(self._free(rows), key)
            for file in self._unmatched_files(files):
                if candidates := free.get(key(file)):
                    self._pair(file, candidates.pop())

    def _pair_elsewhere(self, files: Sequence[Placement]) -> None:
        self._pair_by_bytes(files)
        for file in self._unmatched_files(files):
            alike = (self._departed_alike.get(each) for each in self._alike(file))
            if rows := self._free(filter(None, alike)):
                self._pair(file, max(rows, key=lambda row: _closeness(row, file)))
        for file in self._unmatched_files(files):
            for row in self._free(self._candidates(file)):
                old, new = self._appearance(row.hash), self._appearance(file.hash)
                if old and new and is_surely_edit(old, new):
                    self._pair(file, row)
                    break

    def _may_be_departed(self, file: Placement) -> bool:
        if max(len(self._overwritten_ids), self._gone_lately_count) > MAX_DEPARTURES:
            return True
        return bool(self._departed_alike.keys() & self._alike(file) or self._candidates(file))

    def _candidates(self, file: Placement) -> list[Any]:
        """Return the departed pictures whose looks are worth comparing, the likeliest first."""
        found = self._gone_from_same_path.get(file.path, [])[-_CANDIDATES:]
        if len(lately := self._departed_lately) * self._expected <= _ALL_PAIRS_UP_TO:
            found += lately
        elif new := self._appearance(file.hash):
            for key in filter(None, (_stem(file), new.taken)):
                found += self._lately_by_name_or_time.get(key, [])[-_CANDIDATES:]
            found += self._with_nearest_sketches(new)
        distinct = {row.id: row for row in found}.values()
        return sorted(distinct, key=lambda row: _closeness(row, file), reverse=True)

    def _with_nearest_sketches(self, new: Appearance) -> list[Any]:
        """Return the few lately departed pictures that look most like a file."""
        lately, sketches = self._sketches
        if not lately:
            return []
        likeness = np.abs(sketches @ new.sketches.T).max(axis=1)
        best = np.argpartition(-likeness, min(_CANDIDATES, len(lately)) - 1)[:_CANDIDATES]
        return [lately[at] for at in best if likeness[at] > _CANDIDATE_CORRELATION]

    def _alike(self, file: Placement) -> set[int]:
        """Return the ids of the pictures that have, or once had, the file's bytes or pixels."""
        hashes = file.hash, *self._same_pixels.get(file.hash, ())
        return {each for hash in hashes for each in self._holders.get(hash, ())}

    def _pair(self, file: Placement, row: Any) -> None:
        self._found[file.path] = row
        self._taken.add(row.id)

    def _unmatched_files(self, files: Sequence[Placement] | None = None) -> list[Placement]:
        among = self._files if files is None else files
        return [each for each in among if each.path not in self._found]

    def _free(self, rows: Iterable[Any]) -> list[Any]:
        return [row for row in rows if row.id not in self._taken]

    @cached_property
    def _same_pixels(self) -> dict[str, list[str]]:
        return versions.with_same_pixels(self._db, {each.hash for each in self._files})

    @cached_property
    def _holders(self) -> dict[str, set[int]]:
        others = (hash for hashes in self._same_pixels.values() for hash in hashes)
        return versions.pictures_ever_with(
            self._db, {*(each.hash for each in self._files), *others}
        )

    @cached_property
    def _overwritten(self) -> list[Any]:
        files = {each.path: each for each in self._files}
        here = [row for path, row in self._at_path.items() if row.hash != files[path].hash]
        return here + self._rows(pictures.c.id, self._overwritten_ids)

    @cached_property
    def _gone_with_same_bytes(self) -> list[Any]:
        return self._gone(pictures.c.hash, {each.hash for each in self._files})

    @cached_property
    def _gone_from_same_path(self) -> dict[Hashable, list[Any]]:
        in_source = pictures.c.source_id == self._source.id
        rows = self._gone(pictures.c.path, [each.path for each in self._files], in_source)
        return _grouped(sorted(rows, key=lambda row: row.gone_at), lambda row: row.path)

    @cached_property
    def _departed_alike(self) -> dict[int, Any]:
        gone = self._gone(pictures.c.id, set[int]().union(*self._holders.values()))
        return {row.id: row for row in (*gone, *self._overwritten)}

    def _gone_lately(self) -> Select[int]:
        in_collection = unindexed(pictures.c.collection_id) == self._source.collection_id
        return select(pictures.c.id).where(IS_GONE, pictures.c.gone_at > self._since, in_collection)

    @cached_property
    def _gone_lately_count(self) -> int:
        """Count the pictures that have gone lately, but stop once they are too many."""
        some = self._gone_lately().limit(MAX_DEPARTURES + 1).subquery()
        return self._db.scalar(select(func.count()).select_from(some)) or 0

    @cached_property
    def _departed_lately(self) -> list[Any]:
        """Return the pictures that have lately gone or been overwritten, and have no file yet."""
        gone = self._gone(pictures.c.id, self._db.scalars(self._gone_lately()).all())
        return self._free([*gone, *self._overwritten])

    @cached_property
    def _lately_by_name_or_time(self) -> dict[Hashable, list[Any]]:
        by_time = _grouped(self._departed_lately, lambda row: row.taken)
        return by_time | _grouped(self._departed_lately, _stem)

    @cached_property
    def _sketches(self) -> tuple[list[Any], Floats]:
        """Return the lately departed pictures whose looks are compared, with their sketches."""
        rows = self._departed_lately if len(self._departed_lately) <= _MAX_SKETCHES else []
        known = appearances(self._backend, self._db, (row.hash for row in rows))
        rows = [row for row in rows if row.hash in known]
        return rows, np.array([known[row.hash].sketches[0] for row in rows])

    def _gone(self, column: Any, values: Iterable[Any], *more: ColumnElement[bool]) -> list[Any]:
        rows = self._rows(column, values, pictures.c.gone_at != 0, *more)
        return [row for row in rows if row.source_id in self._source_ids]

    def _rows(self, column: Any, values: Iterable[Any], *more: ColumnElement[bool]) -> list[Any]:
        in_collection = unindexed(pictures.c.collection_id) == self._source.collection_id
        return rows_in(self._db, select(pictures).where(in_collection, *more), column, values)

    def _read_appearance(self, hash: str) -> Appearance | None:
        return appearances(self._backend, self._db, [hash], self._paths).get(hash)

    @cached_property
    def _paths(self) -> dict[str, Path]:
        return {f.hash: picture_files.path_in(self._backend, self._source, f) for f in self._files}


def _grouped(values: Iterable[Any], key: Callable[[Any], Hashable]) -> dict[Hashable, list[Any]]:
    groups = defaultdict(list)
    for each in values:
        groups[key(each)].append(each)
    return dict(groups)


def _closeness(row: Any, file: Placement) -> tuple[bool, bool, bool, float, int]:
    """Return a sort key for how likely the file is to be this picture. A backup is least so."""
    is_at_path, is_named = row.path == file.path, _stem(row) == _stem(file)
    return is_at_path, not _is_backup(row), is_named, row.gone_at or np.inf, -row.id


def _is_backup(file: Any) -> bool:
    return bool(BACKUP_ENDING.search(file.path))


def _name(file: Any) -> str:
    return str(posixpath.basename(file.path))


def _stem(file: Any) -> str:
    return posixpath.splitext(_name(file))[0]
