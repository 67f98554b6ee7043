"""This module defines what a backup holds: a data directory's files, and a manifest."""

import os
from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ValidationError

from lookalike.errors import InvalidInputError
from lookalike.storage.database import SQLITE_FILE, refuse_newer

MANIFEST = "lookalike-backup.json"
DUMP_FILE = "lookalike.dump"
STORES = ("originals", "thumbnails", "queries", "incoming", "methods")
SECRETS = ("password", "signing-key")
DISPOSABLE = ("indexes", "sessions", "published")


def _within_backup(name: str) -> str:
    first, *rest = name.replace("\\", "/").split("/")
    known = STORES if rest else (*SECRETS, SQLITE_FILE, DUMP_FILE)
    if first not in known or any(part in {"", ".."} or ":" in part for part in rest):
        raise ValueError("not a file of a backup")
    return name


class Manifest(BaseModel):
    format: str
    """The revision of the database's tables."""
    made_at: datetime
    files: dict[Annotated[str, AfterValidator(_within_backup)], str]
    """The SHA-256 of each file, by its path in the backup."""
    damaged: list[str] = []
    """Uploaded pictures whose stored copies were already damaged or missing."""


class _Heading(BaseModel):
    """This is the part of a manifest that every release can read."""

    format: str


def read_manifest(path: Path) -> Manifest:
    data = path.read_bytes()
    try:
        refuse_newer(_Heading.model_validate_json(data).format)
        return Manifest.model_validate_json(data)
    except ValidationError as error:
        raise InvalidInputError(
            f"The backup is unfinished, or its {MANIFEST} is damaged. Nothing was changed."
        ) from error


def kept_files(root: Path) -> set[str]:
    """Return the paths to back up, without the database. It runs under a lock, so only lists."""
    names = {name for name in SECRETS if (root / name).is_file()}
    folders = [name for name in STORES if (root / name).exists()]
    while folders:
        folder = folders.pop()
        with os.scandir(root / folder) as entries:
            for entry in entries:
                if entry.name.startswith("."):  # A draft.
                    continue
                if entry.is_dir():
                    folders.append(f"{folder}/{entry.name}")
                else:
                    names.add(f"{folder}/{entry.name}")
    return names


def refuse_own_folder(folder: Path, data_dir: Path) -> None:
    if folder == data_dir or any(
        folder.is_relative_to((data_dir / name).resolve()) for name in (*STORES, *DISPOSABLE)
    ):
        raise InvalidInputError(f"{folder} is part of the data in use. Name another folder.")
