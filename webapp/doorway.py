"""Waitress stores a whole body before it calls the app. Here the app is asked first.

A refused request still goes to the app, without its body, for the usual error to be sent.
"""

import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from flask import Flask
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.receiver import ChunkedReceiver
from waitress.task import WSGITask
from werkzeug.exceptions import BadRequest, ServiceUnavailable

from webapp import access
from webapp.proxies import Proxies

CONNECTIONS = 500
_CROWDED = CONNECTIONS - 20
_LINGER_SECONDS = 30
_CHUNK_FRAMING_BYTES = 2**16


class VisitorBodies:
    """What clients other than the owner have stored. Merely announcing a body reserves nothing."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._sizes: dict[object, int] = {}
        self._lock = threading.Lock()

    def store(self, request: object, size: int, announced: int) -> None:
        """A body must leave as much room as it takes, so large ones can't shut out small ones."""
        whole = max(size, announced)
        with self._lock:
            self._sizes.pop(request, None)
            others = sum(self._sizes.values())
            if whole > access.SHORT_FORM_BYTES and others + 2 * whole > self._capacity:
                raise ServiceUnavailable(
                    "Too many uploads are under way. Try again in a moment.", retry_after=10
                )
            self._sizes[request] = size

    def release(self, request: object) -> None:
        with self._lock:
            self._sizes.pop(request, None)


@dataclass(frozen=True)
class Doorway:
    app: Flask
    proxies: Proxies
    visitors: VisitorBodies

    def open_channel(self, *arguments: Any, **options: Any) -> HTTPChannel:
        """Stands in for a waitress server's `channel_class`."""
        return _Channel(self, *arguments, **options)


class _Request(HTTPRequestParser):
    headers: dict[str, str]
    refusal: Exception | None = None
    _allowance: access.Allowance | None = None

    def __init__(self, channel: "_Channel") -> None:
        super().__init__(channel.adj)
        self._channel = channel
        self._doorway = channel.doorway

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if self.body_rcv is not None and not self.error:
            try:
                self._check_body(self.body_rcv)
            except Exception as error:  # The app reports it, be it expected or not.
                self._refuse(error)
        if self.completed:
            self.expect_continue = False  # Or waitress would ask for the body, and wait for it.
        if self.refusal or self.error:
            self._channel.is_discarding = True
            return len(data)
        return consumed

    def close(self) -> None:
        super().close()
        self._doorway.visitors.release(self)

    def _check_body(self, body: Any) -> None:
        if self._allowance is None:
            with self._doorway.app.request_context(_Task(self._channel, self).headers_alone()):
                self._allowance = access.admit_headers()
        access.check_length(len(body), self._allowance.limit)
        if isinstance(body, ChunkedReceiver) and (
            len(body.control_line) + len(body.trailer) > _CHUNK_FRAMING_BYTES
        ):
            raise BadRequest("A chunk's header or the trailer is too long.")
        if not self._allowance.is_owner:
            self._doorway.visitors.store(self, len(body), self.content_length)

    def _refuse(self, error: Exception) -> None:
        self.close()
        self.refusal, self.body_rcv, self.completed = error, None, True
        self.headers["CONNECTION"] = "close"
        self.headers.pop("CONTENT_LENGTH", None)


class _Task(WSGITask):
    channel: "_Channel"
    request: Any

    def __init__(self, channel: "_Channel", request: Any) -> None:  # The stubs mistype `request`.
        super().__init__(channel, request)

    def get_environment(self) -> Any:
        environ: Any = super().get_environment()
        environ[access.REFUSAL] = self.request.refusal
        try:
            self.channel.doorway.proxies.apply(environ)
        except BadRequest as error:
            environ[access.REFUSAL] = error
        return environ

    def headers_alone(self) -> Any:
        # Asked for its stream, waitress's buffer would turn from writing to reading.
        body, self.request.body_rcv = self.request.body_rcv, None
        try:
            return self.get_environment()
        finally:
            self.request.body_rcv = body


class _Channel(HTTPChannel):
    task_class = _Task
    socket: socket.socket
    is_discarding = False
    _linger_until: float | None = None

    def __init__(self, doorway: Doorway, *arguments: Any, **options: Any) -> None:
        self.doorway = doorway
        super().__init__(*arguments, **options)
        self._make_room(list(arguments[0].active_channels.values()))

    def parser_class(self, _adjustments: object) -> _Request:  # type: ignore[override]
        return _Request(self)

    def received(self, data: bytes) -> bool:
        if not self.is_discarding:
            return super().received(data)
        if self._linger_until is not None and time.monotonic() > self._linger_until:
            self.handle_close()
        return False

    def handle_close(self) -> None:
        if self.is_discarding and self.will_close and self._linger_until is None:
            # Most clients send all before they read. Closing on them would lose the answer.
            self._linger_until = time.monotonic() + _LINGER_SECONDS
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
                self.will_close = False
                return
        if self.request is not None:
            self.request.close()
        super().handle_close()

    @staticmethod
    def _make_room(channels: list["_Channel"]) -> None:
        """At its limit waitress accepts nobody, so the longest silent connection gives way."""
        if len(channels) > _CROWDED:
            idle = (each for each in channels if not each.requests and not each.will_close)
            quietest = min(idle, key=lambda each: each.last_activity)
            quietest.is_discarding, quietest.will_close = False, True
