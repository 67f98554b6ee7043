"""A shot is one press of a camera's shutter. Its edits and exports keep its camera and time."""

import math
from datetime import datetime
from typing import NamedTuple

_LEAST_ZONE_SHIFT = 15 * 60


class Shot(NamedTuple):
    camera: str = ""
    taken: str = ""
    """The local time, in ISO 8601."""
    fraction: str = ""
    """The digits of a fraction of a second."""

    @property
    def is_known(self) -> bool:
        return bool(self.camera) and "T" in self.taken

    def seconds_from(self, other: "Shot") -> float:
        """Return the time between the two, which is infinite unless one camera took both."""
        if not (self.is_known and other.is_known) or self.camera != other.camera:
            return math.inf
        first, second = (datetime.fromisoformat(each.taken[:19]) for each in (self, other))
        fractions = float(f"0.{self.fraction}") - float(f"0.{other.fraction}")
        return abs(round((first - second).total_seconds() + fractions, 9))

    def is_other_than(self, other: "Shot") -> bool:
        """Tell whether the two are different shots of one camera, under 15 minutes apart.

        Times further apart prove nothing: one may be in another zone, or be that of a photo of a
        print. Nor does a fraction that an editor has rounded.
        """
        resolution = 1 / 10 ** min(len(self.fraction), len(other.fraction))
        return bool(resolution <= self.seconds_from(other) < _LEAST_ZONE_SHIFT - 1)
