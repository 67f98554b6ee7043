"""This module runs the Flask app behind aiohttp's HTTP server.

The access rule sees a request's headers before its body is stored. The event loop receives bodies
and sends responses, so a slow client holds no thread, as it would under the usual WSGI adapters.
"""

import asyncio
import io
import logging
import sys
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any
from urllib.parse import unquote_to_bytes

from aiohttp import HttpVersion11, web
from aiohttp.http import HttpProcessingError
from flask import Flask
from werkzeug.exceptions import BadRequest, RequestTimeout

from webapp import access
from webapp.connections import ConnectionLimit
from webapp.limiting import BodyQuota, RequestLimiter
from webapp.proxies import Proxies

Environ = dict[str, Any]
_SILENT_SECONDS = 120
_BUFFER_BYTES = 2**19
_BROKEN_REQUEST = (HttpProcessingError, web.RequestPayloadError, ConnectionError)

log = logging.getLogger(__name__)
log.addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], _BROKEN_REQUEST))
)


@dataclass(frozen=True)
class Gateway:
    app: Flask
    proxies: Proxies
    quota: BodyQuota
    limiter: RequestLimiter
    connections: ConnectionLimit = field(default_factory=ConnectionLimit)

    async def listen(self, host: str | None, port: int) -> asyncio.Server:
        server = web.Server(
            self._answer,
            logger=log,
            access_log=None,
            auto_decompress=False,
            keepalive_timeout=_SILENT_SECONDS,
            lingering_time=30,  # Most clients send all of a refused body before they read.
            max_line_size=2**16,
            max_field_size=2**14,
            max_headers=64,
        )
        accept = partial(self.connections.accept, server)
        return await asyncio.get_running_loop().create_server(accept, host, port, backlog=256)

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        environ, response = _environ_of(request), web.Response()
        read = partial(next, parts := _call_app(self.app, environ, response))
        with ExitStack() as storage:
            try:
                self.proxies.apply(environ)
                if request.body_exists:
                    await self._store_body(request, environ, storage)
            except Exception as error:  # The app reports it, be it expected or not.
                storage.close()
                environ[access.REFUSAL] = error
                response.force_close()
            with self.connections.serving(request):
                data, has_more = await self.limiter.run(read)
        if not has_more:
            response.body = data  # One packet with the headers, which is quicker.
            return response
        stream = web.StreamResponse(status=response.status, headers=response.headers)
        try:
            await stream.prepare(request)
            while has_more:
                await stream.write(data)
                with self.connections.serving(request):
                    data, has_more = await self.limiter.run(read)
            await stream.write_eof(data)
        except ConnectionError:  # A player hangs up at every seek, and its file must be closed.
            await self.limiter.run(parts.close)
            raise
        return stream

    async def _store_body(
        self, request: web.BaseRequest, environ: Environ, storage: ExitStack
    ) -> None:
        """Store the body of a request that the access rule admits, until `storage` is closed."""
        with self.app.request_context(dict(environ)):
            allowance = access.admit_headers()
        body = storage.enter_context(SpooledTemporaryFile(_BUFFER_BYTES))  # noqa: SIM115
        storage.callback(self.quota.release, body)

        def store(part: bytes) -> None:
            size = body.tell() + len(part)
            access.check_length(size, allowance.limit)
            if not allowance.is_owner:
                self.quota.charge(body, size, request.content_length or 0)
            body.write(part)
            self.connections.touch(request)

        store(b"")
        is_expecting = request.headers.get("Expect", "").lower() == "100-continue"
        if is_expecting and request.version == HttpVersion11 and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        while part := await _next_part(request):
            store(part)
        environ.pop("HTTP_TRANSFER_ENCODING", None)
        environ.update({"wsgi.input": body, "CONTENT_LENGTH": str(body.tell())})
        body.seek(0)


def _environ_of(request: web.BaseRequest) -> Environ:
    """Return the WSGI environment of a request, with an empty body."""
    path, query = (
        text.encode(errors="surrogateescape")
        for text in (request.rel_url.raw_path, request.rel_url.raw_query_string)
    )
    host, port, *_ = request.get_extra_info("sockname") or ("", 0)
    environ = {
        "REQUEST_METHOD": request.method,
        "PATH_INFO": unquote_to_bytes(path).decode("latin-1"),
        "QUERY_STRING": query.decode("latin-1"),
        "SERVER_NAME": host,
        "SERVER_PORT": str(port),
        "REMOTE_ADDR": request.remote or "",
        "wsgi.url_scheme": "http",
        "wsgi.input": io.BytesIO(),
        "wsgi.errors": sys.stderr,
    }
    for name, value in request.raw_headers:
        if b"_" not in name:  # X_Forwarded_For would pass for the proxy's X-Forwarded-For.
            key, text = name.decode().upper().replace("-", "_"), value.decode("latin-1")
            key = key if key in {"CONTENT_LENGTH", "CONTENT_TYPE"} else f"HTTP_{key}"
            environ[key] = f"{environ[key]}, {text}" if key in environ else text
    return environ


def _call_app(
    app: Flask, environ: Environ, response: web.StreamResponse
) -> Generator[tuple[bytes, bool], None, None]:
    """Set the response's status and headers, and yield each part with whether more follow."""

    def start_response(status: str, headers: list[tuple[str, str]], *_: object) -> Any:
        response.set_status(int(status[:3]))
        response.headers.extend([*headers, ("Server", "Lookalike")])

    chunks: Any = app(environ, start_response)
    buffer = bytearray()
    with closing(chunks):
        for chunk in chunks:
            buffer += chunk
            if len(buffer) >= _BUFFER_BYTES:
                yield bytes(buffer), True
                buffer.clear()
    yield bytes(buffer), False


async def _next_part(request: web.BaseRequest) -> bytes:
    try:
        async with asyncio.timeout(_SILENT_SECONDS):
            return await request.content.readany()
    except TimeoutError:
        raise RequestTimeout("The upload stalled. Try again.") from None
    except _BROKEN_REQUEST:
        raise BadRequest("The request's body is malformed or cut short.") from None
