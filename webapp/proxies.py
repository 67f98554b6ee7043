"""Which peers are reverse proxies, and what their headers say about a request."""

import ipaddress
import socket
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network
from typing import Any

from waitress.proxy_headers import MalformedProxyHeader, parse_proxy_headers
from werkzeug.exceptions import BadRequest

from lookalike.errors import InvalidInputError

_HEADERS = {"x-forwarded-for", "x-forwarded-proto", "x-forwarded-host"}
_SECONDS_BETWEEN_LOOKUPS = 30


class Proxies:
    def __init__(self, trusted: Iterable[str]) -> None:
        self._networks: dict[str, list[IPv4Network | IPv6Network]] = {}
        self._names = []
        for entry in trusted:
            try:
                ranges = ["0.0.0.0/0", "::/0"] if entry == "*" else [entry]
                self._networks[entry] = [ipaddress.ip_network(each, False) for each in ranges]
            except ValueError:
                self._names.append(entry)
        for name in self._names:
            try:
                self._look_up(name)
            except OSError as error:
                raise InvalidInputError(
                    f"LOOKALIKE_TRUSTED_PROXY: No address was found for {name} ({error})."
                ) from error
        if self._names:
            threading.Thread(target=self._follow_names, name="proxies", daemon=True).start()

    def apply(self, environ: dict[str, Any]) -> None:
        """If a trusted proxy sent the request, put in the client's address, scheme and host."""
        if not self._networks or not self._trusts(environ["REMOTE_ADDR"]):
            return
        if clients := environ.get("HTTP_X_FORWARDED_FOR"):
            # Of ::ffff:192.0.2.7, waitress would take all that tells clients apart for a port.
            client = clients.rpartition(",")[2].strip().lower()
            environ["HTTP_X_FORWARDED_FOR"] = (
                client.removeprefix("::ffff:") if "." in client else client
            )
        try:
            parse_proxy_headers(environ, 1, _HEADERS)
        except MalformedProxyHeader as error:
            raise BadRequest(f"The proxy's {error.header} header is malformed.") from error

    def _trusts(self, peer: str) -> bool:
        address = ipaddress.ip_address(peer)
        return any(address in each for networks in self._networks.values() for each in networks)

    def _look_up(self, name: str) -> None:
        found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
        self._networks[name] = [ipaddress.ip_network(place[0]) for *_, place in found]

    def _follow_names(self) -> None:
        """A container comes back at another address. Requests never wait for a name server."""
        while True:
            time.sleep(_SECONDS_BETWEEN_LOOKUPS)
            for name in self._names:
                with suppress(OSError):
                    self._look_up(name)
