"""This producer reads the dates, cameras and keywords that are embedded in files."""

from collections import Counter
from collections.abc import Iterable, Mapping

from sqlalchemy import Connection

from lookalike.derived.content import Content
from lookalike.derived.producer import FactProducer
from lookalike.jobs.attempt import Attempt
from lookalike.library import annotations
from lookalike.library.tables import contents
from lookalike.media.metadata import Metadata, read_metadata


class MetadataProducer(FactProducer[Metadata]):
    name = "file metadata"  # No method's name has a space.
    title = "Read dates, cameras and keywords"
    batch_size = 200
    is_outdated = contents.c.details.is_(None)

    def produce(self, content: Content) -> Metadata:
        return read_metadata(content.mapped)

    def save(self, attempt: Attempt, db: Connection, made: Mapping[str, Metadata]) -> Counter[str]:
        annotations.save_embedded(db, made)
        return Counter(read=len(made))

    def give_up(self, db: Connection, hashes: Iterable[str]) -> None:
        """Record that there is no metadata that can be read."""
        annotations.save_embedded(db, {hash: {} for hash in hashes})


METADATA = MetadataProducer()
