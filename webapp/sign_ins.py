"""This module records who is signed in, so that a cookie is worthless after Sign out."""

import hmac
import secrets
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from webapp.credentials import Credentials

LIFETIME = timedelta(days=30)


class SignIns:
    """SignIns keeps an empty file for each sign-in, which is as old as the sign-in."""

    def __init__(self, folder: Path, credentials: Credentials) -> None:
        self._folder = folder
        self._credentials = credentials
        self._clear_expired()

    def begin(self) -> str:
        """Record a new sign-in, and return the token for its cookie."""
        self._clear_expired()
        token = secrets.token_urlsafe(24)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._file(token).touch(mode=0o600)
        return token

    def is_current(self, token: str) -> bool:
        return _is_fresh(self._file(token))

    def end(self, token: str) -> None:
        self._file(token).unlink(missing_ok=True)

    def _file(self, token: str) -> Path:
        """Return a token's file. Its name hides the token, and changes with the password."""
        key = self._credentials.fingerprint.encode()
        return self._folder / hmac.new(key, token.encode(), "sha256").hexdigest()

    def _clear_expired(self) -> None:
        for file in self._folder.glob("*"):
            if not _is_fresh(file):
                file.unlink(missing_ok=True)


def _is_fresh(file: Path) -> bool:
    with suppress(FileNotFoundError):
        return time.time() < file.stat().st_mtime + LIFETIME.total_seconds()
    return False
