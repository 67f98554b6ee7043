"""A real server answers a request that it won't take before the body has been sent."""

import json
import random
import socket
from contextlib import ExitStack
from http.client import HTTPResponse

import httpx
import pytest

from tests.support.deployment import PASSWORD, Deployment
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, until

MIB = 2**20
SEARCHES, IMPORTS = "/api/v1/collections/c/searches", "/api/v1/imports"
OWNER = f"Authorization: Bearer {PASSWORD}"
CHUNKED, EXPECT = "Transfer-Encoding: chunked", "Expect: 100-continue"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bodies")
    with Deployment(folder, max_query_bytes=2 * MIB) as deployment:
        deployment.engine.import_path(album(folder / "photos"), "c", ["roi"])
        deployment.engine.collections.publish("c")
        deployment.serve()
        yield deployment
        assert "Traceback" not in deployment.server.output()


@pytest.fixture
def begin(server):
    """Sends a request's headers, and no body."""
    with ExitStack() as connections:

        def send(path, *headers):
            address = "127.0.0.1", httpx.URL(server.url).port
            connection = connections.enter_context(socket.create_connection(address, 20))
            lines = f"POST {path} HTTP/1.1", "Host: localhost", *headers, "", ""
            connection.sendall("\r\n".join(lines).encode())
            return connection

        yield send


def length(size):
    return f"Content-Length: {size}"


def error_on(connection):
    assert b" 100 " not in connection.recv(16, socket.MSG_PEEK)
    (response := HTTPResponse(connection)).begin()
    error = json.load(response)["error"]
    assert error["status"] == response.status
    return error


def search(server, padding=0):
    files = {"image": jpeg(0) + bytes(padding)}
    return httpx.post(server.url + SEARCHES, files=files, trust_env=False, timeout=20)


@pytest.mark.parametrize("expecting", [(), (EXPECT,)])
@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        (IMPORTS, [length(1000)], 401),
        (IMPORTS, [CHUNKED], 401),
        (IMPORTS, [length(2**40)], 401),
        (IMPORTS, [OWNER, length(2**40)], 413),
        ("/api/v1/nowhere", [OWNER, length(1000)], 404),
        ("/api/v1/counts", [length(1000)], 405),
        (SEARCHES, [length(2 * MIB + 1)], 413),
        ("/api/v1/searches/a/feedback", [OWNER, length(MIB + 1)], 413),
    ],
)
def test_headers_alone_get_the_refusal(begin, path, headers, status, expecting):
    assert error_on(begin(path, *headers, *expecting))["status"] == status


def test_a_cookie_must_show_its_token_before_an_upload(server, begin):
    cookie = httpx.get(server.link, trust_env=False).headers["Set-Cookie"].partition(";")[0]
    for headers in ([length(MIB)], [CHUNKED], [length(MIB), "X-CSRFToken: stale"]):
        assert "CSRF" in error_on(begin(IMPORTS, f"Cookie: {cookie}", *headers))["message"]


def test_a_chunked_body_is_cut_off_at_the_limit(begin):
    (connection := begin(SEARCHES, CHUNKED)).sendall(b"ffffffff\r\n" + bytes(2 * MIB + 1))
    assert "limit of 2 MiB" in error_on(connection)["message"]


def test_endless_headers_are_refused(begin):
    assert b" 400 " in begin(SEARCHES, "Cookie: " + "a" * 20_000).recv(16)


def test_a_client_that_sends_everything_first_still_gets_the_error(begin):
    (connection := begin(SEARCHES, length(50 * MIB))).sendall(bytes(50 * MIB))
    assert error_on(connection)["status"] == 413


@pytest.mark.parametrize("offer", [(), ("Connection: Upgrade", "Upgrade: h2c")])  # As Java's does.
def test_welcome_bodies_arrive_whole(server, begin, offer):
    request = httpx.Request("POST", server.url, files={"image": jpeg(0) + bytes(MIB)})
    body, kind = request.read(), f"Content-Type: {request.headers['Content-Type']}"
    connection = begin(SEARCHES, kind, CHUNKED, EXPECT, *offer)
    assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body))
    (response := HTTPResponse(connection)).begin()
    assert json.load(response)["results"][0]["path"] == "a/0.jpg"


def test_visitors_share_a_quota_that_large_bodies_cannot_fill(server, begin):
    def is_invited(size):
        """Headers alone take none of the quota, so asking can't displace a stalled body."""
        with begin(SEARCHES, length(size), EXPECT) as connection:
            return b" 100 " in connection.recv(16)

    stalled = [begin(SEARCHES, length(2 * MIB)) for _ in range(3)]
    for connection in stalled:
        connection.sendall(bytes(2 * MIB - 1))
    until(lambda: not is_invited(3 * MIB // 2), 20)
    assert search(server, 3 * MIB // 2).status_code == 503
    assert search(server, 100_000).status_code == 200
    owners = server.api.post(server.url + SEARCHES, files={"image": jpeg(0) + bytes(3 * MIB // 2)})
    assert owners.status_code == 200
    for connection in stalled:
        connection.close()
    until(lambda: is_invited(2 * MIB), 20)
    assert {search(server, 3 * MIB // 2).status_code for _ in range(6)} == {200}


def test_silent_clients_keep_nobody_out(server, begin):
    first = begin(SEARCHES, length(2 * MIB), EXPECT)
    first.recv(100)
    for _ in range(520):
        last = begin(SEARCHES, length(2 * MIB), EXPECT)
    last.recv(100)
    assert search(server, MIB).status_code == 200
    assert first.recv(1) == b""


def test_clients_that_read_slowly_keep_nobody_out_and_get_the_whole_file(server):
    data = jpeg(70) + random.Random(0).randbytes(12 * MIB)
    server.engine.import_path(write_files(server.folder / "big", {"a.jpg": data}), "big", ["roi"])
    url = f"{server.url}/pictures/{entries(server.engine, 'big')['a.jpg'].id}/original"
    with ExitStack() as stack:
        downloads = [stack.enter_context(server.api.stream("GET", url)) for _ in range(10)]
        assert server.api.head(url).headers["Content-Length"] == str(len(data))
        assert downloads[0].read() == data
