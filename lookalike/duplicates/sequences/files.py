"""This module carries the comparison of two videos or documents on, for a limited time."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lookalike.duplicates.sequences import frames, pages
from lookalike.duplicates.sequences.progress import MismatchError, Progress
from lookalike.media import sequences
from lookalike.media.decoding import reading
from lookalike.media.sequences.base import DocumentReader, VideoReader

_CRUSHED = 10
"""A file with this many times fewer bytes than another may be visibly worse, and still its copy."""


def carry_on(
    one: Path, other: Path, size: tuple[int, int], progress: Progress, deadline: float
) -> bool:
    """Compare at least one more stretch, and return whether the files have agreed so far.

    `size` is that of the smaller picture, and `deadline` is on the monotonic clock.
    It fails as `decode` does.
    """
    with (
        reading(),
        sequences.opened(one) as (our_decoder, ours),
        sequences.opened(other) as (their_decoder, theirs),
    ):
        compare_next: Callable[[Progress], None]
        if isinstance(ours, VideoReader) and isinstance(theirs, VideoReader):
            fewer, more = sorted(each.stat().st_size for each in (one, other))
            videos = (our_decoder, ours), (their_decoder, theirs)
            comparison = frames.Comparison(videos, size, is_crushed=more > _CRUSHED * fewer)
            compare_next = comparison.compare_next
        elif isinstance(ours, DocumentReader) and isinstance(theirs, DocumentReader):
            compare_next = partial(pages.compare_next, (our_decoder, ours), (their_decoder, theirs))
        else:
            return False
        try:
            compare_next(progress)
            while not progress.is_finished and time.monotonic() < deadline:
                compare_next(progress)
        except MismatchError:
            return False
    return True
