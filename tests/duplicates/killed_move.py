"""Moves spares or puts them back, and kills itself before its nth change to a file or to SQL.

Usage: killed_move.py N (move | undo) FOLDER [no-links]
"""

import errno
import os
import shutil
import signal
import sys

from lookalike.catalog import Catalog
from lookalike.engine import Engine

steps_left, action, folder = int(sys.argv[1]), *sys.argv[2:4]


def counted(function):
    def call(*arguments, **options):
        global steps_left
        if (steps_left := steps_left - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return function(*arguments, **options)

    return call


def refuse(*_):
    raise PermissionError(errno.EPERM, "This drive has no hard links")


engine = Engine()
os.link = refuse if sys.argv[4:] else os.link
for name in ("link", "unlink", "rename", "fsync", "utime"):
    setattr(os, name, counted(getattr(os, name)))
shutil.copyfileobj, Catalog.writing = counted(shutil.copyfileobj), counted(Catalog.writing)
if action == "move":
    engine.duplicates.move_spares("c", folder)
else:
    engine.duplicates.undo_move(folder)
