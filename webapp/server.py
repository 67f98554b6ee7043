"""Serving the site with waitress."""

import signal
import threading
import webbrowser
from collections.abc import Callable
from typing import Any

from flask import Flask
from waitress.server import create_server

from lookalike.engine import Engine
from lookalike.errors import ConflictError
from lookalike.jobs import indexing
from lookalike.search.warming import warm_up
from webapp.app import create_app
from webapp.credentials import LINK_MINUTES
from worker import running_jobs
from worker.threads import use_one_thread

_THREADS = 8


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
    use_one_thread()
    app = create_app(engine, host)
    server = _listen(app, engine, host, port)
    indexing.rebuild_outdated(engine.catalog)
    warm_up()
    credentials = app.extensions["lookalike"].credentials
    site = _address(server)

    def link() -> str:
        return f"{site}/sign-in?token={credentials.issue_token()}" + (
            landing and f"&next={landing}"
        )

    say(f"Lookalike is at {site}, with its data in {engine.catalog.settings.data_dir}")
    say(f"Sign in with this link (once, within {LINK_MINUTES} minutes): {link()}")
    if browser:
        threading.Thread(target=webbrowser.open, args=[link()], daemon=True).start()
    for request_to_stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request_to_stop, signal.default_int_handler)
    with running_jobs(engine.catalog):
        server.run()


def _listen(app: Flask, engine: Engine, host: str, port: int) -> Any:
    settings = engine.catalog.settings
    behind_proxy: dict[str, Any] = {
        "trusted_proxy": settings.trusted_proxy,
        "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto x-forwarded-host",
    }
    try:
        return create_server(
            app,
            host=host,
            port=port,
            threads=_THREADS,
            # Far enough above the app's own limit that the app, with its clearer message, answers.
            max_request_body_size=2 * max(settings.max_upload_bytes, settings.max_query_bytes),
            asyncore_use_poll=True,
            connection_limit=500,
            **(behind_proxy if settings.trusted_proxy else {}),
        )
    except (OSError, ValueError) as error:
        raise ConflictError(
            f"Can't listen on {host}:{port} ({error}). Try --port or --host."
        ) from error


def _address(server: Any) -> str:
    every = getattr(server, "effective_listen", None)
    host, port = every[0] if every else (server.effective_host, server.effective_port)
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)  # noqa: S104
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
