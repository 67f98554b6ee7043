"""These functions keep a search, with a copy of each example so that it outlives them."""

import unicodedata
from contextlib import suppress
from dataclasses import replace

from lookalike.errors import ConflictError, InvalidInputError, NotFoundError, TooLargeError
from lookalike.library import picture_files, tags
from lookalike.media import preview
from lookalike.searches import stored
from lookalike.searches.stored import Search
from lookalike.storage.backend import Backend
from lookalike.storage.files import content_hash
from lookalike.storage.locks import Lock

MAX_NAME_LENGTH = 100


def keep(backend: Backend, search_id: str, *, kept: bool, name: str | None) -> None:
    """Keep a search or let it go. A `name` of None leaves its name as it is."""
    named = {} if name is None else {"name": _checked_name(name)}
    with backend.writing(Lock.SEARCHES) as db:
        search = stored.get(backend, db, search_id)
        if not kept and any(tag.search_id == search.id for tag in tags.every(db)):
            raise ConflictError("A tag learns from this search, so it is kept until the tag goes.")
        stored.change(db, search.id, kept=kept, by_visitor=False, **named)
    if kept:
        _copy_examples(backend, search)


def _checked_name(name: str) -> str:
    name = name.strip()
    if len(name) > MAX_NAME_LENGTH or any(unicodedata.category(c) in {"Cc", "Cs"} for c in name):
        raise InvalidInputError(
            f"A search's name is one line of up to {MAX_NAME_LENGTH} characters."
        )
    return name


def copy_missing_examples(backend: Backend) -> None:
    """Copy the examples that were offline when their search was kept."""
    with backend.reading() as db:
        every = stored.kept(db, with_seeds=True)
    for search in every:
        with suppress(NotFoundError):
            _copy_examples(backend, search)


def _copy_examples(backend: Backend, search: Search) -> None:
    with backend.reading() as db:
        copied = stored.files_of(db, search.id)
    for number, example in enumerate(search.query.examples):
        if not copied.isdisjoint({example.hash, example.copy_hash}):
            continue
        if data := picture_files.read(backend, None, example.hash):
            with backend.writing(Lock.SEARCHES) as db:
                search_id = stored.get(backend, db, search.id).id
                stored.add_files(backend, db, search_id, {example.hash: data})
        elif frame := picture_files.encoded(backend, None, example.hash, example.position):
            with suppress(InvalidInputError, TooLargeError):  # Its thumbnail may still do.
                _add_frame(backend, search.id, number, preview(frame, backend.decode))


def _add_frame(backend: Backend, search_id: str, number: int, data: bytes) -> None:
    """Store the frame or the page that an example shows, since its file may be huge."""
    with backend.writing(Lock.SEARCHES) as db:
        query = stored.get(backend, db, search_id).query
        stored.add_files(backend, db, search_id, {(hash := content_hash(data)): data})
        examples = list(query.examples)
        examples[number] = replace(examples[number], copy_hash=hash)
        stored.change(db, search_id, query=replace(query, examples=examples).to_json())
