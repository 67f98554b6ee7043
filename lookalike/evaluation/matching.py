"""This module matches the names and boxes of ground truth to pictures, and notes how."""

from collections.abc import Collection, Sequence

from lookalike import charsets
from lookalike.errors import InvalidInputError
from lookalike.library.file_names import File, FileNames, zeros_note
from lookalike.pictures import Box

OVERSHOOT = 0.02
"""The share of a picture by which a box may pass its edge."""
_NAMED = 5


class NameFinder:
    """A NameFinder matches names to files, and remembers those that fit none, or several."""

    def __init__(self, names: FileNames, place: str) -> None:
        self._names, self._place = names, place
        self._faults: dict[str, str] = {}
        self.zeros_note = ""

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def find(self, name: str, line: int) -> File | None:
        exact = self._names.find(name)
        if len(files := exact or self._names.find_by_number(name)) == 1:
            if not (exact or self.zeros_note):
                self.zeros_note = zeros_note(name, files[0])
            return files[0]
        if files:
            fault = f"fits {len(files)} files of {self._place}"
            cause = "" if exact else "it may have lost its leading zeros"
        else:
            fault, cause = f"is not in {self._place}", self._names.why_unknown(name)
        self._faults.setdefault(name, f"{name!r} (line {line}) {fault}{cause and f' ({cause})'}")
        return None

    def refuse_unknown(self, what: str) -> None:
        """Refuse unknown names, since leaving them out would give figures that only look right."""
        if faults := list(self._faults.values()):
            more = f"; and {len(faults) - _NAMED:,} more" if faults[_NAMED:] else ""
            raise InvalidInputError(f"In the {what}, {'; '.join(faults[:_NAMED])}{more}.")


def guess_note(what: str, decoded: charsets.Decoded) -> str:
    if not decoded.is_guess:
        return ""
    return (
        f"The {what} aren't Unicode. They were read as {charsets.title_of(decoded.encoding)}, "
        "a guess by which every name fits a file."
    )


def listed(what: str, files: Collection[File]) -> str:
    paths = sorted(each.path for each in files)
    more = f" and {len(paths) - _NAMED:,} more" if paths[_NAMED:] else ""
    return f"{what}: {', '.join(paths[:_NAMED])}{more}." if paths else ""


def box_of(sides: Sequence[float], size: tuple[int, int] | None) -> Box:
    """Return a box from its pixels in a picture of this size, or else from its fractions."""
    shares = [side / length for side, length in zip(sides, (size or (1, 1)) * 2, strict=True)]
    if not all(-OVERSHOOT < share < 1 + OVERSHOOT for share in shares):
        box = ",".join(f"{side:g}" for side in sides)
        limit = f"its {size[0]} × {size[1]} pixels" if size else "the fractions from 0 to 1"
        raise InvalidInputError(f"The box {box} overshoots {limit}.")
    return Box(*(min(max(share, 0), 1) for share in shares))
