"""This module tells which peers are reverse proxies, and applies their headers to a request."""

import ipaddress
import socket
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network
from typing import Any

from werkzeug.exceptions import BadRequest

from lookalike.errors import InvalidInputError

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
        """Put in the client's address, scheme and host, if a trusted proxy sent the request."""
        peer = environ["REMOTE_ADDR"]  # It is empty if the client has already gone.
        if not (self._networks and peer and self._trusts(peer)):
            return
        client, scheme, host = (
            environ.get(f"HTTP_X_FORWARDED_{name}", "").rpartition(",")[2].strip(' \t"').lower()
            for name in ("FOR", "PROTO", "HOST")
        )
        if scheme not in {"", "http", "https"}:
            raise BadRequest("The proxy's X-Forwarded-Proto header is malformed.")
        if client.startswith("["):
            client = client[1:].partition("]")[0]
        elif "." in client:
            client = client.removeprefix("::ffff:").partition(":")[0]
        given = {"REMOTE_ADDR": client, "wsgi.url_scheme": scheme, "HTTP_HOST": host}
        environ.update((key, value) for key, value in given.items() if value)

    def _trusts(self, peer: str) -> bool:
        address = ipaddress.ip_address(peer)
        return any(address in each for networks in self._networks.values() for each in networks)

    def _look_up(self, name: str) -> None:
        found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
        self._networks[name] = [ipaddress.ip_network(place[0]) for *_, place in found]

    def _follow_names(self) -> None:
        """Look the names up again and again, since a container comes back at another address."""
        while True:
            time.sleep(_SECONDS_BETWEEN_LOOKUPS)
            for name in self._names:
                with suppress(OSError):
                    self._look_up(name)
