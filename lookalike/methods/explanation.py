"""These classes answer "why this match?" in terms that a page can show for any method."""

from dataclasses import dataclass

from lookalike.arrays import Array


@dataclass(frozen=True)
class Panel:
    """A Panel is one step of the method, drawn as 8-bit grey or RGB pixels."""

    title: str
    caption: str
    pictures: dict[str, Array]


@dataclass(frozen=True)
class Listing:
    title: str
    columns: tuple[str, ...]
    rows: list[tuple[str | float, ...]]


@dataclass(frozen=True)
class Explanation:
    shares: dict[str, float]
    """The parts of the distance, which sum to it."""
    panels: list[Panel]
    listings: list[Listing]
    notes: tuple[str, ...] = ()
    """What the reader should know first."""
    method: str = ""
    """The name of the method that explains. The engine fills it in."""

    @property
    def distance(self) -> float:
        return sum(self.shares.values())
