"""Where a search looks: some collections or all, and perhaps one folder of them."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, NamedTuple, Self

import numpy as np
from sqlalchemy import Connection, false, func, select

from lookalike.catalog import collections
from lookalike.catalog.collections import Collection
from lookalike.catalog.content_ids import ids_of
from lookalike.catalog.lookup import Entry, in_folder, present_in
from lookalike.catalog.names import spellings
from lookalike.catalog.schema import pictures
from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.indexes import NO_IDS, ContentSet, Ids

_REMEMBERED = 32
_LAST_ID = select(func.max(pictures.c.id))


@dataclass(frozen=True)
class Scope:
    collection_ids: tuple[int, ...] | None = None
    """None for every collection, those that are made later too."""
    folder: str = ""
    """A path within each source. Its subfolders are included."""

    @classmethod
    def of(
        cls, db: Connection, names: str | Sequence[str] | None, folder: str | None = None
    ) -> Self:
        names = [names] if isinstance(names, str) else names
        if names is not None and not names:
            raise InvalidInputError("Name at least one collection.")
        ids = None if names is None else tuple(sorted({collections.named(db, n).id for n in names}))
        return cls(ids, tidy_folder(folder))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        ids = stored["collection_ids"]
        return cls(None if ids is None else tuple(ids), stored["folder"])

    @property
    def only_collection_id(self) -> int | None:
        ids = self.collection_ids or ()
        return ids[0] if len(ids) == 1 else None

    def collections(self, db: Connection) -> list[Collection]:
        """Those that still exist."""
        if found := collections.every(db, self.collection_ids):
            return found
        if self.collection_ids is None:
            raise NotFoundError("There is no collection to search. Import some pictures first.")
        raise NotFoundError("That collection has been deleted.")

    def __contains__(self, entry: Entry) -> bool:
        return self.has_collection_of(entry) and (
            not self.folder or entry.path.startswith(tuple(spellings(f"{self.folder}/")))
        )

    def has_collection_of(self, entry: Entry) -> bool:
        return self.collection_ids is None or entry.collection_id in self.collection_ids


def tidy_folder(folder: str | PurePath | None) -> str:
    folder = folder.as_posix() if isinstance(folder, PurePath) else folder or ""
    if "\0" in folder:
        raise InvalidInputError("A folder's name can't hold a null character.")
    return "/".join(part for part in folder.split("/") if part not in {"", "."})


class _Known(NamedTuple):
    revisions: list[int]
    last_id: int
    contents: ContentSet


class FolderContents:
    """The contents of the folders that were searched lately.

    SQL is read again only for the pictures that were added since, or if some have changed or left.
    """

    def __init__(self) -> None:
        self._known = OrderedDict[tuple[object, ...], _Known]()
        self._turn = threading.Lock()

    def of(self, db: Connection, among: Sequence[Collection], folder: str) -> ContentSet:
        key, revisions = (folder, *(each.id for each in among)), [each.revision for each in among]
        with self._turn:
            known = self._known.get(key)
        last_id = db.scalar(_LAST_ID) or 0
        if known is None or known.revisions != revisions:
            query = select(pictures.c.hash).where(in_folder(folder))
            ids = [ids_of(db.scalars(query.where(present_in(each.id)))) for each in among]
            contents = ContentSet.of(np.concatenate([NO_IDS, *ids]))
        else:
            contents = known.contents
            if last_id > known.last_id and len(added := _added(db, among, folder, known.last_id)):
                contents = ContentSet.of(np.concatenate([contents.ids, added]))
        with self._turn:
            self._known[key] = _Known(revisions, last_id, contents)
            self._known.move_to_end(key)
            if len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
        return contents


def _added(db: Connection, among: Sequence[Collection], folder: str, after_id: int) -> Ids:
    # The sum keeps the database from walking the whole folder's index instead of the new ids.
    is_among = (pictures.c.collection_id + 0).in_([each.id for each in among])
    new = pictures.c.id > after_id, pictures.c.missing == false(), is_among, in_folder(folder)
    return ids_of(db.scalars(select(pictures.c.hash).where(*new)))
