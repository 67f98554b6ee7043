"""`engine.maintenance` checks and repairs the data. Backing up and restoring need no engine."""

import os
from collections.abc import Iterator
from pathlib import Path

from lookalike.engine.service import Service
from lookalike.maintenance import backup
from lookalike.maintenance import restore as restoring
from lookalike.maintenance.check import Problem, check
from lookalike.maintenance.layout import Manifest
from lookalike.settings import Settings


class Maintenance(Service):
    def check(self, *, repair: bool = False) -> Iterator[Problem]:
        """Compare the database with its files and features, and yield each problem.

        With `repair`, whatever can be made again is; features are left to a job.

        >>> shutil.rmtree(engine.settings.data_dir / "thumbnails")
        >>> sum(problem.repaired for problem in engine.maintenance.check(repair=True))
        6
        """
        return check(self._backend, repair=repair)


def back_up(settings: Settings, folder: str | os.PathLike[str]) -> Manifest:
    """Copy an installation's data into a new folder, and say what is in it. It may be in use.

    >>> "catalog.sqlite3" in back_up(engine.settings, "backup").files
    True
    """
    return backup.back_up(settings, Path(folder))


def restore(settings: Settings, folder: str | os.PathLike[str]) -> Path | None:
    """Put a backup in place, and return the folder that keeps the data that it replaced.

    >>> manifest = back_up(engine.settings, "backup")
    >>> engine.close()
    >>> restore(engine.settings, "backup").name.startswith("replaced")
    True
    """
    return restoring.restore(settings, Path(folder))
