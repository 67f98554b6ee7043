"""This module chooses a video's frames by how much the picture has changed."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np

from lookalike.arrays import Pixels
from lookalike.media.sequences.base import SKETCH_SIZE

_LOOK_EVERY = 0.09
_BLANK_RANGE = 12
_CHANGED_LEVELS, _CHANGED_SHARE = 16, 0.01
_CUT = 0.4
"""Two frames in a row that correlate less than this lie in different shots."""
_SECONDS_BY_CORRELATION = {0.5: 0.5, 0.8: 1, np.inf: 2}
"""The less a frame is like the last one chosen, the sooner it may follow that."""
_PANNED, _PAN_SLACK = 0.8, 2
"""The correlation at which half of a frame has only moved, and how far it may stray sideways."""
_FRAMES_A_SECOND, _BURST = 1, 12
"""However wild the picture is, no more are chosen in the long run, nor in quick succession."""


@dataclass
class Chooser:
    """A Chooser is shown frames in order. Its state can be stored, to carry on later."""

    seen_at: float = -1
    chosen_at: float = -1
    allowance: float = _BURST
    seen: Pixels | None = None
    chosen: Pixels | None = None

    def wants_to_see(self, time: float) -> bool:
        return time >= self.seen_at + _LOOK_EVERY

    def chooses(self, time: float, sketch: Pixels) -> bool:
        """Look at a frame, and tell whether it shows enough that is new."""
        self.allowance = min(self.allowance + _FRAMES_A_SECOND * (time - self.seen_at), _BURST)
        is_new = self.allowance >= 1 and self._is_new(time, sketch)
        self.seen_at, self.seen = time, sketch
        if is_new:
            self.chosen_at, self.chosen, self.allowance = time, sketch, self.allowance - 1
        return is_new

    def _is_new(self, time: float, sketch: Pixels) -> bool:
        if np.ptp(sketch) < _BLANK_RANGE:
            return False
        if self.chosen is None or self.seen is None:
            return True
        if (cv2.absdiff(sketch, self.chosen) > _CHANGED_LEVELS).mean() < _CHANGED_SHARE:
            return False
        likeness = (
            1 if _has_panned_little(sketch, self.chosen) else _correlation(sketch, self.chosen)
        )
        wait = min(seconds for most, seconds in _SECONDS_BY_CORRELATION.items() if likeness < most)
        return time - self.chosen_at >= wait or _correlation(sketch, self.seen) < _CUT

    def to_json(self) -> dict[str, Any]:
        return {
            name: value.tobytes().hex() if isinstance(value, np.ndarray) else value
            for name, value in vars(self).items()
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        sketches: dict[str, Any] = {
            name: np.frombuffer(bytes.fromhex(value), np.uint8).reshape(SKETCH_SIZE[::-1])
            for name, value in stored.items()
            if isinstance(value, str)
        }
        return cls(**stored | sketches)


def _has_panned_little(sketch: Pixels, before: Pixels) -> bool:
    """Tell whether the camera has moved on, but half of what it shows was in the earlier frame."""
    now, then = cv2.pyrDown(sketch), cv2.pyrDown(before)
    for axes in ((0, 1), (1, 0)):
        for way in (1, -1):
            new, old = (each.transpose(axes)[:, ::way].copy() for each in (now, then))
            half = new[_PAN_SLACK:-_PAN_SLACK, : new.shape[1] // 2]
            _, best, _, (shift, _) = cv2.minMaxLoc(
                cv2.matchTemplate(old, half, cv2.TM_CCOEFF_NORMED)
            )
            if best >= _PANNED and shift >= _PAN_SLACK and np.ptp(half) >= _BLANK_RANGE:
                return True
    return False


def _correlation(one: Pixels, other: Pixels) -> float:
    """Correlate two sketches at half their size, so that a slight shake counts for little."""
    ones, others = (cv2.pyrDown(each).ravel() - each.mean() for each in (one, other))
    return float(ones @ others / (np.linalg.norm(ones) * np.linalg.norm(others) + 1e-6))
