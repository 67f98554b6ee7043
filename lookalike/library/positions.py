"""This module checks that a file has the frame or the page that is asked for."""

from sqlalchemy import Connection

from lookalike.errors import InvalidInputError
from lookalike.library import items
from lookalike.library.lookup import Entry
from lookalike.pictures import Position


def checked(db: Connection, entry: Entry, position: Position) -> Position:
    """Return the position, and refuse one that the file doesn't have."""
    time, page = position.time, position.page
    if page is not None and entry.kind != "document":
        raise InvalidInputError(f"{entry.name} is a {entry.kind}. Only a document has pages.")
    if time is not None and entry.kind != "video":
        raise InvalidInputError(f"{entry.name} is a {entry.kind}. Only a video has times.")
    if page and entry.pages and page > entry.pages:
        raise InvalidInputError(f"{entry.name} ends at page {entry.pages}.")
    # Some files have frames after the length that they state.
    is_late = time and entry.duration and time > entry.duration + 1
    if is_late and position not in items.positions(db, entry.hash):
        raise InvalidInputError(f"{entry.name} ends at {entry.duration:g} seconds.")
    return position
