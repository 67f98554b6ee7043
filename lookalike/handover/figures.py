"""These functions choose what a file shows of pictures, of a search, and of a run of originals."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import TypeAlias

from lookalike.library.filtering.filters import Filters
from lookalike.library.lookup import Entry
from lookalike.originals.matching import Row
from lookalike.pictures import Box, Position
from lookalike.retrieval.query import Example
from lookalike.searches.results import Page, Result

Outline: TypeAlias = Sequence[Sequence[float]]
"""The corners of a polygon, in fractions of the picture."""

_MARKS = {True: "Relevant", False: "Irrelevant"}
_PRIVATE_FILTERS = {"place", "q", "tag"}
"""Words and tags may name a place or a person."""


@dataclass(frozen=True)
class Figure:
    """A Figure is one picture in a file, with what is said about it."""

    subject: Entry | Example | None
    heading: str = ""
    """By default, it is the picture's title or name."""
    position: Position | None = None
    outline: Outline = ()
    ignored: Sequence[Outline] = ()
    mark: str = ""
    facts: Mapping[str, object] = field(default_factory=dict)
    """These come before the picture's own."""


@dataclass(frozen=True)
class Section:
    heading: str
    figures: Sequence[Figure]


def of_pictures(
    entries: Iterable[Entry], positions: Mapping[int, Position] | None = None
) -> list[Section]:
    """Return one section. `positions` has the frames and pages to show, by picture id."""
    at = positions or {}
    return [Section("", [Figure(each, position=at.get(each.id)) for each in entries])]


def of_search(
    page: Page, marked: Sequence[Entry], regions: Mapping[int, Box | None]
) -> list[Section]:
    """Return the examples, the marked pictures that aren't among the results, and the results."""
    marks, ranked = page.round.marks_now, {each.picture.hash for each in page.results}

    def example(each: Example) -> Figure:
        crop, ignored = each.selection.crop, list(map(_corners, each.selection.ignore))
        return Figure(each, _name(each.name) or "Example", each.position, _corners(crop), ignored)

    def unranked(entry: Entry) -> Figure:
        position = page.round.position_of(entry.hash)
        # Without a position, nothing says on which frame or page a region lies.
        region = regions.get(entry.id) if position or entry.kind == "picture" else None
        return Figure(entry, "", position, _corners(region), mark=_MARKS[marks[entry.hash]])

    def result(each: Result) -> Figure:
        hash = each.picture.hash
        is_moved = page.plan.has_regions and hash in page.round.regions
        facts = {
            "Rank": each.rank,
            "Distance": f"{each.distance:.3f}",
            "Also at": ", ".join(str(hit.position) for hit in each.hits),
            "Copies": "\n".join(copy.path for copy in each.copies),
        }
        outline = each.match.outline if each.match and not is_moved else _corners(each.region)
        mark = _MARKS[marks[hash]] if hash in marks else ""
        return Figure(each.picture, "", each.position, outline, mark=mark, facts=facts)

    others = [unranked(each) for each in marked if each.hash not in ranked]
    return [
        Section("Searched by", list(map(example, page.search.query.examples))),
        *(
            Section(f"Marked {name.lower()}", [each for each in others if each.mark == name])
            for name in _MARKS.values()
        ),
        *(
            Section((tier or "Results").capitalize(), list(map(result, results)))
            for tier, results in page.tiers.items()
        ),
    ]


def of_originals(rows: Iterable[Row], *, private: bool) -> list[Section]:
    """Return a section for each verdict, those with a picture first."""
    by_verdict: dict[str, list[Figure]] = {}
    for row in sorted(rows, key=lambda each: each.picture is None):
        facts = {
            "Score": row.score,
            "Note": row.note if private else "",  # It may name a drive or a folder.
            "Copies": "\n".join(each.full_path if private else each.path for each in row.copies),
        }
        query = row.query if private else _without_server_path(row.query)
        figure = Figure(row.picture, f"Query: {query}", row.position, row.outline, facts=facts)
        by_verdict.setdefault(row.verdict, []).append(figure)
    return [Section(f"Match: {verdict}", figures) for verdict, figures in by_verdict.items()]


def described(filters: Filters, *, private: bool) -> dict[str, str]:
    """Return the filters as facts for the top of a file. A theme's id says nothing there."""
    return {
        "Words" if name == "q" else name.replace("_", " ").capitalize(): value
        for name, value in filters.given.items()
        if name != "theme" and (private or name not in _PRIVATE_FILTERS)
    }


def _corners(box: Box | None) -> Outline:
    if not box:
        return ()
    left, top, right, bottom = box.left, box.top, box.right, box.bottom
    return (left, top), (right, top), (right, bottom), (left, bottom)


def _name(path: str) -> str:
    return PureWindowsPath(path).name  # It takes either kind of slash.


def _without_server_path(query: str) -> str:
    """Return a query's name. A command may have given it with its whole path."""
    path = PureWindowsPath(query)
    return path.name if path.anchor or ".." in path.parts else query
