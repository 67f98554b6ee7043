"""This module keeps the admin password, the key that signs cookies, and sign-in links."""

import hmac
import os
import secrets
import time
from pathlib import Path

from filelock import FileLock

from lookalike.errors import ConflictError
from lookalike.settings import Settings

LINK_MINUTES = 10


class Credentials:
    def __init__(self, settings: Settings) -> None:
        self._configured = settings.admin_password
        self._password_file = settings.data_dir / "password"
        self.signing_key = _secret_in(settings.data_dir / "signing-key", 32)
        self._tokens: dict[str, float] = {}

    @property
    def password(self) -> str:
        """Return the password. It is read each time, so a reset reaches a running server."""
        if self._configured:
            return self._configured.get_secret_value()
        return _secret_in(self._password_file, 12)

    @property
    def fingerprint(self) -> str:
        """Return a digest that sign-ins depend on, so that a new password signs everybody out."""
        return hmac.new(self.signing_key.encode(), self.password.encode(), "sha256").hexdigest()

    def is_password(self, attempt: str) -> bool:
        return hmac.compare_digest(attempt.encode(), self.password.encode())

    def reset_password(self) -> None:
        if self._configured:
            raise ConflictError(
                "The password comes from LOOKALIKE_ADMIN_PASSWORD. Change it there."
            )
        self._password_file.unlink(missing_ok=True)

    def issue_token(self) -> str:
        token = secrets.token_urlsafe(24)
        self._tokens[token] = time.monotonic() + 60 * LINK_MINUTES
        return token

    def redeem_token(self, token: str) -> bool:
        """Accept a token once only, since a link lingers in logs, histories and process lists."""
        return self._tokens.pop(token, 0) > time.monotonic()


def _secret_in(path: Path, size: int) -> str:
    """Return the file's text. If it has none, write a new secret that only this user can read."""
    if path.exists() and (secret := path.read_text("utf-8").strip()):
        return secret
    with (
        FileLock(f"{path}.lock"),
        open(
            path, "a+", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file,
    ):
        file.seek(0)
        if not (secret := file.read().strip()):
            file.write(secret := secrets.token_hex(size))
    return secret
