"""This producer decodes a content, for its size, its items and their thumbnails.

Its version is that of the file's decoder. If a newer decoder gives other pixels, everything that
was made from the old ones is deleted, and so made again.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select, update

from lookalike.derived import features, thumbnails
from lookalike.derived.content import Content
from lookalike.derived.producer import FactProducer
from lookalike.jobs.attempt import Attempt
from lookalike.jobs.queue import Priority
from lookalike.library import index_log, items, lookup, membership, sources
from lookalike.library.items import Item
from lookalike.library.tables import contents, members
from lookalike.media import thumbnail
from lookalike.media.decoders import OUTDATED_KEYS, STREAMED_KEYS
from lookalike.media.perceptual_hash import perceptual_hash
from lookalike.media.sequences import Facts, Kind
from lookalike.media.tiles import tiles_of
from lookalike.storage.backend import Backend

_UNCUT = select(contents.c.hash).where(
    contents.c.decoder.in_([key for key in OUTDATED_KEYS if key.endswith(":0")])
)
_AWAITING_TILES = (
    select(members.c.collection_id)
    .where(members.c.hash.in_(_UNCUT), members.c.pictures > 0)
    .distinct()
)


@dataclass(frozen=True)
class Decoded:
    row: dict[str, Any]
    """The content's row in `contents`, without its metadata."""
    thumbnails: dict[Item, bytes]
    """For each of its items, the whole first."""

    @property
    def thumbnail(self) -> bytes:
        return next(iter(self.thumbnails.values()))


class DecodingProducer(FactProducer[Decoded]):
    name = "decoded pictures"
    title = "Read again with newer decoders"
    priority = Priority.SLOW
    is_outdated = contents.c.decoder.in_(OUTDATED_KEYS)

    def produce(self, content: Content) -> Decoded:
        picture = content.pixels()
        row = {
            "hash": content.hash,
            "width": picture.full_size[0],
            "height": picture.full_size[1],
            "media_type": picture.media_type,
            "decoder": picture.decoder,
            "perceptual_hash": perceptual_hash(picture),
            "sampling": {} if content.facts else None,
            **columns_of(content.facts or Facts(Kind.PICTURE)),
        }
        tiles = [] if picture.decoder in STREAMED_KEYS else tiles_of(picture.full_size)
        picture_items = items.for_picture(content.hash, tiles)
        return Decoded(row, {item: thumbnail(content.pixels(item=item)) for item in picture_items})

    def save(self, attempt: Attempt, db: Connection, made: Mapping[str, Decoded]) -> Counter[str]:
        tally = Counter[str]()
        for hash in lookup.outdated_contents(db, made):
            db.execute(update(contents).where(contents.c.hash == hash).values(made[hash].row))
            is_same = all(
                thumbnails.stored(attempt.backend, item.hash) == data
                for item, data in made[hash].thumbnails.items()
            )
            if not is_same:
                _replace_items(attempt.backend, db, hash, made[hash])
            tally["unchanged" if is_same else "mended"] += 1
        return tally

    def reject(self, attempt: Attempt, db: Connection, hashes: Iterable[str]) -> None:
        """Hide what is no picture after all. An upload stays, since it may be the only copy."""
        all_sources = sources.of_collection(db, attempt.collection_id)
        elsewhere = {source.id for source in all_sources if source.can_rescan}
        copies = lookup.copies(db, attempt.collection_id, hashes).values()
        ids = [entry.id for entries in copies for entry in entries if entry.source_id in elsewhere]
        membership.mark_gone(db, attempt.collection_id, ids)


DECODING = DecodingProducer()


def columns_of(facts: Facts) -> dict[str, Any]:
    return {name: getattr(facts, name) for name in ("kind", "duration", "pages", "has_sound")}


def save_items(backend: Backend, db: Connection, made: Mapping[Item, bytes]) -> None:
    """Store items with their thumbnails."""
    items.save(db, list(made))
    thumbnails.save(backend, db, {item.hash: data for item, data in made.items()})


def awaiting_tiles(db: Connection) -> Sequence[int]:
    """Return the ids of the collections with a long picture that a migration has left uncut."""
    return db.scalars(_AWAITING_TILES).all()


def _replace_items(backend: Backend, db: Connection, hash: str, decoded: Decoded) -> None:
    """Replace a content's items, and discard in every collection the features that don't hold."""
    vectors = features.of_item(db, hash)
    if thumbnails.stored(backend, hash) == decoded.thumbnail:
        stale = vectors.keys() & {each.key for each in backend.methods if each.describes_tiles}
    else:  # Imported vectors can't be made again.
        stale = vectors.keys() - {
            each.key for each in backend.methods if not each.describes_uploads
        }
    for key in stale:
        index_log.discard_vectors(db, key, [hash])
    old = items.drop(db, [hash])
    backend.thumbnails.delete(set(old) - {item.hash for item in decoded.thumbnails})
    save_items(backend, db, decoded.thumbnails)
    features.save(db, {hash: {key: vectors[key] for key in vectors.keys() - stale}})
