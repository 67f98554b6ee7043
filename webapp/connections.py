"""This module limits the open connections, so that silent clients can't use up file handles."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

_MAX_CONNECTIONS = 500


class ConnectionLimit:
    """A ConnectionLimit closes the longest silent connections to make room for new ones."""

    def __init__(self) -> None:
        self._active_at: dict[web.RequestHandler, float] = {}

    def accept(self, server: web.Server) -> web.RequestHandler:
        """Return the protocol for a new connection."""
        now = time.monotonic()
        self._active_at = {
            each: self._active_at.get(each, now) for each in server.connections if each.transport
        }
        for each in sorted(self._active_at, key=self._active_at.__getitem__)[:-_MAX_CONNECTIONS]:
            if each.transport:
                each.transport.abort()
        return server()

    def touch(self, request: web.BaseRequest) -> None:
        self._active_at[request.protocol] = time.monotonic()

    @contextmanager
    def serving(self, request: web.BaseRequest) -> Iterator[None]:
        """Count the client as active while it waits for the app."""
        self._active_at[request.protocol] = math.inf
        try:
            yield
        finally:
            self.touch(request)
