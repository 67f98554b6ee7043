"""`rediss://` against a real Redis, whose certificate names 127.0.0.1 and has a private issuer."""

import subprocess
from types import SimpleNamespace

import pytest
from kombu.exceptions import OperationalError

from lookalike.settings import Settings
from lookalike.storage.cache import FeatureCache
from tests.support import needs
from tests.support.deployment import Deployment
from tests.support.drawing import album
from tests.support.looking import until
from tests.support.servers import Redis, free_port, is_listening
from worker.celery_app import create_app


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    openssl = needs.program("openssl", hint="apt install openssl")
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    names = ["-subj", "/CN=Test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([openssl, *request, *names], check=True, capture_output=True)
    files = ["--tls-cert-file", certificate, "--tls-key-file", key]
    with Redis(["--save", "", "--tls-port", str(port), "--tls-auth-clients", "no", *files]):
        until(lambda: is_listening(port))
        yield SimpleNamespace(
            url=lambda host, query: f"rediss://{host}:{port}/0?{query.format(ca=certificate)}"
        )


def connect_to_broker(url):
    with create_app(Settings(redis_url=url)).connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        return connection.default_channel.client.ping()


@pytest.mark.parametrize(
    ("host", "query", "complaint"),
    [
        ("127.0.0.1", "", "certificate verify failed: self.signed"),
        ("127.0.0.1", "ssl_cert_reqs=REQUIRED", "certificate verify failed: self.signed"),
        ("localhost", "ssl_ca_certs={ca}", "certificate is not valid for 'localhost'"),
    ],
)
def test_a_bad_certificate_is_refused_and_named(tls, caplog, host, query, complaint):
    assert FeatureCache(tls.url(host, query)).counts() is None
    assert "certificate verify failed" in caplog.text
    with pytest.raises(OperationalError, match=complaint):
        connect_to_broker(tls.url(host, query))


@pytest.mark.parametrize(
    "query", ["ssl_cert_reqs=none", "ssl_ca_certs={ca}&ssl_check_hostname=false"]
)
def test_the_url_can_turn_a_check_off(tls, query):
    assert FeatureCache(tls.url("localhost", query)).counts() is not None
    assert connect_to_broker(tls.url("localhost", query))


def test_a_worker_says_why_it_waits(tls, tmp_path):
    with Deployment(tmp_path, redis_url=tls.url("127.0.0.1", "")) as site:
        worker = site.start("worker")
        until(lambda: "certificate verify failed" in worker.output())


def test_a_job_runs_with_a_private_issuer(tls, tmp_path):
    url = tls.url("127.0.0.1", "ssl_ca_certs={ca}")
    with Deployment(tmp_path, redis_url=url) as site:
        site.start("worker")
        folder = album(tmp_path / "photos")
        status, output = site.run("import", folder, "--collection=c", "--methods=roi")
    assert status == 0, output
    assert FeatureCache(url).counts().misses == 6
