"""This module compares the files that a source offers with the pictures that it had."""

from array import array
from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import Connection, bindparam, func, select

from lookalike.importing import wang
from lookalike.library.disk.parts import WHOLE_SOURCE, Part
from lookalike.library.disk.source_files import SourceFile
from lookalike.library.removals import REMOVED
from lookalike.library.sources import Source
from lookalike.library.tables import HAS_FILE, pictures
from lookalike.storage.database import unindexed
from lookalike.storage.names import composed

_KNOWN = select(
    *pictures.c["path", "id", "size", "modified", "hash", "label", "removal_id", "target"]
).where(
    pictures.c.source_id == bindparam("source"), pictures.c.path.in_(bindparam("paths")), HAS_FILE
)
_PAGE = 20_000


def label_for(source: Source, path: str, hash: str) -> str:
    folder, _, name = path.rpartition("/")
    return wang.class_of(name, hash, declared=source.is_wang) or composed(folder)


class Comparison:
    """A Comparison takes a source's files in chunks, and keeps eight bytes for each known one."""

    def __init__(self, db: Connection, source: Source, part: Part = WHOLE_SOURCE) -> None:
        self._source, self._part = source, part
        self._seen = array("q")
        self._unreadable_folders: list[str] = []
        of_source = select(pictures.c.id).where(pictures.c.source_id == source.id)
        self.overwritten: list[int] = []
        """The ids of the pictures whose files have changed."""
        self.is_first = db.scalar(of_source.limit(1)) is None
        # A picture that another import adds meanwhile must not count as vanished. Only within a
        # collection do ids commit in order.
        latest = select(pictures.c.id).where(unindexed(pictures.c.source_id) == source.id)
        latest = latest.order_by(pictures.c.id.desc()).limit(1)
        self._last_id = 0 if self.is_first else db.scalar(latest) or 0

    def changed(self, db: Connection, files: Sequence[SourceFile]) -> list[SourceFile]:
        """Return the files that are new or changed. A removed one comes as a problem."""
        fresh = {file.path: file for file in files}
        self._unreadable_folders += [path for path in fresh if path[-1] == "/"]
        rows = db.execute(_KNOWN, {"source": self._source.id, "paths": list(fresh)}).all()
        for path, picture_id, size, modified, hash, label, removal_id, target in rows:
            self._seen.append(picture_id)
            _, new_size, new_modified, staged, _, new_target, *_ = fresh[path]
            same = staged.hash == hash if staged else (new_size, new_modified) == (size, modified)
            may_differ = self._source.is_wang or not label.isascii()
            relabelled = may_differ and label != label_for(self._source, path, hash)
            if not same:
                self.overwritten.append(picture_id)
            elif target == new_target and not relabelled:
                if removal_id:
                    fresh[path] = SourceFile(path, problem=REMOVED)
                else:
                    del fresh[path]
        return list(fresh.values())

    def is_in_unreadable_folder(self, path: str) -> bool:
        return path.startswith(tuple(self._unreadable_folders))

    def not_offered(self, db: Connection) -> Iterator[tuple[int, str]]:
        """Yield the id and the path of each picture whose file the scan didn't find."""
        seen = np.sort(np.append(self._seen, np.iinfo(np.int64).max))
        known = pictures.c.source_id == self._source.id, pictures.c.id <= self._last_id, HAS_FILE
        count = np.count_nonzero(seen <= self._last_id)
        if self._part.is_whole and db.scalar(select(func.count()).where(*known)) == count:
            return
        present = select(pictures.c.id, pictures.c.path).where(*known)
        for is_covered in self._part.conditions(pictures.c.path):
            after, ordered = "", present.where(is_covered).order_by(pictures.c.path).limit(_PAGE)
            while rows := db.execute(ordered.where(pictures.c.path > after)).all():
                after = rows[-1].path
                ids = np.array([row.id for row in rows])
                for at in np.flatnonzero(seen[np.searchsorted(seen, ids)] != ids).tolist():
                    yield rows[at].id, rows[at].path
