"""This module provides `engine.tags`."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from pyroaring import BitMap

from lookalike.engine.service import Service
from lookalike.errors import InvalidInputError
from lookalike.importing.uploads import clean_path
from lookalike.library import lookup, sources, tags
from lookalike.library.filtering.matching import Matches
from lookalike.library.filtering.terms import Kind
from lookalike.library.lookup import Entry
from lookalike.library.scopes import Scope
from lookalike.library.tags import PictureIds, StoredTag, Tag, Verdict
from lookalike.pictures import Position
from lookalike.row_lists import RowList
from lookalike.searches import expiry, exports, marking, private_filters
from lookalike.searches.prepared import Caches
from lookalike.searches.tables import searches
from lookalike.storage import locks
from lookalike.storage.database import in_chunks
from lookalike.storage.locks import Lock
from lookalike.storage.names import Numbering
from lookalike.tags import applying, sidecars, teaching
from lookalike.tags.learner import MAX_QUESTIONS, PAGE
from lookalike.tags.sidecars import SidecarZip, Style
from lookalike.tags.teaching import Question, Teaching


@dataclass(frozen=True)
class Tags(Service):
    """These calls teach and manage tags, by name. To list or search one, use the filter `tag`."""

    _caches: Caches

    def all(self) -> list[Tag]:
        """Return every tag, in the order of their names.

        >>> tag = engine.tags.create("Sand", page.search.id)
        >>> [each.name for each in engine.tags.all()]
        ['Sand']
        """
        with self._backend.reading() as db:
            return tags.counted(db, tags.every(db))

    def get(self, name: str) -> Tag:
        """Return the tag with that name.

        >>> tag = engine.tags.create("Sand", page.search.id)
        >>> engine.tags.get("Sand").public
        False
        """
        with self._backend.reading() as db:
            return tags.counted(db, [tags.named(db, name)])[0]

    def create(self, name: str, search_id: str, round: int | None = None) -> Tag:
        """Make a tag from a search's examples, words, scope and marks. It outlives the search.

        >>> refined = engine.refine(page, relevant=[1, 2], irrelevant=[6])
        >>> engine.tags.create("Sand", refined.search.id).relevant
        2
        """
        tag = teaching.create(self._backend, self._caches, name, search_id, round)
        applying.apply_soon(self._backend, self._caches, tag.id)
        return self.get(tag.name)

    def questions(self, name: str, top: int = PAGE) -> list[Question]:
        """Return the unmarked pictures that would teach it most.

        >>> tag = engine.tags.create("Sand", page.search.id)
        >>> len(engine.tags.questions("Sand", top=4))
        4
        """
        if not 0 < top <= MAX_QUESTIONS:
            raise InvalidInputError(f"Ask for 1 to {MAX_QUESTIONS} questions.")
        return Teaching.of(self._backend, self._caches, self._named(name)).questions(top)

    def mark(
        self,
        name: str,
        relevant: Iterable[int] = (),
        irrelevant: Iterable[int] = (),
        cleared: Iterable[int] = (),
    ) -> Tag:
        """Say yes or no to pictures, by id, or leave the `cleared` ones to its guess again.

        It learns from them before it returns. Above 100,000 pictures a job does that, and the tag
        `is_updating` meanwhile.

        >>> tag = engine.tags.create("Sand", page.search.id)
        >>> engine.tags.mark("Sand", relevant=[1, 2], irrelevant=[3, 4, 5, 6]).size
        2
        """
        clicks, tag = marking.clicks_of(relevant, irrelevant), self._named(name)
        if both := (unmarked := marking.clicks_of(cleared, ()).keys()) & clicks.keys():
            raise InvalidInputError(f"Picture {min(both)} is both marked and cleared.")
        teaching.mark(self._backend, self._caches, tag, {**dict.fromkeys(unmarked), **clicks})
        applying.apply_soon(self._backend, self._caches, tag.id)
        return self.get(name)

    def apply(self, name: str) -> Tag:
        """Make its guesses again now, however large its collections are.

        >>> tag = engine.tags.create("Sand", page.search.id)
        >>> engine.tags.apply("Sand").is_updating
        False
        """
        applying.apply(self._backend, self._caches, self._named(name).id)
        return self.get(name)

    def pictures(
        self, name: str, which: str = "tagged", limit: int | None = None, after: int = 0
    ) -> RowList[Entry]:
        """Return its "tagged", "relevant", "irrelevant" or "new" pictures: all, or up to `limit`.

        They are in the order of their ids, from the one `after` that id.

        >>> tag = engine.tags.create("Sand", engine.refine(page, irrelevant=[6]).search.id)
        >>> [each.id for each in engine.tags.pictures("Sand", "irrelevant")]
        [6]
        """
        if which not in PictureIds._fields:
            raise InvalidInputError(
                f"There is no list {which!r}. Choose {', '.join(PictureIds._fields)}."
            )
        ids: BitMap = getattr(self._picture_ids(name), which)
        later = (each for each in ids if each > after)
        return RowList(self._entries(islice(later, None if limit is None else max(limit, 0))))

    def positions(self, name: str, pictures: Iterable[Entry]) -> dict[int, Position]:
        """Return, by id, the frame or page by which it judges each video or document among these.

        That is the one that the owner's mark stands for, or else the one that matches best.

        >>> tag = engine.tags.create("Sand", page.search.id)
        >>> engine.tags.positions("Sand", engine.tags.pictures("Sand"))
        {}
        """
        return teaching.positions(self._backend, self._caches, self._named(name), pictures)

    def marks(self, name: str) -> dict[int, bool]:
        """Return the owner's yes or no, by picture id.

        >>> tag = engine.tags.create("Sand", engine.refine(page, [1], [6]).search.id)
        >>> engine.tags.marks("Sand")
        {1: True, 6: False}
        """
        known = self._picture_ids(name)
        return dict.fromkeys(known.relevant, True) | dict.fromkeys(known.irrelevant, False)

    def verdicts(self, picture_id: int) -> dict[str, Verdict]:
        """Return what each tag says of a picture. A visitor learns only which public ones it has.

        >>> tag = engine.tags.create("Sand", engine.refine(page, relevant=[1]).search.id)
        >>> engine.tags.verdicts(1)
        {'Sand': Verdict(is_tagged=True, is_marked=True)}
        """
        with self._backend.reading() as db:
            return tags.verdicts(db, lookup.get(db, picture_id))

    def change(
        self,
        name: str,
        *,
        new_name: str | None = None,
        public: bool | None = None,
        seen: bool = False,
        remove_filters: Collection[str] = (),
    ) -> Tag:
        """Rename a tag, publish or withdraw it, or with `seen`, stop counting its pictures as new.

        `remove_filters` names those of its `filters` that it should no longer keep to.

        >>> tag = engine.tags.create("Sand", page.search.id)
        >>> engine.tags.change("Sand", new_name="Dunes", public=True).name
        'Dunes'
        """
        with self._backend.writing() as db:
            locks.take(db, Lock.SEARCHES)
            tag = tags.named(db, name)
            if remove_filters:
                teaching.remove_filters(db, tag, remove_filters)
            if seen:
                tags.note_seen(db, tag)
            if public is not None:
                tags.publish(db, tag, public=public)
            name = tag.name if new_name is None else tags.rename(db, tag, new_name)
            if tag.public and (public is False or name != tag.name):
                private_filters.withdraw_tag(self._backend, db, tag.name)
            if name != tag.name:
                private_filters.rename_tag(db, tag.name, name)
        if remove_filters:
            applying.apply_soon(self._backend, self._caches, tag.id)
        return self.get(name)

    def delete(self, name: str) -> None:
        """Delete a tag with its marks. Its pictures stay in their collections.

        >>> engine.tags.delete(engine.tags.create("Sand", page.search.id).name)
        """
        with self._backend.writing() as db:
            locks.take(db, Lock.SEARCHES)
            tags.drop(db, tag := tags.named(db, name))
            if tag.public:
                private_filters.withdraw_tag(self._backend, db, tag.name)
            expiry.delete_where(self._backend, db, searches.c.id == tag.search_id)

    def to_csv(self, name: str) -> Iterator[str]:
        """Return its pictures for a spreadsheet, in pieces. `tagged_by` is "owner" or "guess".

        >>> tag = engine.tags.create("Sand", engine.refine(page, [1], range(2, 7)).search.id)
        >>> "".join(engine.tags.to_csv("Sand")).split()[-1].endswith(",Sand,owner,,")
        True
        """
        known, name = self._picture_ids(name), self._named(name).name
        with self._backend.reading() as db:
            stills = Scope.of(db, None, kind="picture").matches(db).ids()
        at = self.positions(name, self._entries(known.tagged - stills))
        return exports.pictures_csv(
            partial(self._entries, known.tagged),
            {
                "tag": lambda _: name,
                "tagged_by": lambda each: "owner" if each.id in known.relevant else "guess",
                "time": lambda each: at[each.id].time if each.id in at else None,
                "page": lambda each: at[each.id].page if each.id in at else None,
            },
        )

    def to_xmp_zip(self, name: str, style: str = Style.DIGIKAM) -> SidecarZip:
        """Return a zip with an XMP sidecar for each picture that has it as a keyword.

        `style` is "digikam" for names like a.cr2.xmp, or "lightroom" for a.xmp. If not one sidecar
        can be written, a ConflictError says why.

        >>> tag = engine.tags.create("Sand", engine.refine(page, relevant=[1]).search.id)
        >>> b"beach/0.jpg.xmp" in engine.tags.to_xmp_zip("Sand").data
        True
        """
        if style not in list(Style):
            raise InvalidInputError(f"There is no style {style!r}. Choose {' or '.join(Style)}.")
        tag, ids, names = (
            self._named(name),
            self._picture_ids(name).tagged,
            Numbering(key=str.casefold),
        )
        with self._backend.reading() as db:
            held = Matches(db, tag.scope.ids(db)).postings.by_name(Kind.SOURCE)
            used = [sources.get(db, int(each)) for each in held if held[each].intersect(ids)]
        titles = {each.id: clean_path(each.title) or "Pictures" for each in used}
        folders = {id: names.claim(titles[id]) if used[1:] else "" for id in sorted(titles)}
        return sidecars.to_zip(self._entries(ids), tag.name, Style(style), folders)

    def _named(self, name: str) -> StoredTag:
        with self._backend.reading() as db:
            return tags.named(db, name)

    def _picture_ids(self, name: str) -> PictureIds:
        with self._backend.reading() as db:
            return tags.picture_ids(db, tags.named(db, name))

    def _entries(self, ids: Iterable[int]) -> Iterator[Entry]:
        for chunk in in_chunks(ids):
            with self._backend.reading() as db:
                found = lookup.by_ids(db, chunk)
            yield from (found[each] for each in chunk if each in found)
