"""Lookalike contacts nobody. It runs in a network namespace with only loopback, under strace."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from lookalike.engine import Engine
from lookalike.methods.neural.method import DINOV2, SIGLIP2
from lookalike.settings import Settings
from tests.support import needs
from tests.support.drawing import album, jpeg
from tests.support.models import built, weights_of
from tests.support.writing import written


@pytest.fixture
def watched(tmp_path):
    """Runs Python as a new user would, and returns each call that names an internet address."""
    isolated = [needs.program("unshare", hint="it needs Linux"), "--map-root-user", "--net"]
    if subprocess.run([*isolated, "true"], check=False).returncode:
        needs.missing("Network namespaces aren't allowed here.")
    strace, trace = needs.program("strace", hint="apt install strace"), tmp_path / "trace"
    watching = [strace, "-f", "--seccomp-bpf", "-e", "connect,sendto,sendmsg,sendmmsg", "-o", trace]
    (tmp_path / "home").mkdir()
    # None of this process's variables: they include the very switches that are being tested.
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": tmp_path / "home",
        "LOOKALIKE_DATA_DIR": tmp_path / "data",
        "LOOKALIKE_MODEL_CACHE": tmp_path / "cache",
        "LOOKALIKE_MODEL_DIR": tmp_path / "models",
        "LOOKALIKE_WORKERS": "1",
    }

    def run(*arguments):
        command = [*isolated, *watching, sys.executable, *arguments]
        subprocess.run(command, env=environment, cwd=tmp_path, check=True)
        return [line for line in trace.read_text().splitlines() if "AF_INET" in line]

    return run


def test_the_watch_sees_an_attempt(watched):
    assert watched("-c", "import socket; socket.socket().connect_ex(('127.0.0.1', 9))")


def test_importing_quantising_and_searching_contact_nobody(watched, tmp_path):
    (tmp_path / "models" / DINOV2.name).mkdir(parents=True)
    (tmp_path / "models" / DINOV2.name / "model.safetensors").symlink_to(weights_of(DINOV2))
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / SIGLIP2.version).symlink_to(built(SIGLIP2))
    (tmp_path / "query.jpg").write_bytes(jpeg(99))
    written("Flight LH4417").save(album(tmp_path / "photos") / "ticket.png")
    for arguments in (
        ["import", "photos", "--methods=neural,text,roi,global,legendre,ocr"],
        ["search", "query.jpg", "--method=neural"],
        ["search", "--text=a red bus"],
    ):
        assert watched("-m", "webapp", *arguments, "--collection=c") == []
    with closing(Engine(Settings(data_dir=tmp_path / "data"))) as engine:
        assert engine.pictures.count(q="LH4417") == 1
    assert (tmp_path / "cache" / DINOV2.version).is_dir()
    assert [path for path in (tmp_path / "home").rglob("*") if path.is_file()] == []


def test_a_download_tells_the_hub_nothing_about_the_machine(watched):
    script = """
import lookalike
from huggingface_hub import constants
assert constants.HF_HUB_DISABLE_TELEMETRY
"""
    assert watched("-c", script) == []
