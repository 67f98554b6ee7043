"""These functions pair a RAW file with the JPEG or HEIC of the same name beside it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sqlalchemy import Connection, Text, and_, bindparam, func, or_, select

from lookalike.library import lookup
from lookalike.library.scopes import Scope
from lookalike.library.tables import contents, pictures
from lookalike.media.decoders import HEIF, JPEG, RAW, Decoder
from lookalike.storage.database import in_chunks, unindexed

_MIN_CORRELATION = 0.4


def _stem(table: Any) -> Any:
    """Return a path up to and including its last dot, in SQL."""
    return func.rtrim(table.c.path, func.replace(table.c.path, ".", ""), type_=Text)


def _is_read_by(table: Any, decoder: Decoder) -> Any:
    return table.c.decoder.in_([f"{decoder.name}:{n + 1}" for n in range(decoder.version)])


_other, _content, _other_content = pictures.alias(), contents.alias(), contents.alias()
_ANY_RAW = select(contents.c.hash).where(_is_read_by(contents, RAW)).limit(1)
_BESIDE = (
    select(pictures.c.hash, _other.c.hash, _content.c.decoder, _other_content.c.decoder)
    .add_columns(_content.c.perceptual_hash, _other_content.c.perceptual_hash)
    .join_from(pictures, _content, _content.c.hash == pictures.c.hash)
    .join(
        _other,
        and_(
            _other.c.source_id == pictures.c.source_id,
            _other.c.path > _stem(pictures),
            _other.c.path < _stem(pictures) + "~",
        ),
    )
    .join(_other_content, _other_content.c.hash == _other.c.hash)
    .where(
        pictures.c.hash.in_(bindparam("hashes")),
        (func.length(pictures.c.path) - func.length(_stem(pictures))).between(3, 4),
        _stem(_other) == _stem(pictures),
        _stem(pictures) != "",
        ~or_(pictures.c.hidden, _other.c.hidden),
    )
    .order_by(_other_content.c.decoder + "", _other.c.path)
)


def exist(db: Connection) -> bool:
    """Tell quickly whether there is any RAW file. If not, there are no pairs."""
    return db.scalar(_ANY_RAW) is not None


def among(db: Connection, scope: Scope, hashes: Iterable[str]) -> dict[str, str]:
    """Map each RAW file's hash to its JPEG's, for the pairs that have one of these hashes."""
    query = _BESIDE.where(lookup.in_folder(scope.filters.folder))
    if scope.collection_ids is not None:
        query = query.where(unindexed(pictures.c.collection_id).in_(scope.collection_ids))
    found = {}
    for chunk in in_chunks(hashes):
        for hash, other, *keys, look, other_look in db.execute(query, {"hashes": chunk}):
            by_decoder = dict(
                zip((key.partition(":")[0] for key in keys), (hash, other), strict=True)
            )
            raw, finished = (
                by_decoder.get(RAW.name),
                by_decoder.get(JPEG.name, by_decoder.get(HEIF.name)),
            )
            if raw and finished and _could_be_one_shot(look, other_look):
                found[raw] = finished
    return found


def _could_be_one_shot(one: bytes, other: bytes) -> bool:
    """Tell whether two perceptual hashes correlate, since two cameras may use one name.

    A perceptual hash is mostly a tiny copy of the picture.
    """
    ones, others = (np.frombuffer(each, np.uint8).astype(float) for each in (one, other))
    ones, others = ones - ones.mean(), others - others.mean()
    return bool(ones @ others >= _MIN_CORRELATION * np.linalg.norm(ones) * np.linalg.norm(others))
