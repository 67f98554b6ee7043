"""These functions read the characters of one line."""

from dataclasses import dataclass

import cv2
import numpy as np

from lookalike.arrays import Floats, Pixels
from lookalike.methods.ocr.detection import Strip
from lookalike.methods.ocr.networks import RECOGNISER

_HEIGHT, _STEP = 48, 8
"""The network sees a line at this height, and answers once for each step along it."""
_NARROW, _WIDE = 0.8, 1.4
"""Lines are read at the first share of their width, to save time; crowded ones at the second."""
_CROWDED = 0.55
"""With more characters for each step, narrow letters get lost."""
CERTAIN = 0.98
_MAX_WIDTH = 4000


@dataclass(frozen=True)
class Reading:
    """A Reading is what a strip says, when it is read in its direction."""

    strip: Strip
    text: str
    confidence: float
    edges: tuple[float, ...]
    """As a `Line` has them."""


def recognise(rgb: Pixels, strip: Strip) -> Reading:
    """Read a strip in its direction."""
    chances = RECOGNISER.run(_straightened(rgb, strip, _NARROW))
    reading = _decoded(strip, chances)
    if reading.confidence < CERTAIN and len(reading.text) > _CROWDED * len(chances):
        wide = _decoded(strip, RECOGNISER.run(_straightened(rgb, strip, _WIDE)))
        return max(reading, wide, key=lambda each: each.confidence)
    return reading


def _decoded(strip: Strip, chances: Floats) -> Reading:
    """Take the best character at each step, without blanks and repeats (greedy CTC decoding)."""
    best = chances.argmax(axis=1)
    steps = np.flatnonzero((best != 0) & (best != np.r_[0, best[:-1]]))
    spelt = "".join(RECOGNISER.characters[each] for each in best[steps])
    if not (text := spelt.strip()):
        return Reading(strip, "", 0, ())
    steps = steps[spelt.index(text) :][: len(text)]
    middles = (steps + 0.5) / len(best)
    half = np.median(np.diff(middles)) / 2 if len(text) > 1 else 0.5
    edges = np.r_[middles[0] - half, (middles[1:] + middles[:-1]) / 2, middles[-1] + half]
    confidence = float(chances[steps, best[steps]].mean())
    return Reading(strip, text, confidence, tuple(edges.clip(0, 1).round(3).tolist()))


def _straightened(rgb: Pixels, strip: Strip, stretch: float) -> Pixels:
    """Cut a strip out at its own size, and scale it for the network."""
    width, height = max(round(strip.length), 1), max(round(strip.height), 1)
    (x, y), along = strip.corners[0], strip.direction
    matrix = np.array([[along.real, -along.imag, x], [along.imag, along.real, y]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    cut = cv2.warpAffine(rgb, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    steps = round(min(stretch * _HEIGHT * width / height, _MAX_WIDTH) / _STEP)
    how = cv2.INTER_AREA if height > _HEIGHT else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(cut, (max(steps, 4) * _STEP, _HEIGHT), interpolation=how))
