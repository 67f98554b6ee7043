"""This module has the list in which the engine returns many things, ready for a data frame."""

from typing import Protocol, TypeVar


class HasRows(Protocol):
    def to_rows(self) -> list[dict[str, object]]: ...


T = TypeVar("T", bound=HasRows)


class RowList(list[T]):
    """A RowList is a list whose members can also be had as plain dicts."""

    def to_rows(self) -> list[dict[str, object]]:
        """Return the rows of all its members. Each has the same keys, with None for a gap."""
        rows = [row for each in self for row in each.to_rows()]
        blank = dict.fromkeys(name for row in rows for name in row)
        return [blank | row for row in rows]
