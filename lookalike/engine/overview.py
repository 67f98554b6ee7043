"""This module provides `engine.overview`."""

from collections.abc import Iterable

import numpy as np
from pyroaring import BitMap

from lookalike.arrays import Array
from lookalike.engine.service import Service
from lookalike.errors import ConflictError
from lookalike.jobs.queue import Job, State
from lookalike.library import collections, index_log
from lookalike.library.filtering.filters import Value
from lookalike.library.scopes import Scope, no_such_theme
from lookalike.overview import jobs, reading, store
from lookalike.overview.projection import suitable_methods
from lookalike.overview.reading import POINT, Theme
from lookalike.row_lists import RowList
from lookalike.storage.columns import is_id


class Overview(Service):
    """These calls show what a collection holds: its themes and its map. They are the owner's.

    A collection of up to 2,000 pictures is brought up to date during the call. A larger one is
    left to a job, which `pending` gives.
    """

    def themes(
        self, collection: str, within: int | None = None, *, update: bool = True, **filters: Value
    ) -> RowList[Theme]:
        """Return a collection's themes, or the smaller ones `within` a theme; the largest first.

        Their sizes heed the filters, except for `theme`. Without `update`, they are as last stored.

        >>> themes = engine.overview.themes("holiday")
        >>> sum(each.size for each in themes), engine.pictures.count(theme=themes[0].id) > 0
        (6, True)
        >>> list(themes.to_rows()[0])
        ['id', 'name', 'size', 'collection', 'parent', 'parts', 'typical']
        """
        collection_id = self._updated(collection) if update else self._id_of(collection)
        with self._backend.reading() as db:
            name = collections.by_id(db, collection_id).name
            if within is not None and reading.get(db, within).collection != name:
                raise no_such_theme()
            given = Scope.of(db, name, **filters).filters
            return RowList(reading.listed(db, collection_id, within, given))

    def theme(self, theme_id: int) -> Theme:
        """Return a theme. Its id lasts until the themes are found anew, and is never used again.

        >>> engine.overview.theme(engine.overview.themes("holiday")[0].id).collection
        'holiday'
        """
        with self._backend.reading() as db:
            return reading.get(db, theme_id)

    def picture_ids(self, theme_id: int) -> list[int]:
        """Return the ids of all a theme's pictures, the typical ones first.

        >>> theme = engine.overview.themes("holiday")[0]
        >>> engine.albums.create("Alike", engine.overview.picture_ids(theme.id)).size == theme.size
        True
        """
        with self._backend.reading() as db:
            theme = reading.get(db, theme_id)
            ids = Scope.of(db, theme.collection, theme=theme.id).matches(db).ids()
        return list(dict.fromkeys([*(each.id for each in theme.typical), *ids]))

    def map(self, collection: str, lit: Iterable[int] | None = None, **filters: Value) -> Array:
        """Return a structured array with each picture's `id`, `theme`, and cell `x` and `y`.

        No two pictures share a cell. `lit` is 1 for those that are among the ids in `lit` and
        pass the filters, if either is given.

        >>> points = engine.overview.map("holiday", folder="city")
        >>> len(points), points["id"][points["lit"] == 1].tolist()
        (6, [4, 5, 6])
        """
        collection_id = self._updated(collection, with_map=True)
        with self._backend.reading() as db:
            scope = Scope.of(db, collection, **filters)
            ids = scope.matches(db).ids() if scope.filters or lit is not None else BitMap()
            ids &= ids if lit is None else BitMap(filter(is_id, lit))
            points = reading.points(db, collection_id, ids)
            if points is None and store.state(db, collection_id):
                raise ConflictError("The stored map is damaged. Choose “Find themes again”.")
        return np.zeros(0, POINT) if points is None else points

    def method(self, collection: str) -> str | None:
        """Return the name of the method that the themes are found by, or None if none suits.

        >>> engine.overview.method("holiday")
        'roi'
        """
        with self._reading(collection) as (db, collection_id):
            logs, state = index_log.of_collection(db, collection_id), store.state(db, collection_id)
        names = [each.name for each in suitable_methods(self._backend.methods, logs)]
        return state.method if state and state.method in names else next(iter(names), None)

    def is_current(self, collection: str) -> bool:
        """Tell whether the stored themes take in every change to the collection.

        >>> engine.overview.is_current("holiday")
        False
        """
        with self._backend.reading() as db:
            return jobs.is_current(db, collections.named(db, collection))

    def pending(self, collection: str) -> Job | None:
        """Return the job for the themes and the map, if it is running, failed or was cancelled.

        >>> engine.overview.pending("holiday") is None
        True
        """
        with self._reading(collection) as (db, collection_id):
            job = jobs.latest(db, collection_id)
        return job if job and job.state != State.DONE else None

    def find_anew(self, collection: str) -> Job:
        """Start a job that finds the themes and lays out the map afresh. Themes get new ids.

        >>> engine.jobs.wait(engine.overview.find_anew("holiday").id).state
        'done'
        """
        if not self.method(collection):
            raise ConflictError("Themes need a method that compares whole pictures. Turn one on.")
        with self._writing(collection) as (db, collection_id):
            job_id = jobs.start(db, collection_id, anew=True)
        return self._job(job_id)

    def _id_of(self, collection: str) -> int:
        with self._reading(collection) as (_, collection_id):
            return collection_id

    def _updated(self, collection: str, *, with_map: bool = False) -> int:
        jobs.catch_up(self._backend, collection_id := self._id_of(collection), with_map=with_map)
        return collection_id
