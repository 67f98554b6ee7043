"""Other people's networks and systems: proxies, host names and media types."""

import mimetypes
import re
import socket

import httpx
import pytest
from pydantic import ValidationError

from lookalike.errors import InvalidInputError
from lookalike.settings import Settings
from tests.support.deployment import PASSWORD, Deployment
from webapp.app import create_app
from webapp.proxies import Proxies


def client_seen(trusted, peer, forwarded="192.0.2.7"):
    environ = {"REMOTE_ADDR": peer, "HTTP_X_FORWARDED_FOR": forwarded}
    Proxies(Settings(trusted_proxy=trusted).trusted_proxy).apply(environ)
    return environ["REMOTE_ADDR"]


@pytest.mark.parametrize(
    ("trusted", "peer", "counts"),
    [
        ("10.0.0.1", "10.0.0.1", True),
        ("10.0.0.1", "10.0.0.2", False),
        ("localhost", "127.0.0.1", True),
        ("localhost", "10.0.0.1", False),
        ("10.0.0.1, 172.16.0.0/12", "172.18.0.5", True),
        ("10.0.0.1, 172.16.0.0/12", "172.32.0.5", False),
        ("fd00::/8", "fd00::5", True),
        ("fe80::1%eth0", "fe80::1%eth0", True),
        ("*", "fd00::5", True),
        (None, "127.0.0.1", False),
    ],
)
def test_only_a_trusted_proxy_names_the_client(trusted, peer, counts):
    assert client_seen(trusted, peer) == ("192.0.2.7" if counts else peer)


@pytest.mark.parametrize("header", ["10.9.9.9, 192.0.2.7", "::ffff:192.0.2.7", "192.0.2.7:4711"])
def test_the_client_is_the_last_address_in_any_spelling(header):
    assert client_seen("*", "10.0.0.1", header) == "192.0.2.7"


@pytest.mark.parametrize("value", ["10.0.0.0/33", "10.0.0.256", "10.1", "http://a", "a:80", "10.*"])
def test_a_senseless_proxy_is_refused(value):
    with pytest.raises(ValidationError, match="not an address"):
        Settings(trusted_proxy=f"localhost,{value}")


def test_a_proxy_name_that_leads_nowhere_is_refused(monkeypatch):
    def unknown(*_, **__):
        raise socket.gaierror("unknown")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    with pytest.raises(InvalidInputError, match=r"LOOKALIKE_TRUSTED_PROXY.*ngnix"):
        Proxies(["ngnix"])


def test_a_site_behind_a_proxy_tells_clients_apart_and_keeps_its_name(tmp_path):
    with Deployment(tmp_path, trusted_proxy="localhost", trusted_hosts="my_nas") as site:
        site.serve()

        def guess(client, password):
            headers = {"X-Forwarded-For": client, "Authorization": f"Bearer {password}"}
            return site.api.post("/imports", headers=headers, data={"a": "b"}).status_code

        assert [guess("192.0.2.7", "wrong") for _ in range(11)] == [401] * 10 + [429]
        assert guess("192.0.2.8", PASSWORD) == 400

        forwarded = {"X-Forwarded-Host": "my_nas:8443", "X-Forwarded-Proto": "https"}
        with httpx.Client(headers=forwarded, trust_env=False) as browser:
            assert "Secure" in browser.get(site.link).headers["Set-Cookie"]
        moved = site.api.get(f"{site.url}/api/v1//jobs", headers=forwarded)
        assert moved.headers["Location"] == "https://my_nas:8443/api/v1/jobs"
        assert site.api.get("/jobs", headers={"X-Forwarded-Proto": "ftp"}).json()["error"]


def test_a_host_name_may_hold_an_underscore(make_engine):
    app = create_app(make_engine(trusted_hosts="my_nas", admin_password=PASSWORD))
    browser, site = app.test_client(), "http://my_nas:8000"
    page = browser.get("/admin", base_url=site, follow_redirects=True)
    token = re.search(r'name="csrf_token" value="([^"]+)', page.text)[1]
    browser.post("/sign-in", base_url=site, data={"password": PASSWORD, "csrf_token": token})
    assert browser.get("/admin", base_url=site).status_code == 200
    for other in ("my-nas", "your_nas", "my_nas:80@other.example"):
        assert browser.get("/sign-in", headers={"Host": other}).status_code == 400


def test_static_files_keep_their_types_whatever_the_system_says(make_engine):
    types = {"js/api.js": "text/javascript", "logo.svg": "image/svg+xml"}
    for suffix in (".js", ".svg"):
        mimetypes.add_type("text/plain", suffix)
    client = create_app(make_engine()).test_client()
    assert {name: client.get(f"/static/{name}").mimetype for name in types} == types
