"""This module finds the contents that one may be a copy of, and stores how they compare."""

import io
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial

import numpy as np
from PIL import Image
from sqlalchemy import Connection, bindparam, delete, func, select

from lookalike.arrays import Array, Pixels
from lookalike.derived import thumbnails
from lookalike.derived.index_readers import Indexes
from lookalike.duplicates.comparison import Kind, Relation, alignment, relate
from lookalike.duplicates.pairs import FileUnavailableError, Subject
from lookalike.duplicates.sequences import pending
from lookalike.duplicates.sequences.pending import Pair, Summary
from lookalike.duplicates.tables import compared, relations
from lookalike.errors import LookalikeError
from lookalike.indexes import EVERYTHING, ContentSet, EncodedQuery, IdFilter, Ids
from lookalike.library import index_log, items, lookup, picture_files
from lookalike.library.index_log import Log
from lookalike.library.tables import IS_SEQUENCE, IS_UNSAMPLED, contents, index_rows, members
from lookalike.media import decode
from lookalike.media.metadata import read_exposure
from lookalike.media.perceptual_hash import HASH_BYTES, MAX_DIFFERING_BITS
from lookalike.methods.keypoints.differences import FINE_SIDE
from lookalike.methods.keypoints.points import Points
from lookalike.methods.keypoints.probe import grey_of
from lookalike.storage.backend import Backend
from lookalike.storage.database import insert_new, insert_or_update

_BY_VOTES, _BY_HASH = 10, 6
_MIN_VOTES = 600
"""More than one point can give."""
_MAY_HOLD_MORE = {f"image/{each}" for each in ("tiff", "gif", "png", "webp", "avif")}


class Comparer:
    """A Comparer finds candidates, by keypoints' votes or perceptual hash, and compares them.

    Videos and documents are candidates only for others of their length, and it leaves them pending.
    """

    def __init__(self, backend: Backend, log: Log) -> None:
        self._backend = backend
        bits = func.substr(contents.c.perceptual_hash, 1, HASH_BYTES)
        query = select(contents.c.hash, bits).join(members, members.c.hash == contents.c.hash)
        is_member = members.c.collection_id == log.collection_id, members.c.pictures > 0
        with backend.reading() as db:
            self._index = Indexes(backend).snapshot(db, [log])
            rows = db.execute(query.where(*is_member).order_by(contents.c.hash)).all()
            self.summaries = Summary.all_in(db, log.collection_id)
        self._poster_bits = {hash: int.from_bytes(b) for hash, b in rows if hash in self.summaries}
        rows = [row for row in rows if row[0] not in self.summaries]
        self._hashes = [hash for hash, _ in rows]
        self._ids = items.ids_of(self._hashes)
        has_only_stills = not (log.parts or self.summaries)
        self._scope = EVERYTHING if has_only_stills else IdFilter(ContentSet(self._ids))
        self._bits = np.frombuffer(b"".join(bits for _, bits in rows), np.uint64)
        self.subject = lru_cache(64)(self._read_subject)
        self._larger = lru_cache(4)(self._read_larger)
        self._points = lru_cache(1024)(self._read_points)

    def relations_of(self, hash: str, known: set[Pair]) -> Iterator[tuple[Pair, Relation]]:
        """Yield a content's relations to its candidates, adding each compared pair to `known`."""
        candidates = self._peers(hash) if hash in self.summaries else self._candidates(hash)
        for other, has_same_hash in candidates.items():
            if (pair := (min(hash, other), max(hash, other))) not in known:
                known.add(pair)
                if relation := self.relation(*pair, unaligned_too=has_same_hash):
                    yield pair, relation

    def relation(self, one: str, other: str, *, unaligned_too: bool = True) -> Relation | None:
        if one in self.summaries or other in self.summaries:
            return pending.first_relation(self._backend, *map(self.summaries.get, (one, other)))
        if not ((aligned := alignment(self._points(one), self._points(other))) or unaligned_too):
            return None
        first, second = self.subject(one), self.subject(other)
        try:
            relation = relate(first, second, aligned) if first and second else None
            is_copy = relation and relation.kind == Kind.COPIES
            return None if is_copy and any(map(self._holds_more, (one, other))) else relation
        except FileUnavailableError:
            return Relation(Kind.UNDECIDED)

    def _candidates(self, hash: str) -> dict[str, bool]:
        """Return a content's candidates, each with whether its perceptual hash is close."""
        item_id = items.id_of(hash)
        if item_id not in self._ids[(place := int(np.searchsorted(self._ids, item_id))) :][:1]:
            return {}
        voted = np.searchsorted(self._ids, self._voted(hash, _BY_VOTES + 1, self._scope))
        differing = np.bitwise_count(self._bits ^ self._bits[place])
        close = np.flatnonzero(differing <= MAX_DIFFERING_BITS)
        close = close[np.argsort(differing[close], kind="stable")][: _BY_HASH + 1]
        places = {*voted.tolist(), *close.tolist()} - {place, len(self._ids)}
        return {self._hashes[at]: at in close for at in sorted(places)}

    def _peers(self, hash: str) -> dict[str, bool]:
        """Return the candidates of a video or a document, among those of its length.

        Two encodings may have different posters, so its poster votes among all their frames.
        """
        ours, bits = self.summaries[hash], self._poster_bits
        lengths, summaries = self._by_length
        start, stop = np.searchsorted(lengths, ours.length + np.array([-0.5, 0.5]))
        peers = [e.hash for e in summaries[start:stop] if e is not ours and ours.may_be_copy_of(e)]
        nearest = sorted(peers, key=lambda each: (bits[each] ^ bits[hash]).bit_count())[:_BY_HASH]
        if len(peers) > len(nearest):
            by_id = {items.id_of(each): each for each in peers}
            scope = IdFilter(ContentSet(np.sort(self._parts.with_parts(items.ids_of(peers)))))
            voted = self._parts.contents_of(self._voted(hash, 10 * _BY_VOTES, scope))
            nearest += [by_id[each] for each in dict.fromkeys(voted.tolist())][:_BY_VOTES]
        return dict.fromkeys(nearest, True)

    def _voted(self, hash: str, count: int, scope: IdFilter) -> Ids:
        hits = self._index.search(EncodedQuery([self._points(hash).rows]), count, scope)
        return hits.ids[hits.distances < 1 / _MIN_VOTES]

    @cached_property
    def _by_length(self) -> tuple[Array, list[Summary]]:
        summaries = sorted(self.summaries.values(), key=lambda each: (each.length, each.hash))
        return np.array([each.length for each in summaries]), summaries

    @cached_property
    def _parts(self) -> items.PartMap:
        with self._backend.reading() as db:
            return items.PartMap.read(db)

    def _read_points(self, hash: str) -> Points:
        return Points(self._index.features(items.ids_of([hash]))[0])

    def _read_subject(self, hash: str) -> Subject | None:
        try:
            rgb = decode(thumbnails.read(self._backend, hash)).rgb
        except LookalikeError:
            return None
        with self._backend.reading() as db:
            row = db.execute(select(contents).where(contents.c.hash == hash)).first()
        if row is None:
            return None
        return Subject(
            rgb,
            row.width * row.height,
            (row.details or {}).get("taken", ""),
            partial(self._larger, hash),
            cache(lambda: read_exposure(self._file(hash))),
        )

    def _holds_more(self, hash: str) -> bool:
        """Return whether a file has further pages or frames, which haven't been sampled yet."""
        with self._backend.reading() as db:
            media_type = db.scalar(select(contents.c.media_type).where(contents.c.hash == hash))
        if media_type not in _MAY_HOLD_MORE:
            return False
        try:
            return getattr(Image.open(io.BytesIO(self._file(hash))), "n_frames", 1) > 1
        except (OSError, SyntaxError, ValueError, TypeError):
            return True

    def _read_larger(self, hash: str) -> Pixels:
        try:
            return grey_of(decode(self._file(hash), side=FINE_SIDE))
        except LookalikeError as error:
            raise FileUnavailableError from error

    def _file(self, hash: str) -> bytes:
        if (data := picture_files.read(self._backend, None, hash)) is None:
            raise FileUnavailableError
        return data


def uncompared(db: Connection, log: Log, limit: int | None = None) -> Sequence[str]:
    """Return the indexed contents that are new, or that have been away since they were compared."""
    done = select(compared.c.hash).where(
        compared.c.collection_id == log.collection_id,
        compared.c.hash == index_rows.c.hash,
        compared.c.position == index_rows.c.position,
    )
    is_live = index_rows.c.index_id == log.id, index_rows.c.retired_at.is_(None)
    wholes = select(index_rows.c.hash).join(contents, contents.c.hash == index_rows.c.hash)
    return db.scalars(wholes.where(*is_live, ~done.exists()).limit(limit)).all()


def lacks(db: Connection, log: Log, *, stills: bool) -> bool:
    """Return whether the index lacks any of its collection's stills, or else of the others."""
    is_listed = select(index_rows.c.hash).where(
        index_rows.c.index_id == log.id,
        index_rows.c.hash == members.c.hash,
        index_rows.c.retired_at.is_(None),
    )
    may_be_sequence = IS_SEQUENCE | IS_UNSAMPLED
    query = select(members.c.hash).join(contents, contents.c.hash == members.c.hash)
    query = query.where(members.c.collection_id == log.collection_id, members.c.pictures > 0)
    query = query.where(~may_be_sequence if stills else may_be_sequence, ~is_listed.exists())
    return db.scalar(query.limit(1)) is not None


def decidable(backend: Backend, collection_id: int) -> list[Pair]:
    """Return the undecided pairs whose files are both there now."""
    is_undecided = relations.c.collection_id == collection_id, relations.c.kind == Kind.UNDECIDED
    with backend.reading() as db:
        pairs = db.execute(select(*relations.c["one", "other"]).where(*is_undecided)).all()
        files = lookup.copies(db, collection_id, {hash for pair in pairs for hash in pair})
    online = {
        hash
        for hash, entries in files.items()
        if any(os.path.exists(picture_files.path_of(backend, each)) for each in entries)  # noqa: PTH110
    }
    return [(one, other) for one, other in pairs if {one, other} <= online]


def has_undecided(db: Connection, collection_id: int) -> bool:
    is_undecided = relations.c.collection_id == collection_id, relations.c.kind == Kind.UNDECIDED
    return db.scalar(select(relations.c.one).where(*is_undecided).limit(1)) is not None


def known_pairs(
    db: Connection, collection_id: int, hashes: Sequence[str], kinds: Collection[Kind] = tuple(Kind)
) -> set[Pair]:
    query = select(relations.c.one, relations.c.other).where(
        relations.c.collection_id == collection_id, relations.c.kind.in_(kinds)
    )
    return {
        (one, other)
        for side in relations.c["one", "other"]
        for one, other in db.execute(query.where(side.in_(hashes)))
    }


def save(
    db: Connection, log: Log, hashes: Sequence[str], found: Mapping[Pair, Relation | None]
) -> None:
    """Record that these contents have been compared, and replace what was known of these pairs."""
    named = {*hashes, *(hash for pair in found for hash in pair)}
    there = set(db.scalars(select(contents.c.hash).where(contents.c.hash.in_(named))))
    shared = {"collection_id": log.collection_id}
    positions = index_log.positions_of(db, log.id, there.intersection(hashes))
    done = [shared | {"hash": hash, "position": at} for hash, at in positions.items()]
    insert_or_update(db, compared, done)
    if found:
        is_pair = (column == bindparam(f"the_{column.name}") for column in relations.primary_key)
        keys = [
            {"the_collection_id": log.collection_id, "the_one": one, "the_other": other}
            for one, other in found
        ]
        db.execute(delete(relations).where(*is_pair), keys)
    rows = [
        shared | {"one": one, "other": other, **relation._asdict()}
        for (one, other), relation in found.items()
        if relation and {one, other} <= there
    ]
    insert_new(db, relations, rows)
