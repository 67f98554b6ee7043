"""This module defines what the comparisons of videos and of documents share."""

from dataclasses import dataclass, field


class MismatchError(Exception):
    """Two files have turned out not to be copies."""


@dataclass
class Progress:
    """Progress says how far two files are known to agree. It is stored between stretches."""

    reached: float = 0
    """In seconds, or in pages."""
    is_finished: bool = False
    is_retouched: bool = False
    """They show the same, but in other tones or, for pages, with other pixels."""
    motion: list[float] = field(default_factory=lambda: [0, 0, 0])
    """How much two videos have changed over time: each one's sum of squares, and of products."""
    frames: int = 0
    """How many frames those sums cover."""
