"""These functions compare two documents, page by page."""

from functools import partial

import numpy as np

from lookalike.duplicates.comparison import have_same_print
from lookalike.duplicates.sequences.progress import MismatchError, Progress
from lookalike.media.decoders import Decoder
from lookalike.media.decoding import bitmap_of
from lookalike.media.sequences.base import DocumentReader
from lookalike.methods.keypoints.differences import FINE_SIDE
from lookalike.pictures import Bitmap

Document = tuple[Decoder, DocumentReader]
_WHOLE_SIDE = 8192


def compare_next(one: Document, other: Document, progress: Progress) -> None:
    """Compare the next page of two documents, and raise `MismatchError` if they differ."""
    number = int(progress.reached) + 1
    texts = ["".join(reader.text(number).split()) for _, reader in (one, other)]
    if all(texts) and texts[0] != texts[1]:
        raise MismatchError
    # A PDF's own text and images are compared as its traits. A scan has only its pixels.
    side = FINE_SIDE if one[0].streams else _WHOLE_SIDE
    ones, others = (_drawn(each, number, side) for each in (one, other))
    if not _are_identical(ones, others, is_whole=one[0].streams):
        if side != FINE_SIDE:
            ones, others = (_drawn(each, number, FINE_SIDE) for each in (one, other))
        if not have_same_print(ones.rgb, others.rgb):
            raise MismatchError
        progress.is_retouched = True
    progress.reached, progress.is_finished = number, number == one[1].facts.pages


def _drawn(document: Document, number: int, side: int) -> Bitmap:
    decoder, reader = document
    return bitmap_of(partial(reader.page, number), decoder, side=side)


def _are_identical(one: Bitmap, other: Bitmap, *, is_whole: bool) -> bool:
    return (
        one.full_size == other.full_size
        and (is_whole or max(one.full_size) <= _WHOLE_SIDE)
        and (one.alpha is None) == (other.alpha is None)
        and np.array_equal(one.rgb, other.rgb)
    )
