"""This module reads a whole picture: it finds the lines, turns them upright, and sorts them."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from lookalike.arrays import Pixels
from lookalike.methods.ocr.detection import Strip, detect, is_page
from lookalike.methods.ocr.recognition import CERTAIN, Reading, recognise
from lookalike.methods.transcript import Line, Transcript, outline_from

_FIRST_PIXELS = 600_000
"""Lines are first sought at this size. A long picture gets as much for each stretch of it."""
_SMALL_PRINT = 13
"""If lines are no higher than this at that size, they are sought again at twice the size."""
_FEW_LINES, _MAX_LINES = 10, 3000
_SQUAT = 2
"""The shape of a strip that is less than so many times as long as high shows no direction."""
_ESTABLISHED = 20
"""So many characters in one direction settle which way up a picture is, and that it has text."""
_SURE, _DOUBTFUL, _LEGIBLE = 0.9, 0.8, 0.6
_BETTER_FLIPPED = 0.15
_LEAST_CHARACTERS = 3
_FIRST_IDEOGRAPH = "\u3400"


def read(rgb: Pixels) -> Transcript:
    """Return the text in a picture."""
    readings = without_strays(list(readings_of(rgb)))
    height, width = rgb.shape[:2]
    lines = (
        Line(each.text, outline_from(each.strip.corners / (width, height)), each.edges, not at)
        for row in _rows(readings)
        for at, each in enumerate(row)
    )
    return Transcript(tuple(lines), (width, height))


def readings_of(rgb: Pixels) -> Iterator[Reading]:
    """Read each line the right way up. The longest come first, and show the others the way."""
    trend = 0j
    for strip in sorted(_strips(rgb), key=lambda each: each.height / each.length)[:_MAX_LINES]:
        is_established = abs(trend) >= _ESTABLISHED
        reading = recognise(rgb, _aligned(strip, trend or 1))
        if reading.confidence < (_DOUBTFUL if is_established else CERTAIN):
            other = recognise(rgb, reading.strip.flipped())
            margin = _BETTER_FLIPPED if is_established or len(other.text) < 5 else 0
            reading = other if other.confidence > reading.confidence + margin else reading
        if _is_sure(reading):
            trend += reading.strip.direction * len(reading.text)
        yield reading


def without_strays(readings: Sequence[Reading]) -> list[Reading]:
    """Drop what may be a pattern in a photo. Short and faint lines stay only among much text."""
    sure = list(filter(_is_sure, readings))
    if sum(len(each.text) for each in sure) < _ESTABLISHED:
        return sure
    return [each for each in readings if each.confidence >= _LEGIBLE]


def _is_sure(reading: Reading) -> bool:
    # An ideograph says as much as two letters. Railings and windows repeat one character.
    distinct = {each for each in reading.text if each.isalnum()}
    count = sum(1 + (each >= _FIRST_IDEOGRAPH) for each in distinct)
    return reading.confidence >= _SURE and count >= _LEAST_CHARACTERS


def _strips(rgb: Pixels) -> list[Strip]:
    short, long = sorted(rgb.shape[:2])
    scale = min(math.sqrt(_FIRST_PIXELS / (short * min(long, 3 * short))), 1)
    strips = detect(rgb, scale)
    # On a page that seems nearly empty, the print may have been too small to be seen at all.
    is_sparse = scale < 1 and len(strips) < _FEW_LINES and is_page(rgb)
    while scale < 1 and (is_sparse or _has_small_print(strips, scale)):
        scale, is_sparse = min(2 * scale, 1), False
        strips = detect(rgb, scale)
    return strips


def _has_small_print(strips: Sequence[Strip], scale: float) -> bool:
    heights = [each.height for each in strips if each.length >= _SQUAT * each.height]
    return bool(heights and np.quantile(heights, 0.2) * scale <= _SMALL_PRINT)


def _aligned(strip: Strip, direction: complex) -> Strip:
    """Return the way to read a strip that is nearest to a direction."""
    ways = [strip, strip.turned()] if strip.length < _SQUAT * strip.height else [strip]
    ways += [each.flipped() for each in ways]
    return max(ways, key=lambda each: each.agreement(direction))


def _rows(readings: Sequence[Reading]) -> list[list[Reading]]:
    """Gather lines into rows, from the top left of the text as most of it is turned."""
    trend = sum(each.strip.direction * each.strip.length for each in readings) or 1

    def place(reading: Reading) -> complex:
        return reading.strip.centre * abs(trend) / trend

    rows: list[list[Reading]] = []
    for each in sorted(readings, key=lambda each: place(each).imag):
        first = rows[-1][0] if rows else None
        if (
            first
            and (place(each) - place(first)).imag < min(each.strip.height, first.strip.height) / 2
        ):
            rows[-1].append(each)
        else:
            rows.append([each])
    return [sorted(row, key=lambda each: place(each).real) for row in rows]
