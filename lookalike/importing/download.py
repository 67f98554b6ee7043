"""This module downloads an archive from the address in the settings."""

import http.client
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from lookalike.errors import UnavailableError
from lookalike.methods import Progress
from lookalike.storage.files import Staged, chunks_of, stage, too_large

_TIMEOUT_SECONDS = 30


def download(url: str, incoming: Path, limit: int, progress: Progress) -> Staged:
    return stage(incoming, _chunks(url, limit, progress), limit)


def _chunks(url: str, limit: int, progress: Progress) -> Iterator[bytes]:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:  # noqa: S310
            total, done = response.length or 0, 0
            if total > limit:
                raise too_large("The download", limit)
            for chunk in chunks_of(response):
                done += len(chunk)
                progress(f"Downloading: {done // 10**6} MB so far", done, total)
                yield chunk
            if done < total:
                raise ConnectionError("the connection broke off")
    except (OSError, http.client.HTTPException) as error:
        raise UnavailableError(
            f"{url} could not be downloaded: {error}. Retry, or fetch it yourself and import that."
        ) from error
