"""This module decides whether a file that a scan didn't find is deleted or only offline."""

from functools import cache

from lookalike.importing.changes import Comparison
from lookalike.library.disk.drives import Drives, folders_above
from lookalike.library.disk.other_files import is_passed_over
from lookalike.library.disk.parts import Part
from lookalike.library.sources import Source
from lookalike.storage.names import to_file_name


class Absence:
    def __init__(
        self,
        drives: Drives,
        source: Source,
        comparison: Comparison,
        part: Part,
        *,
        heeds_drives: bool = True,
        unasked: bool,
    ) -> None:
        """Prepare to judge one scan. With `unasked`, nobody has checked that the drives are in."""
        self._drives, self._root, self._comparison = drives, source.root, comparison
        self._heeds_drives, self._unasked, self._part = heeds_drives, unasked, part
        self._holds_anything = cache(
            lambda folder: any((self._root / to_file_name(folder)).glob("*"))
        )
        self.offline: set[str] = set()
        """The folders that have turned out to be on an absent drive."""
        self.doubtful: set[str] = set()
        """The folders whose files may be on an absent drive, or may have been deleted."""

    def is_gone(self, path: str) -> bool:
        if is_passed_over(path, self._root.name):
            return True
        if self._heeds_drives and (away := self._drives.offline_folder(path)) is not None:
            if not self._drives.is_unmounted(away):
                if any(each[:-1] in self._part.deleted for each in folders_above(path) if each):
                    return True
                self.doubtful.add(away)
            self.offline.add(away)
            return False
        folder = "".join(path.rpartition("/")[:2])
        if self._unasked and folder not in self._drives.places and not self._holds_anything(folder):
            self.doubtful.add(folder)
            return False
        return not self._comparison.is_in_unreadable_folder(path)
