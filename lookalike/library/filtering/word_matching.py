"""This module finds the pictures that pass the filter `q`.

The inverted index narrows them down. Only those with all the words of a phrase are then read.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from pyroaring import BitMap
from sqlalchemy import Connection, null, select

from lookalike.errors import InvalidInputError
from lookalike.library import visibility
from lookalike.library.filtering import terms, words
from lookalike.library.filtering.phrases import BARRIER, Phrase, Wanted
from lookalike.library.filtering.postings import Postings, union
from lookalike.library.filtering.terms import Origin
from lookalike.library.tables import collections, contents, pictures, records
from lookalike.storage.database import in_chunks, is_in

MAX_READ_FOR_VISITOR = 50_000
_WITH_PUBLIC_TEXT = select(collections.c.id).where(collections.c.public_text)
_TEXTS = select(*pictures.c["id", "collection_id", "path", "label", "details", "recognised"])
_TEXTS = _TEXTS.add_columns(records.c.fields).outerjoin(
    records, records.c.picture_id == pictures.c.id
)
_OWN_TEXT = select(contents.c.text).where(contents.c.hash == pictures.c.hash).scalar_subquery()


class WordMatcher:
    """A WordMatcher searches the words of some collections; with `private`, all of them."""

    def __init__(self, db: Connection, collection_ids: Sequence[int], *, private: bool) -> None:
        self._db, self._is_private, every = db, private, set(collection_ids)
        self._with_text = every if private else every & set(db.scalars(_WITH_PUBLIC_TEXT))
        among = {
            Origin.PUBLIC: every,
            Origin.PRIVATE: every if private else set(),
            Origin.RECOGNISED: self._with_text,
        }
        self._postings = {key: Postings(db, sorted(ids)) for key, ids in among.items() if ids}

    def having(self, wanted: Wanted) -> BitMap:
        """Return the pictures with all the words and phrases."""
        found: BitMap | None = None
        for some in self._candidates(wanted):
            if not (found := some if found is None else found & some):
                break
        unsettled = [each for each in wanted.phrases if not _is_settled_by_index(each)]
        return self._with_phrases(found, unsettled) if found and unsettled else found or BitMap()

    def _candidates(self, wanted: Wanted) -> Iterator[BitMap]:
        for word in wanted.words:
            yield union(self._with_part(word, each) for each in self._postings)
        for phrase in wanted.phrases:
            yield union(self._with_words_of(phrase, each) for each in self._postings)

    def _with_words_of(self, phrase: Phrase, origin: Origin) -> BitMap:
        """Return the pictures that have each word of a phrase in one kind of text."""
        may_run_together = origin == Origin.RECOGNISED and len(phrase.words) > 1
        found: BitMap | None = None
        for word in dict.fromkeys(phrase.words):
            if words.is_indexed_whole(word) and (word.isdecimal() or not may_run_together):
                having = self._postings[origin].with_any([origin.word_kind + word])
            else:
                parts = (self._with_part(each, origin) for each in words.to_look_up(word))
                having = BitMap.intersection(*parts)
            if not (found := having if found is None else found & having):
                break
        return found or BitMap()

    def _with_part(self, word: str, origin: Origin) -> BitMap:
        if words.is_short(word):
            return self._postings[origin].with_any([origin.start_kind + word])
        return self._postings[origin].with_suffix(word, origin.word_kind)

    def _with_phrases(self, ids: BitMap, phrases: Sequence[Phrase]) -> BitMap:
        if len(ids) > MAX_READ_FOR_VISITOR and visibility.is_visitor(self._db):
            raise InvalidInputError(
                f"Over {MAX_READ_FOR_VISITOR:,} pictures have the words in quotation marks. "
                "Add a rarer word, or leave the marks out."
            )
        query = _TEXTS.add_columns(_OWN_TEXT if self._is_private else null())
        chunks = (query.where(is_in(self._db, pictures.c.id, each)) for each in in_chunks(ids))
        rows = (row for chunk in chunks for row in self._db.execute(chunk))
        return BitMap(row[0] for row in rows if self._has_all(row, phrases))

    def _has_all(self, row: Any, phrases: Sequence[Phrase]) -> bool:
        _, collection_id, path, label, details, recognised, fields, text = row
        public, private = terms.texts_of(path, label, details, fields, text or "")
        written = words.fold(BARRIER.join(public + private if self._is_private else public))
        is_readable = recognised and collection_id in self._with_text
        read = words.fold(words.with_lost_spaces(recognised)) if is_readable else ""
        return all(e.is_in(written) or e.is_in(read, is_recognised=True) for e in phrases)


def _is_settled_by_index(phrase: Phrase) -> bool:
    """Tell whether it is one whole word. A number isn't, since "25" is a term of "0025" too."""
    first, *others = phrase.words
    return not others and words.is_indexed_whole(first) and not first.isdecimal()
