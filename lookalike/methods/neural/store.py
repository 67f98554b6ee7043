"""This module gets a model's files, and builds its graphs once for the whole machine."""

import errno
import hashlib
import io
import logging
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock
from tqdm import tqdm

from lookalike.errors import UnavailableError
from lookalike.methods.base import Progress
from lookalike.methods.neural import manifest

DEFAULT_CACHE = platformdirs.user_cache_path("lookalike")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    repository: str
    revision: str
    checksums: Mapping[str, str]
    """The SHA-256 of each file that is needed."""
    download_bytes: int
    builder: str
    """The function in `towers` that turns those files into graphs."""
    grid: tuple[int, int]
    """A picture's patches: how many across, and how many down."""
    build: int = 1
    """Raise it when the same weights would be built into graphs that give other vectors."""
    variant: str = ""
    """It tells apart the graphs that are built from the same weights."""

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]

    @property
    def version(self) -> str:
        return "-".join(
            filter(None, [self.name, self.variant, self.revision[:12], str(self.build)])
        )


@dataclass(frozen=True)
class ModelStore:
    cache: Path = DEFAULT_CACHE
    offline_folder: Path | None = None

    def has(self, model: Model) -> bool:
        return manifest.exists(self.cache / model.version)

    def has_weights(self, model: Model) -> bool:
        """Tell whether it can be built without a download, as when another variant was built."""
        from huggingface_hub import try_to_load_from_cache  # noqa: PLC0415  (slow to import)

        return self.offline_folder is not None or all(
            isinstance(try_to_load_from_cache(model.repository, name, revision=model.revision), str)
            for name in model.checksums
        )

    def is_damaged(self, model: Model) -> bool:
        """Read the built model whole to check it. Without a manifest it counts as not built."""
        folder = self.cache / model.version
        return self.has(model) and not manifest.matches(folder, manifest.checksum)

    def built(self, model: Model, progress: Progress) -> Path:
        """Return the verified folder of the model's graphs. A missing or bad one is built first."""
        folder = self.cache / model.version
        if manifest.matches(folder, manifest.remembered_checksum):
            return folder
        self.cache.mkdir(parents=True, exist_ok=True)
        progress(f"Getting {model.name}", 0, 0)
        with FileLock(self.cache / f"{model.version}.lock"):
            if not manifest.matches(folder, manifest.checksum):
                if folder.exists():
                    log.warning("%s can't be verified, so it is built again.", folder)
                files = {name: self._fetch(model, name, progress) for name in model.checksums}
                progress(f"Preparing {model.name} for this machine", 0, 0)
                _build(model, files, folder)
        return folder

    def repair(self, model: Model, progress: Progress) -> None:
        """Rebuild the model if it is damaged, even in a way that left its files' times alone."""
        if self.is_damaged(model):
            manifest.forget_checksums()
            self.built(model, progress)

    def _fetch(self, model: Model, name: str, progress: Progress) -> Path:
        if self.offline_folder is None:
            path = _download(model, name, progress)
            if _sha256(path) == model.checksums[name]:
                return path
            path = _download(model, name, progress, afresh=True)
        elif not (path := self.offline_folder / model.name / name).is_file():
            raise UnavailableError(f"The model folder lacks {model.name}/{name}.")
        if _sha256(path) == model.checksums[name]:
            return path
        raise UnavailableError(
            f"{path} is damaged, or not from revision {model.revision} of {model.repository}. "
            "Delete or replace it, then retry."
        )


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _download(model: Model, name: str, progress: Progress, afresh: bool = False) -> Path:
    from huggingface_hub import hf_hub_download  # noqa: PLC0415  (slow to import, needed once)

    class Reporter(tqdm):  # type: ignore[type-arg]
        def __init__(self, **options: Any) -> None:
            start = {key: options[key] for key in ("total", "initial") if key in options}
            super().__init__(file=io.StringIO(), mininterval=0.5, **start)

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            done, total = int(self.n) // 10**6, int(self.total or 0) // 10**6
            progress(f"Downloading {model.name}: {done} of {total} MB", done, total)

    try:
        return Path(
            hf_hub_download(
                model.repository,
                name,
                revision=model.revision,
                force_download=afresh,
                tqdm_class=Reporter,
            )
        )
    except Exception as error:  # The hub's client raises the errors of several HTTP stacks.
        if getattr(error, "errno", None) == errno.ENOSPC:  # That passes, and the job waits for it.
            raise
        raise UnavailableError(
            f"{model.repository} could not be downloaded: {error} Check the connection and retry, "
            "or set LOOKALIKE_MODEL_DIR to a folder of model files."
        ) from error


def _build(model: Model, files: Mapping[str, Path], folder: Path) -> None:
    from lookalike.methods.neural import towers  # noqa: PLC0415  (slow to import, needed once)

    draft = folder.with_name(f"{folder.name}.draft")
    _remove(draft)
    draft.mkdir()
    getattr(towers, model.builder)(files, model.grid, draft)
    manifest.write(draft)
    _remove(folder)
    draft.rename(folder)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
