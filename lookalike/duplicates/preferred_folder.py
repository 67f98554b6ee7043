"""The preferred folder is the one whose files the owner would rather keep than their copies."""

import os
from pathlib import Path

from sqlalchemy import Connection, select

from lookalike.duplicates.tables import plans
from lookalike.errors import InvalidInputError
from lookalike.library import lookup, sources
from lookalike.library.lookup import Entry
from lookalike.library.tables import pictures
from lookalike.storage.database import insert_or_update
from lookalike.storage.names import composed, to_file_name, to_text


def get(db: Connection, collection_id: int) -> str:
    query = select(plans.c.preferred_folder).where(plans.c.collection_id == collection_id)
    return db.scalar(query) or ""


def store(db: Connection, collection_id: int, folder: str) -> None:
    """Store a path within the sources, or the path of a folder on disk. "" is for none."""
    found = folder and _recognised(db, collection_id, to_text(folder))
    insert_or_update(db, plans, [{"collection_id": collection_id, "preferred_folder": found}])


def holds(folder: str, entry: Entry) -> bool:
    """Return whether the picture lies in the folder, or in one of its subfolders."""
    prefix = composed(folder).rstrip("/") + "/"
    paths = entry.path, entry.full_path
    return bool(folder) and any(composed(path).startswith(prefix) for path in paths)


def _recognised(db: Connection, collection_id: int, folder: str) -> str:
    """Return the folder as pictures' paths name it. A slip mustn't quietly prefer nothing."""

    def has_pictures(within: str, source_id: int) -> bool:
        query = select(pictures.c.id).where(pictures.c.source_id == source_id, ~pictures.c.hidden)
        return db.scalar(query.where(lookup.in_folder(within)).limit(1)) is not None

    known = sources.of_collection(db, collection_id) if "\0" not in folder else []
    if (within := folder.rstrip("/")) and any(has_pictures(within, each.id) for each in known):
        return within
    for source in (each for each in known if each.kind == sources.SourceKind.FOLDER):
        root, name = source.root.resolve(), to_file_name(folder)
        first, _, rest = name.partition("/")
        paths = [Path(os.path.expanduser(name)).resolve()]  # noqa: PTH111  (never raises)
        paths += [root / rest] if first == source.title else []  # As the page shows it.
        for path in (each for each in paths if each.is_relative_to(root)):
            within = to_text("/".join(path.relative_to(root).parts))
            if has_pictures(within, source.id):
                return f"{source.location.rstrip('/')}/{within}".rstrip("/")
    raise InvalidInputError(f"The collection has no pictures in the folder {folder!r}.")
