"""Serving the site with waitress."""

import signal
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from flask import Flask, g, request
from waitress.server import BaseWSGIServer, create_server

from lookalike.engine import Engine
from lookalike.errors import ConflictError
from lookalike.media.isolation import IsolatedDecoder
from lookalike.settings import Settings
from webapp.access import FORM_BYTES
from webapp.api import searches
from webapp.app import create_app
from webapp.credentials import LINK_MINUTES
from webapp.doorway import CONNECTIONS, Doorway, VisitorBodies
from webapp.proxies import Proxies
from webapp.waiting import UploadMemory, WaitingRoom
from worker import running_jobs
from worker.threads import limit_library_threads
from worker.watching import Watcher

_THREADS = 8
_FIRST_PAGE_SECONDS = 1
_NEED_NO_WARMING = {None, "sign_in", "browsing", "admin", "media"}
_UPLOAD_SHARE = 0.2
"""Of the memory for decoding, the part for files in the server's own process."""
_VISITOR_QUERIES = 4
"""All visitors together may have stored as much as so many of the largest queries."""


def serve(
    engine: Engine,
    host: str,
    port: int,
    say: Callable[[str], None],
    *,
    browser: bool,
    landing: str = "",
) -> None:
    """`landing` is the page that the sign-in link leads to."""
    limit_library_threads()
    settings = engine.settings
    app = create_app(engine, host)
    server = _listen(app, settings, host, port)
    with _bounded_decoder(app, server, settings) as decoder:
        engine.decode_with(decoder.decode)
        engine.runner.rebuild_outdated()
        if settings.warm_up:
            _warm_up_meanwhile(app, engine)
        credentials = app.extensions["lookalike"].credentials
        site = _address(server)

        def link() -> str:
            return f"{site}/sign-in?token={credentials.issue_token()}" + (
                landing and f"&next={landing}"
            )

        say(f"Lookalike is at {site}, with its data in {settings.data_dir}")
        say(f"Sign in with this link (once, within {LINK_MINUTES} minutes): {link()}")
        if browser:
            threading.Thread(target=webbrowser.open, args=[link()], daemon=True).start()
        for request_to_stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(request_to_stop, signal.default_int_handler)
        with running_jobs(engine), Watcher(engine):
            server.run()


def _listen(app: Flask, settings: Settings, host: str, port: int) -> Any:
    visitors = VisitorBodies(_VISITOR_QUERIES * max(settings.max_query_bytes, FORM_BYTES))
    doorway = Doorway(app, Proxies(settings.trusted_proxy), visitors)
    listeners: dict[int, Any] = {}
    try:
        server = create_server(
            app,
            listeners,
            host=host,
            port=port,
            threads=_THREADS,
            max_request_body_size=sys.maxsize,  # The doorway applies each route's own limit.
            recv_bytes=2**16,
            asyncore_use_poll=True,
            connection_limit=CONNECTIONS,
        )
    except (OSError, ValueError) as error:
        raise ConflictError(
            f"Can't listen on {host}:{port} ({error}). Try --port or --host."
        ) from error
    for listener in listeners.values():
        if isinstance(listener, BaseWSGIServer):
            listener.channel_class = doorway.open_channel  # type: ignore[assignment]
    return server


def _bounded_decoder(app: Flask, server: Any, settings: Settings) -> IsolatedDecoder:
    """Share out the memory between the helpers and the uploads that searches hold."""
    for_files = int(settings.decode_memory * _UPLOAD_SHARE)
    threads = server.task_dispatcher
    room = WaitingRoom(for_files, lambda extra: threads.set_thread_count(_THREADS + extra))
    uploads = UploadMemory(for_files, room)

    @app.before_request
    def make_room() -> None:
        size = request.content_length or 0
        if request.blueprint == searches.blueprint.name and size > FORM_BYTES:  # Imports stream.
            g.memory = ExitStack()
            g.memory.enter_context(uploads.holding(size))

    @app.teardown_request
    def give_back(_error: BaseException | None) -> None:
        if "memory" in g:
            g.memory.close()

    return IsolatedDecoder(settings.decode_memory - for_files, settings.decode_seconds, room.seat)


def _warm_up_meanwhile(app: Flask, engine: Engine) -> None:
    """Other requests wait, since two threads can't safely import one large library at once."""
    is_needed = threading.Event()

    def warm_up() -> None:
        is_needed.wait(_FIRST_PAGE_SECONDS)
        engine.searches.warm_up()

    warming = threading.Thread(target=warm_up, daemon=True)
    warming.start()

    @app.before_request
    def wait_until_warm() -> None:
        if request.blueprint not in _NEED_NO_WARMING:
            is_needed.set()
            warming.join()


def _address(server: Any) -> str:
    every = getattr(server, "effective_listen", None)
    host, port = every[0] if every else (server.effective_host, server.effective_port)
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)  # noqa: S104
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
