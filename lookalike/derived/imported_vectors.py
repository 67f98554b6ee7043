"""These functions import and export vectors as .npz files with the arrays `paths` and `vectors`."""

import secrets
import sys
import zipfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import IO, NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, func, select

from lookalike.arrays import Array
from lookalike.derived import features
from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.library import collections, index_log, lookup, tables
from lookalike.library.file_names import FileNames
from lookalike.library.filtering import browsing
from lookalike.library.filtering.matching import Matches
from lookalike.library.index_log import Log
from lookalike.methods import Method
from lookalike.methods.own import ImportedVectors
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks
from lookalike.storage.files import too_large

MAX_LENGTH = 16_384
_AT_ONCE = 2000
_MAX_NAMED = 5
_SAME_DISTANCE = 1e-3


class Vectors(NamedTuple):
    paths: Array
    vectors: Array

    def write(self, file: IO[bytes]) -> None:
        np.savez(file, paths=self.paths, vectors=self.vectors)


def gather(db: Connection, collection_id: int, method: Method) -> Vectors:
    """Return a collection's vectors and paths. A path that two sources have is given in full."""
    log = index_log.of_collection(db, collection_id).get(method.name)
    if log is None or len(method.shape) > 1:
        raise InvalidInputError(f"The collection has no vectors of one length by {method.name}.")
    entries, vectors, after = [], [method.exported(np.empty((0, *method.shape)))], None
    while page := browsing.page(db, Matches(db, [collection_id]), _AT_ONCE, after=after):
        is_sound, batch = features.batch_of(db, method, [each.hash for each in page])
        after = page[-1].id
        entries += [(page[at].path, page[at].full_path) for at in np.flatnonzero(is_sound)]
        vectors.append(method.exported(np.asarray(batch)))
    uses = Counter(path for path, _ in entries)
    paths = np.array([path if uses[path] == 1 else full for path, full in entries], str)
    return Vectors(paths, np.concatenate(vectors))


def import_(backend: Backend, collection_name: str, name: str, file: IO[bytes]) -> int:
    """Store a file's vectors, and return how many different pictures it names.

    Under a name that is in use, they are added to those that the method has. Nothing is stored
    unless all is well.
    """
    paths, vectors = _read(file, backend.settings.max_unpacked_bytes)
    with backend.reading() as db:
        collection = collections.named(db, collection_name)
        method = _method(backend, name, vectors.shape[1])
        bounded = vectors / abs(vectors).max(axis=1, keepdims=True)  # So that no square overflows.
        by_hash = _by_content(db, collection.id, method, paths, method.stored(bounded))
        table = tables.members
        held = db.scalars(select(table.c.hash).where(table.c.collection_id == collection.id)).all()
    for hashes in in_chunks(held, _AT_ONCE):
        with backend.writing() as db:
            given = [hash for hash in hashes if hash in by_hash]
            blank = [
                hash for hash, old in features.of_contents(db, method, given).items() if not old
            ]
            index_log.discard_vectors(db, method.key, blank)
            known = lookup.known_contents(db, hashes)
            features.save(
                db, {hash: {method.key: by_hash.get(hash, features.NOTHING)} for hash in known}
            )
            index_log.relist(db, method.key, blank)
    with backend.writing() as db:
        if method not in backend.methods.own:
            backend.methods.check_new_name(name)
            backend.method_store.add(method)
    return len(by_hash)


def count_given(backend: Backend, log: Log) -> int:
    """Count the log's contents that have a vector. It also lists those that no file has named."""
    return sum(
        _count_between(backend, replace(log, length=min(start + _AT_ONCE, log.length)), start)
        for start in range(0, log.length, _AT_ONCE)
    )


@lru_cache(maxsize=4096)
def _count_between(backend: Backend, log: Log, start: int) -> int:
    """Count from `start` to the log's length. That holds until one of the log's rows is retired."""
    rows, stored = tables.index_rows, tables.features
    same = (stored.c.hash == rows.c.hash) & (stored.c.method_key == log.method_key)
    query = (
        select(func.count())
        .select_from(rows.join(stored, same))
        .where(rows.c.index_id == log.id, rows.c.position.between(start, log.length - 1))
        .where(rows.c.retired_at.is_(None), func.length(stored.c.vector) > 0)
    )
    with backend.reading() as db:
        return db.scalar(query) or 0


def forget(backend: Backend, method: Method) -> None:
    """Delete a method that the owner added, with its vectors in every collection."""
    with backend.writing() as db:
        db.execute(delete(tables.indexes).where(tables.indexes.c.method == method.name))
        db.execute(delete(tables.features).where(tables.features.c.method_key == method.key))
        backend.method_store.remove(method)


def _load_arrays(file: IO[bytes], limit: int) -> Vectors:
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(each.file_size for each in archive.infolist()) > limit:
                raise too_large("Unpacked, the file", limit)
            members = {name.removesuffix(".npy"): name for name in archive.namelist()}
            if not set(Vectors._fields) <= members.keys():
                some = list(members)[:_MAX_NAMED]
                raise InvalidInputError(
                    f"The file needs the arrays paths and vectors. It has {some}."
                )
            return Vectors(*(_load_array(archive, members[name]) for name in Vectors._fields))
    except LookalikeError:
        raise
    except Exception as error:  # zipfile and NumPy raise a dozen kinds for a damaged file.
        raise InvalidInputError(
            f"That isn't a valid .npz file ({str(error)[:200] or type(error).__name__}). "
            "Write it with numpy.savez."
        ) from error


def _load_array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        try:
            return np.lib.format.read_array(member, allow_pickle=False)
        except ValueError as error:
            raise InvalidInputError(
                "The paths must be strings. Save them as numpy.array(paths, dtype=str)."
                if "pickle" in str(error)
                else f"The file's {name} isn't a valid NumPy array: {str(error)[:200]}"
            ) from error


def _read(file: IO[bytes], limit: int) -> tuple[list[str], Array]:
    paths, vectors = _load_arrays(file, limit)
    if paths.ndim != 1 or paths.dtype.kind not in "US":
        raise InvalidInputError(f"paths must be one row of text, not {paths.dtype} {paths.shape}.")
    is_matrix = vectors.ndim == 2 and vectors.dtype.kind in "fiub" and vectors.size
    if not is_matrix or len(vectors) != len(paths) or vectors.shape[1] > MAX_LENGTH:
        raise InvalidInputError(
            f"vectors must be numbers of the shape ({len(paths)}, up to {MAX_LENGTH:,}), a row for "
            f"each path; not {vectors.dtype} {vectors.shape}."
        )
    if (
        paths.dtype.kind == "U"
        and (np.frombuffer(paths.tobytes(), f"{paths.dtype.byteorder}u4") > sys.maxunicode).any()
    ):
        raise InvalidInputError("paths holds numbers that aren't Unicode characters.")
    names = [
        each.decode(errors="replace") if isinstance(each, bytes) else each
        for each in paths.tolist()
    ]
    faults = {
        "NaN or infinity is in the vectors of": ~np.isfinite(vectors).all(axis=1),
        "Only zeros are in the vectors of": ~vectors.any(axis=1),
    }
    for fault, applies in faults.items():
        _refuse(fault, [names[at] for at in np.flatnonzero(applies)])
    return names, vectors.astype(np.promote_types(vectors.dtype, np.float32), copy=False)


def _method(backend: Backend, name: str, length: int) -> ImportedVectors:
    """Return the imported vectors of that name, or else a new method."""
    known = next((each for each in backend.methods.own if each.name == name), None)
    if not isinstance(known, ImportedVectors):
        backend.methods.check_new_name(name)
        return ImportedVectors(name, secrets.token_hex(6), length)
    if known.shape != (length,):
        raise InvalidInputError(
            f"The vectors of {name} have {known.shape[0]} numbers, not {length}."
        )
    return known


def _by_content(
    db: Connection, collection_id: int, method: Method, paths: Sequence[str], vectors: Array
) -> Mapping[str, bytes]:
    names = FileNames.of_collection(db, collection_id)
    files = list(map(names.find, paths))
    pairs = list(zip(paths, files, strict=True))
    _refuse("The collection has no picture", [path for path, found in pairs if not found])
    _refuse("Several pictures fit", [path for path, found in pairs if found[1:]])
    hashes = {
        id: each.hash for id, each in lookup.by_ids(db, (each[0].id for each in files)).items()
    }
    by_hash = {
        hash: old for hash, old in features.of_contents(db, method, hashes.values()).items() if old
    }
    differing, stored = [], set(by_hash)
    for (path, (file,)), vector in zip(pairs, vectors, strict=True):
        first = np.frombuffer(
            by_hash.setdefault(hashes.get(file.id, ""), vector.tobytes()), vector.dtype
        )
        if 1 - first @ vector > _SAME_DISTANCE:
            differing.append((path, hashes.get(file.id) in stored))
    clash = (
        "A picture keeps the vector that it has, so remove the method first, or choose another "
        f"name: {method.name} has other vectors for"
    )
    _refuse(clash, [path for path, is_stored in differing if is_stored])
    _refuse("One picture, or its identical file, has two different vectors:", list(dict(differing)))
    return by_hash


def _refuse(fault: str, paths: Sequence[str]) -> None:
    if paths:
        more = f", and {len(paths) - _MAX_NAMED:,} more" if paths[_MAX_NAMED:] else ""
        raise InvalidInputError(f"{fault} {', '.join(map(repr, paths[:_MAX_NAMED]))}{more}.")
