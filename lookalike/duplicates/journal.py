"""A journal lists the moves into a folder of spares, so that they can be finished or undone.

A line is written before its move begins. How far the move got is told from the files themselves.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from pydantic import TypeAdapter

from lookalike.duplicates import transfer
from lookalike.files import writing_whole

NAME = ".lookalike-moves.jsonl"


class Move(NamedTuple):
    picture_id: int
    hash: str
    root: str
    """The folder of the picture's source."""
    path: str
    """Within that."""
    mount: str
    """The mount point of the drive that it was on."""
    destination: str
    """Within the folder of spares."""


_MOVE = TypeAdapter(Move)


def read(folder: Path) -> list[Move]:
    """Return the folder's moves, earliest first. A line that was cut short began no move."""
    moves = []
    with suppress(FileNotFoundError):
        for line in (folder / NAME).read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                move = _MOVE.validate_python(json.loads(line))
                if _stays_within(move.path) and _stays_within(move.destination):
                    moves.append(move)
    return list(dict.fromkeys(moves))


def append(folder: Path, move: Move) -> None:
    transfer.make_folder(folder)
    with (folder / NAME).open("ab") as file:
        file.write(_line(move))
        file.flush()
        os.fsync(file.fileno())
    transfer.sync_folder(folder)


def replace(folder: Path, moves: Iterable[Move]) -> None:
    """Leave only these moves in the journal, or delete it if there are none."""
    if lines := b"".join(map(_line, moves)):
        with writing_whole(folder / NAME, durable=True) as file:
            file.write(lines)
    else:
        (folder / NAME).unlink(missing_ok=True)


def _line(move: Move) -> bytes:
    """Encode a move, after a line break in case a full disk has cut the last line short."""
    return b"\n" + json.dumps(move._asdict()).encode()


def _stays_within(path: str) -> bool:
    return bool(path) and not PurePath(path).anchor and ".." not in PurePath(path).parts
