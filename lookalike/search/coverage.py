"""Which methods a collection has, and how much of it each has seen."""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, func, select

from lookalike.catalog import Catalog, collections, index_log
from lookalike.catalog.collections import Collection
from lookalike.catalog.index_log import Log
from lookalike.catalog.schema import jobs
from lookalike.errors import ConflictError
from lookalike.methods import Method, ReadsText

_UNREAD = select(func.sum(jobs.c.total - jobs.c.done)).where(
    jobs.c.collection_id == bindparam("collection"),
    jobs.c.kind == "import",
    jobs.c.state == "running",
)


@dataclass(frozen=True)
class Coverage:
    method: Method
    log: Log
    total: int
    """The collection's different pictures, and the files that imports have yet to read."""

    @property
    def indexed(self) -> int:
        return self.log.covered if self.log.method_key == self.method.key else 0

    @property
    def is_complete(self) -> bool:
        return self.indexed >= self.total

    @property
    def reads_text(self) -> bool:
        return isinstance(self.method, ReadsText)


def of_collection(catalog: Catalog, db: Connection, collection: Collection) -> list[Coverage]:
    """In order of preference. A method that is still far behind the others waits at the back."""
    logs = index_log.of_collection(db, collection.id)
    total = collection.content_count + (db.scalar(_UNREAD, {"collection": collection.id}) or 0)
    own = [
        Coverage(method, logs[method.name], total)
        for method in catalog.methods
        if method.name in logs
    ]
    most = max((each.indexed for each in own), default=0)
    return sorted(own, key=lambda each: each.indexed < most / 2)


def choose(
    catalog: Catalog,
    db: Connection,
    collection: Collection,
    name: str | None,
    *,
    for_text: bool = False,
) -> Coverage:
    """The named method, or else the best one, provided that it can answer."""
    own = of_collection(catalog, db, collection)
    if name is None:
        able = [each.method for each in own] + list(catalog.methods)
        name = next(each for each in able if isinstance(each, ReadsText) or not for_text).name
    method = catalog.methods[name]
    chosen = next((each for each in own if each.method is method), None)
    if chosen is None:
        collections.by_id(db, collection.id)  # The cause may be that it has just been deleted.
        raise ConflictError(
            f"{collection.name} isn't indexed with the method {name}. Add it on the admin page."
        )
    if chosen.log.method_key != method.key or (collection.content_count and not chosen.indexed):
        raise ConflictError(
            f"The method {name} hasn't indexed any of {collection.name} yet. "
            "The admin page shows how it is getting on; the other methods work meanwhile."
        )
    return chosen
