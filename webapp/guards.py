"""This module checks every request's address, and adds security headers to every response."""

import ipaddress
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress

from flask import Flask, Request, Response, request
from flask.sessions import SecureCookieSessionInterface
from werkzeug.exceptions import BadRequest, SecurityError
from werkzeug.routing import MapAdapter

_LOOPBACK_NAMES = {"localhost", "127.0.0.1", "::1"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "media-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def request_check(trusted_hosts: Iterable[str], listening_on: str) -> Callable[[], None]:
    """Return a check that refuses unknown host names, which stops DNS rebinding."""
    names = _LOOPBACK_NAMES | {_without_port(host) for host in trusted_hosts}
    is_exposed = listening_on not in _LOOPBACK_NAMES
    if is_exposed:
        names |= {listening_on.lower(), socket.gethostname().lower()}

    def check() -> None:
        name = _without_port(request.host)
        if name not in names and not (is_exposed and _is_address(name)):
            raise SecurityError("This host name isn't trusted. Add it to LOOKALIKE_TRUSTED_HOSTS.")
        if "\0" in request.path or any("\0" in value for value in request.args.values()):
            raise BadRequest("The address holds a null character.")

    return check


def add_headers(response: Response) -> Response:
    present = set(response.headers.keys())
    response.headers.extend(each for each in _HEADERS.items() if each[0] not in present)
    return response


class App(Flask):
    def create_url_adapter(self, request: Request | None) -> MapAdapter | None:
        """Accept a host name with an underscore, as browsers do. Werkzeug would blank it."""
        if request is None or "_" not in (host := request.environ.get("HTTP_HOST", "")):
            return super().create_url_adapter(request)
        request.environ["HTTP_HOST"] = host.replace("_", "-")
        try:
            adapter = super().create_url_adapter(request)
        finally:
            request.environ["HTTP_HOST"] = host
        if adapter and request.host:  # Otherwise something else is wrong with it.
            request.host = adapter.server_name = host[: len(request.host)].lower()
        return adapter


class Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def _without_port(host: str) -> str:
    host = host.lower()
    if host.startswith("["):
        return host[1:].partition("]")[0]
    return host.partition(":")[0] if host.count(":") == 1 else host


def _is_address(name: str) -> bool:
    with suppress(ValueError):
        ipaddress.ip_address(name)
        return True
    return False
