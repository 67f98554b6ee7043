"""Killing a process that moves spares, at any one of its steps."""

import errno
import itertools
import os
import shutil
import signal

from lookalike.engine import Engine
from lookalike.storage.backend import Backend


def move_until_killed(settings, step, action, folder, has_links):
    """Move spares or put them back, and die before that step. A step changes a file or SQL."""
    engine, steps = Engine(settings), itertools.count()

    def counted(function):
        def call(*arguments, **options):
            if next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments, **options)

        return call

    def refuse(*_):
        raise PermissionError(errno.EPERM, "This drive has no hard links")

    os.link = os.link if has_links else refuse
    for name in ("link", "unlink", "rename", "fsync", "utime"):
        setattr(os, name, counted(getattr(os, name)))
    shutil.copyfileobj, Backend.writing = counted(shutil.copyfileobj), counted(Backend.writing)
    if action == "move":
        engine.duplicates.move_spares("c", folder)
    else:
        engine.duplicates.undo_move(folder)
