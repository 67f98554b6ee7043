"""This module gives every page the searchable collections and the user's gallery settings."""

from dataclasses import dataclass
from typing import Any

from flask import Blueprint, g, request

from lookalike.engine import Collection
from lookalike.errors import InvalidInputError
from lookalike.methods import Locates, Method
from webapp.context import engine
from webapp.pages.word_methods import word_methods

blueprint = Blueprint("frame", __name__)
ROW_HEIGHTS = (84, 116, 170, 250, 360)
"""In CSS pixels, for each setting of the size control. gallery.css has the same."""
_MAX_SHOWN = 5000


@dataclass(frozen=True)
class View:
    """A View holds gallery settings. They come in cookies, so a page is drawn right at once."""

    size: int
    details: bool
    parts: bool
    """Whether results show only the parts that matched."""

    @property
    def row_height(self) -> int:
        return ROW_HEIGHTS[self.size]


@blueprint.app_context_processor
def _frame() -> dict[str, Any]:
    size = request.cookies.get("lookalike-size", 1, int)
    details, parts = (request.cookies.get(f"lookalike-{n}") == "1" for n in ("details", "parts"))
    view = View(size if 0 <= size < len(ROW_HEIGHTS) else 1, details, parts)
    return {
        "view": view,
        "searchable": searchable,
        "locating_methods": locating_methods,
        "word_methods": word_methods,
    }


def locating_methods() -> list[Method]:
    """Return the methods that find a thing within a picture, whether or not any is in use."""
    return [each for each in engine().methods if isinstance(each, Locates)]


def searchable() -> dict[Collection, list[str]]:
    if "searchable" not in g:
        g.searchable = engine().collections.methods()
    found: dict[Collection, list[str]] = g.searchable
    return found


def page_number() -> int:
    return min(max(request.args.get("page", 1, int), 1), 10**6)


def asked_position() -> dict[str, Any]:
    """Return the `time` or the `page` in the address of a picture, as the engine takes it."""
    kinds = {"time": float, "page": int}
    try:
        return {key: kinds[key](text) for key in kinds if (text := request.args.get(key))}
    except ValueError:
        raise InvalidInputError(
            "A time is a number of seconds, and a page a whole number."
        ) from None


def shown(at_first: int) -> int:
    """Return how many pictures to show. Scrolling raises it in the address, to keep the place."""
    return min(max(request.args.get("shown", at_first, int), at_first), _MAX_SHOWN)
