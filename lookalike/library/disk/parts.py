"""A `Part` is the part of a folder that a scan covers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from sqlalchemy import ColumnElement

from lookalike.library.lookup import in_folder


@dataclass(frozen=True)
class Part:
    paths: frozenset[str] = frozenset({""})
    """Files, or folders with all that is in them. "" is the whole source."""
    busy: frozenset[str] = frozenset()
    """Files that are still being written."""
    deleted: frozenset[str] = frozenset()

    @classmethod
    def of_job(cls, params: dict[str, Any]) -> Self:
        lists = params.get("paths", [""]), params.get("busy", ()), params.get("deleted", ())
        return cls(*map(frozenset, lists))

    def to_params(self) -> dict[str, Any]:
        return {
            "paths": sorted(self.paths),
            "busy": sorted(self.busy),
            "deleted": sorted(self.deleted),
        }

    @property
    def is_whole(self) -> bool:
        return "" in self.paths

    def covers(self, path: str) -> bool:
        return self.is_whole or path in self.paths or not self.paths.isdisjoint(_above(path))

    def reaches(self, path: str) -> bool:
        """Tell whether a walk must look at a path, because it is covered or leads to what is."""
        return self.covers(path) or path in self._on_the_way

    def conditions(self, column: ColumnElement[str]) -> Iterator[ColumnElement[bool]]:
        """Yield tests that together cover the part.

        Each can use an index on the column of paths.
        """
        for path in [""] if self.is_whole else self.paths:
            yield in_folder(path, column)
            if path:
                yield column == path

    @cached_property
    def _on_the_way(self) -> set[str]:
        return {folder for path in self.paths for folder in _above(path)}


WHOLE_SOURCE = Part()


def _above(path: str) -> Iterator[str]:
    return (path[:at] for at, char in enumerate(path) if char == "/")
