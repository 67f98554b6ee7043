"""These types stand for a file that a source offers, before it is read."""

from collections.abc import Iterable
from typing import NamedTuple

from lookalike.media.metadata import Stated
from lookalike.storage.files import Staged

MAX_PATH_BYTES = 1000
MAX_SIDECAR_BYTES = 16 * 2**20


class SourceFile(NamedTuple):
    path: str
    """Within the source, with forward slashes."""
    size: int = 0
    modified: int = 0
    staged: Staged | None = None
    """The bytes, unless they stay in the user's folder."""
    problem: str | None = None
    target: str | None = None
    """Its real path, if it was reached through a link."""
    is_settling: bool = False
    """It was written just now, and so may not be whole yet."""
    sidecar: Stated | None = None
    """What it says, if it is a sidecar that came as a stream."""


class Queued(NamedTuple):
    """This is a file in a batch."""

    path: str
    stored_hash: str | None
    target: str | None = None
    size: int = 0
    modified: int = 0


def discard_staged(files: Iterable[SourceFile]) -> None:
    """Delete the staged bytes that the file store hasn't adopted."""
    for file in files:
        if file.staged:
            file.staged.path.unlink(missing_ok=True)
