"""Files that arrive as a stream with a name: from a browser, or out of an archive."""

import itertools
import unicodedata
from pathlib import Path
from typing import IO

from lookalike.catalog.files import chunks_of, stage
from lookalike.catalog.names import to_text
from lookalike.errors import TooLargeError, UnreadablePictureError
from lookalike.importing.source_files import SourceFile, is_passed_over
from lookalike.pictures.decoding import HEADER_BYTES, check_header
from lookalike.settings import Settings


def clean_path(name: str) -> str | None:
    """A relative path to show and to label by; None for a file to pass over."""
    text = unicodedata.normalize("NFC", to_text(name)).replace("\0", "").replace("\\", "/")
    parts = [part for part in text.split("/") if part not in {"", ".", ".."}]
    return None if any(map(is_passed_over, parts)) else "/".join(parts) or None


def receive(path: str, stream: IO[bytes], incoming: Path, settings: Settings) -> SourceFile:
    try:
        check_header(header := stream.read(HEADER_BYTES))
        chunks = itertools.chain([header], chunks_of(stream))
        staged = stage(incoming, chunks, settings.max_file_bytes)
    except (UnreadablePictureError, TooLargeError) as error:
        return SourceFile(path, problem=str(error))
    return SourceFile(path, staged.size, staged=staged)
