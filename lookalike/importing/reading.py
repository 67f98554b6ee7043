"""The slow half of an import: each file is read once and decoded at most once. Nothing is saved."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from lookalike.catalog import Catalog, membership, pictures
from lookalike.catalog.collections import Source
from lookalike.catalog.features import Describer
from lookalike.catalog.files import content_hash, too_large
from lookalike.catalog.membership import Placement
from lookalike.catalog.names import to_file_name
from lookalike.errors import InvalidInputError, TooLargeError, TryLaterError, UnreadablePictureError
from lookalike.importing import folders
from lookalike.importing.changes import label_for
from lookalike.importing.found import Outcome, Verdict
from lookalike.methods import Method
from lookalike.pictures import decode, thumbnail
from lookalike.pictures.decoding import HEADER_BYTES, check_header
from lookalike.pictures.signature import signature

REMOVED = "It was removed from the collection earlier."


@dataclass(frozen=True)
class Reading:
    placement: Placement
    vectors: dict[str, bytes]
    content: dict[str, Any] | None
    """The row for `contents`; None if the catalogue has it already."""
    thumbnail: bytes | None


def offline(source_title: str) -> TryLaterError:
    return TryLaterError(f"{source_title} is offline. The job carries on when it is back.")


def read_batch(
    catalog: Catalog,
    source: Source,
    methods: Sequence[Method],
    files: Iterable[tuple[str, str | None]],
) -> tuple[list[Reading], list[Verdict]]:
    """What could be read, and why the rest couldn't. A file is a path and, if stored, its hash."""
    loaded, readings, skipped = [], [], list[Verdict]()
    for path, stored_hash in files:
        with _costing_only(path, skipped):
            loaded.append(_load(catalog, source, path, stored_hash))
    with catalog.reading() as db:
        removed = membership.removed(db, source.id, [placement for placement, _ in loaded])
        loaded = [(placement, data) for placement, data in loaded if placement.path not in removed]
        hashes = {placement.hash for placement, _ in loaded}
        known = pictures.known_contents(db, hashes)
    skipped += [Verdict(path, Outcome.SKIPPED, REMOVED) for path in removed]
    done: dict[str, Reading] = {}
    with Describer(catalog, hashes, methods) as describer:
        for placement, data in loaded:
            with _costing_only(placement.path, skipped):
                if (hash := placement.hash) not in done:
                    done[hash] = _describe(
                        catalog, describer, placement, data, is_known=hash in known
                    )
                readings.append(replace(done[hash], placement=placement))
    return readings, skipped


@contextmanager
def _costing_only(path: str, skipped: list[Verdict]) -> Iterator[None]:
    try:
        yield
    except (InvalidInputError, TooLargeError) as error:
        skipped.append(Verdict(path, Outcome.SKIPPED, str(error)))
    except MemoryError:
        skipped.append(Verdict(path, Outcome.SKIPPED, "There is not enough memory to decode it."))


def _load(
    catalog: Catalog, source: Source, path: str, stored_hash: str | None
) -> tuple[Placement, bytes]:
    root, stored = Path(to_file_name(source.location)), stored_hash is not None
    place = catalog.originals.path(stored_hash) if stored_hash else root / to_file_name(path)
    try:
        with place.open("rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            check_header(file.read(HEADER_BYTES))
            if status.st_size > catalog.settings.max_file_bytes:
                raise too_large("The file", catalog.settings.max_file_bytes)
            file.seek(0)
            data = file.readall()
    except OSError as error:
        if not stored and not folders.is_reachable(root):
            raise offline(source.title) from error
        raise UnreadablePictureError(f"The file can't be read: {error.strerror}.") from error
    hash, modified = stored_hash or content_hash(data), 0 if stored else folders.modified(status)
    return Placement(path, label_for(source, path, hash), hash, len(data), modified, stored), data


def _describe(
    catalog: Catalog, describer: Describer, placement: Placement, data: bytes, *, is_known: bool
) -> Reading:
    hash, picture, content = placement.hash, cache(lambda: decode(data)), None
    if not is_known:
        width, height = picture().full_size
        content = {"hash": hash, "width": width, "height": height}
        content |= {"media_type": picture().media_type, "signature": signature(picture())}
    has_thumbnail = is_known and catalog.thumbnails.path(hash).exists()
    small = None if has_thumbnail else thumbnail(picture())
    return Reading(placement, describer.vectors(hash, picture), content, small)
