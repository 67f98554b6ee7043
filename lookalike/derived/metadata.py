"""This producer reads the dates, cameras and keywords that are embedded in files."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from sqlalchemy import Connection, update

from lookalike.derived.content import Content
from lookalike.derived.producer import FactProducer
from lookalike.jobs.attempt import Attempt
from lookalike.library import annotations
from lookalike.library.tables import contents
from lookalike.media.metadata import VERSION, Stated, read_metadata


class MetadataProducer(FactProducer[Stated]):
    name = "file metadata"  # No method's name has a space.
    title = "Read dates, cameras and keywords"
    batch_size = 200
    is_outdated = contents.c.metadata_version < VERSION

    def produce(self, content: Content) -> Stated:
        if isinstance(file := content.mapped, Path):
            return content.facts.stated if content.facts else Stated()
        return read_metadata(file)

    def save(self, attempt: Attempt, db: Connection, made: Mapping[str, Stated]) -> Counter[str]:
        annotations.save_embedded(db, made)
        return Counter(read=len(made))

    def give_up(self, attempt: Attempt, db: Connection, hashes: Iterable[str]) -> None:
        """Leave the contents with the metadata that they have."""
        statement = update(contents).where(contents.c.hash.in_(list(hashes)))
        db.execute(statement.values(metadata_version=VERSION))


METADATA = MetadataProducer()
