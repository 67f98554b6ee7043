"""A shot is one press of a camera's shutter. Its edits and exports keep its camera and time."""

from datetime import datetime, timedelta
from typing import NamedTuple

_LEAST_ZONE_SHIFT = timedelta(minutes=15)


class Shot(NamedTuple):
    camera: str = ""
    taken: str = ""
    """The local time in ISO 8601, as exactly as the file states it."""

    @property
    def is_known(self) -> bool:
        return bool(self.camera) and "T" in self.taken

    def is_in_series_with(self, other: "Shot") -> bool:
        """Tell whether one camera took both, a short while apart.

        Times further apart prove nothing: one may have been corrected, or be that of a photo of a
        print. Nor does a fraction of a second that an editor has cut short.
        """
        if not (self.is_known and other.is_known) or self.camera != other.camera:
            return False
        coarse, fine = sorted((self.taken, other.taken))
        first, second = (datetime.fromisoformat(each[:19]) for each in (coarse, fine))
        return not fine.startswith(coarse) and second - first < _LEAST_ZONE_SHIFT
