"""The slow half of an import: each file is read once and decoded at most once. Nothing is saved."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import bindparam, select

from lookalike.catalog import Catalog, features
from lookalike.catalog.collections import Source
from lookalike.catalog.files import content_hash, too_large
from lookalike.catalog.membership import Placement
from lookalike.catalog.names import to_file_name
from lookalike.catalog.schema import contents
from lookalike.errors import InvalidInputError, TooLargeError, TryLaterError
from lookalike.importing import folders
from lookalike.importing.changes import label_for
from lookalike.importing.found import Outcome, Verdict
from lookalike.methods import Method
from lookalike.pictures import decode, thumbnail
from lookalike.pictures.decoding import HEADER_BYTES, check_header
from lookalike.pictures.signature import signature

_IS_KNOWN = select(contents.c.hash).where(contents.c.hash == bindparam("hash"))


@dataclass(frozen=True)
class Reading:
    placement: Placement
    vectors: dict[str, bytes]
    content: dict[str, Any] | None
    """The row for `contents`; None if the catalogue has it already."""
    thumbnail: bytes | None


def offline(source_title: str) -> TryLaterError:
    return TryLaterError(f"{source_title} is offline. The job carries on when it is back.")


class Reader:
    """Reads one batch of a source's files."""

    def __init__(self, catalog: Catalog, source: Source, methods: Sequence[Method]) -> None:
        self._catalog, self._source, self._methods = catalog, source, methods
        self._done: set[str] = set()

    def read(self, path: str, stored_hash: str | None) -> Reading | Verdict:
        root = Path(to_file_name(self._source.location))
        file = (
            self._catalog.originals.path(stored_hash) if stored_hash else root / to_file_name(path)
        )
        try:
            data, modified = self._load(file)
            hash = stored_hash or content_hash(data)
            label = label_for(self._source, path, hash)
            stored = stored_hash is not None
            placement = Placement(path, label, hash, len(data), 0 if stored else modified, stored)
            return self._describe(placement, data)
        except (InvalidInputError, TooLargeError) as error:
            reason = str(error)
        except MemoryError:
            reason = "There is not enough memory to decode it."
        except OSError as error:
            if not stored_hash and not folders.is_reachable(root):
                raise offline(self._source.title) from error
            reason = f"The file can't be read: {error.strerror}."
        return Verdict(path, Outcome.SKIPPED, reason)

    def _load(self, path: Path) -> tuple[bytes, int]:
        with path.open("rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            check_header(file.read(HEADER_BYTES))
            if status.st_size > (limit := self._catalog.settings.max_file_bytes):
                raise too_large("The file", limit)
            file.seek(0)
            return file.readall(), status.st_mtime_ns % 2**63

    def _describe(self, placement: Placement, data: bytes) -> Reading:
        catalog, hash = self._catalog, placement.hash
        if hash in self._done:
            return Reading(placement, {}, None, None)
        picture = cache(lambda: decode(data))
        with catalog.reading() as db:
            is_known = db.scalar(_IS_KNOWN, {"hash": hash}) is not None
            known_keys = features.stored(db, hash).keys() if is_known else ()
        lacking = [method for method in self._methods if method.key not in known_keys]
        vectors = features.compute(catalog, hash, lacking, picture)
        content = None
        if not is_known:
            width, height = picture().full_size
            content = {"hash": hash, "width": width, "height": height}
            content |= {"media_type": picture().media_type, "signature": signature(picture())}
        has_thumbnail = is_known and catalog.thumbnails.path(hash).exists()
        small = None if has_thumbnail else thumbnail(picture())
        self._done.add(hash)
        return Reading(placement, vectors, content, small)
