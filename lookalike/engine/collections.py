"""`engine.collections` lists, changes and deletes collections, and sets their methods."""

from sqlalchemy import Connection

from lookalike.derived import collection_methods
from lookalike.engine.service import Service
from lookalike.importing.jobs import consent
from lookalike.jobs.queue import Job
from lookalike.library import collections, index_log, lookup, sources
from lookalike.library.collections import Collection
from lookalike.library.filtering.matching import Matches
from lookalike.library.filtering.terms import Kind
from lookalike.library.lookup import Entry
from lookalike.library.sources import Source
from lookalike.maintenance import deletion
from lookalike.retrieval.coverage import Coverage
from lookalike.retrieval.planner import Planner
from lookalike.searches import private_filters

_MAX_LISTED = 500


class Collections(Service):
    """This service manages collections, by name, and their methods. An import creates one."""

    def all(self) -> list[Collection]:
        """Return every collection, in the order of their names.

        >>> [each.name for each in engine.collections.all()]
        ['holiday']
        """
        with self._backend.reading() as db:
            return collections.every(db)

    def get(self, name: str) -> Collection:
        """Return the collection with that name.

        >>> engine.collections.get("holiday").picture_count
        6
        """
        with self._backend.reading() as db:
            return collections.named(db, name)

    def rename(self, name: str, new_name: str, *, expected_id: int | None = None) -> Collection:
        """Rename a collection, and return it. With `expected_id`, the name must still have that id.

        >>> engine.collections.rename("holiday", "2008").name
        '2008'
        """
        with self._backend.writing() as db:
            collections.rename(db, collections.named(db, name, expected_id), new_name)
            return collections.named(db, new_name)

    def publish(
        self, name: str, public: bool = True, *, expected_id: int | None = None
    ) -> Collection:
        """Let visitors search and browse a collection, or make it private again.

        Making it private also ends any wait for `consent`.

        >>> engine.collections.publish("holiday").public
        True
        """
        with self._backend.writing() as db:
            collection = collections.named(db, name, expected_id)
            collections.publish(db, collection, public=public)
            if not public:
                consent.end_wait(self._backend, db, collection)
            self._update_published_hint(db)
            return collections.named(db, name)

    def publish_text(
        self, name: str, public: bool = True, *, expected_id: int | None = None
    ) -> Collection:
        """Let a public collection's visitors search and see the text read in it, or stop that.

        Stopping it deletes the visitors' searches that filtered the collection by words.

        >>> engine.collections.publish_text("holiday").public_text
        True
        """
        with self._backend.writing() as db:
            collection = collections.named(db, name, expected_id)
            collections.publish_text(db, collection, public=public)
            if collection.public_text and not public:
                private_filters.withdraw_words(self._backend, db, collection.id)
            return collections.named(db, name)

    def consent(self, name: str, *, expected_id: int | None = None) -> list[Job]:
        """Let a collection that `awaits_consent` take in videos and documents, and return its jobs.

        Visitors will see their frames and pages. Any other collection takes them in anyway.

        >>> engine.collections.consent("holiday")
        []
        """
        with self._backend.writing() as db:
            job_ids = consent.end_wait(self._backend, db, collections.named(db, name, expected_id))
        return list(map(self._job, job_ids))

    def refresh_public_hint(self) -> None:
        """Bring `may_be_public` up to date after an upgrade or a restore, as a server does.

        >>> engine.collections.refresh_public_hint()
        """
        with self._backend.writing() as db:
            self._update_published_hint(db)

    def may_be_public(self) -> bool:
        """Return False if no collection is public. It never waits for the database.

        >>> engine.collections.may_be_public()
        False
        """
        return self._backend.published_hint.exists()

    def delete(self, name: str, *, expected_id: int | None = None) -> None:
        """Delete a collection at once; a job frees what was stored. Folders are never touched.

        >>> engine.collections.delete("holiday")
        >>> engine.collections.all()
        []
        """
        deletion.delete_collection(self._backend, name, expected_id)
        self.refresh_public_hint()

    def coverage(self, name: str) -> list[Coverage]:
        """Return a collection's methods, the default first, each with how much it has indexed.

        One that reads text, and so gives no ranking, comes last.

        >>> [(each.method.name, each.indexed) for each in engine.collections.coverage("holiday")]
        [('roi', 6), ('legendre', 6)]
        """
        with self._backend.reading() as db:
            planner = Planner.of(self._backend, db, [collections.named(db, name)])
        return [*planner.coverages, *planner.transcribing]

    def methods(self) -> dict[Collection, list[str]]:
        """Return every collection, with the names of its methods that rank, the default first.

        >>> list(engine.collections.methods().values())
        [['roi', 'legendre']]
        """
        with self._backend.reading() as db:
            every = Planner.of_each(self._backend, db)
        return {collection: list(planner.plans) for collection, planner in every.items()}

    def uninstalled_methods(self, name: str) -> list[str]:
        """Return the methods that a collection was indexed with, but that this engine lacks.

        >>> engine.collections.uninstalled_methods("holiday")
        []
        """
        with self._reading(name) as (db, collection_id):
            logs = index_log.of_collection(db, collection_id)
        return sorted(logs.keys() - self._backend.methods.names)

    def add_method(self, name: str, method: str) -> list[Job]:
        """Index a collection with a method from now on, or finish doing so. Return any job.

        >>> (job,) = engine.collections.add_method("holiday", "global")
        >>> engine.jobs.wait(job.id).tally
        {'described': 6}
        """
        return list(map(self._job, collection_methods.add(self._backend, name, [method])))

    def drop_method(self, name: str, method: str) -> None:
        """Stop indexing a collection with a method. The features stay, so adding it back is quick.

        >>> engine.collections.drop_method("holiday", "legendre")
        """
        collection_methods.drop(self._backend, name, method)

    def sources(self, name: str) -> list[Source]:
        """Return where a collection's pictures come from. A visitor is told of none.

        >>> [(each.kind, each.title) for each in engine.collections.sources("holiday")]
        [('folder', 'photos')]
        """
        with self._reading(name) as (db, collection_id):
            found = sources.of_collection(db, collection_id)
        return [] if self._for_visitor else found

    def labels(self, name: str, limit: int = _MAX_LISTED) -> dict[str, int]:
        """Return a collection's first `limit` labels, each with its number of pictures.

        >>> engine.collections.labels("holiday")
        {'beach': 3, 'city': 3}
        """
        with self._reading(name) as (db, collection_id):
            return Matches(db, [collection_id]).counts(Kind.LABEL, limit=limit)

    def folders(self, name: str, limit: int = _MAX_LISTED) -> list[str]:
        """Return up to `limit` folders that hold a collection's pictures, with those above them.

        >>> engine.collections.folders("holiday")
        ['beach', 'city']
        """
        with self._reading(name) as (db, collection_id):
            matches = Matches(db, [collection_id])
            found = list(matches.counts(Kind.FOLDER, limit=limit))
            for folder in found:  # It grows, a level at a time.
                if len(found) < limit:
                    found.extend(matches.counts(Kind.FOLDER, folder, limit=limit - len(found)))
        return sorted(found)

    def cover(self, name: str, count: int) -> list[Entry]:
        """Return a few pictures from all over a collection.

        >>> len(engine.collections.cover("holiday", 4))
        4
        """
        with self._backend.reading() as db:
            return lookup.cover_pictures(db, collections.named(db, name).id, count)

    def _update_published_hint(self, db: Connection) -> None:
        if any(each.public for each in collections.every(db)):
            self._backend.published_hint.touch()
        else:
            self._backend.published_hint.unlink(missing_ok=True)
