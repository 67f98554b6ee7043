"""This module serves the site until it is told to stop."""

import asyncio
import atexit
import os
import signal
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial

from flask import Flask, g, request

from lookalike.engine import Engine
from lookalike.errors import ConflictError
from lookalike.media.isolation import IsolatedDecoder
from webapp.access import FORM_BYTES
from webapp.api import searches
from webapp.app import create_app
from webapp.credentials import LINK_MINUTES
from webapp.gateway import Gateway
from webapp.limiting import BodyQuota, RequestLimiter
from webapp.proxies import Proxies
from worker import running_jobs
from worker.threads import limit_library_threads
from worker.watching import Watcher

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop  # It takes a tenth off a small request.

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
    """Serve until SIGTERM or Ctrl-C. `landing` is the page that the sign-in link leads to."""
    limit_library_threads()
    settings = engine.settings
    app = create_app(engine, host)
    for_uploads = int(settings.decode_memory * _UPLOAD_SHARE)
    limiter = RequestLimiter(for_uploads)
    _reserve_memory_for_searches(app, limiter)
    quota = BodyQuota(_VISITOR_QUERIES * max(settings.max_query_bytes, FORM_BYTES))
    gateway = Gateway(app, Proxies(settings.trusted_proxy), quota, limiter)
    for_decoding = settings.decode_memory - for_uploads
    with (
        asyncio.Runner(loop_factory=new_event_loop) as loop,
        closing(loop.run(_listen(gateway, host, port))) as listener,
        IsolatedDecoder(for_decoding, settings.decode_seconds, limiter.waiting) as decoder,
    ):
        engine.decode_with(decoder.decode, decoder.excerpt, decoder.read_shot)
        engine.runner.rebuild_outdated()
        warming = _warm_up_meanwhile(app, engine) if settings.warm_up else None
        credentials = app.extensions["lookalike"].credentials
        site = _address(listener)

        def link() -> str:
            return f"{site}/sign-in?token={credentials.issue_token()}" + (
                landing and f"&next={landing}"
            )

        say(f"Lookalike is at {site}, with its data in {settings.data_dir}")
        say(f"Sign in with this link (once, within {LINK_MINUTES} minutes): {link()}")
        if browser:
            threading.Thread(target=webbrowser.open, args=[link()], daemon=True).start()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
        with running_jobs(engine), Watcher(engine, after=warming), suppress(KeyboardInterrupt):
            loop.run(asyncio.Event().wait())


async def _listen(gateway: Gateway, host: str, port: int) -> asyncio.Server:
    try:
        return await gateway.listen(None if host == "*" else host.strip("[]"), port)
    except (OSError, ValueError) as error:
        raise ConflictError(
            f"Can't listen on {host}:{port} ({error}). Try --port or --host."
        ) from error


def _reserve_memory_for_searches(app: Flask, limiter: RequestLimiter) -> None:
    @app.before_request
    def reserve() -> None:
        size = request.content_length or 0
        if request.blueprint == searches.blueprint.name and size > FORM_BYTES:  # Imports stream.
            g.memory = ExitStack()
            g.memory.enter_context(limiter.reserving(size))

    @app.teardown_request
    def release(_error: BaseException | None) -> None:
        if "memory" in g:
            g.memory.close()


def _warm_up_meanwhile(app: Flask, engine: Engine) -> threading.Thread:
    """Load the kernels after the first page, and then the models and indexes.

    Searches wait for the kernels, since Numba and SciPy can't be imported by two threads at once.
    """
    is_needed, is_warm = threading.Event(), threading.Event()

    def warm_up() -> None:
        is_needed.wait(_FIRST_PAGE_SECONDS)
        try:
            engine.searches.warm_up()
        finally:
            is_warm.set()
        # If Python ended while this thread is in a library's native code, it would abort.
        atexit.register(leave := partial(os._exit, 0))
        try:
            engine.searches.load_indexes()
        finally:
            atexit.unregister(leave)

    @app.before_request
    def wait_until_warm() -> None:
        if request.blueprint not in _NEED_NO_WARMING:
            is_needed.set()
            is_warm.wait()

    (thread := threading.Thread(target=warm_up, daemon=True)).start()
    return thread


def _address(listener: asyncio.Server) -> str:
    host, port = listener.sockets[0].getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)  # noqa: S104
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
