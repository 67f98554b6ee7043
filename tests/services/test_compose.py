"""The Compose file, validated by Compose and then run as plain processes."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.deployment import Deployment
from tests.support.drawing import album, jpeg
from tests.support.looking import until
from tests.support.servers import Redis, free_port, postgres_with_pgvector, run_sql

ROOT = Path(__file__).parents[2]
WITH_PGVECTOR = {
    "LOOKALIKE_VECTOR_INDEX": "pgvector",
    "POSTGRES_IMAGE": "pgvector/pgvector:pg17",
    "POSTGRES_BUILD_MEMORY": "2GB",
}


def config(**variables):
    docker = shutil.which("docker")
    if (
        docker
        and subprocess.run(
            [docker, "compose", "version"], capture_output=True, check=False
        ).returncode
        == 0
    ):
        compose = [docker, "compose"]
    else:
        compose = [needs.program("docker-compose", hint="install Docker Compose 2 or later")]
    environment = {name: os.environ[name] for name in ("PATH", "HOME")} | variables
    command = [*compose, "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(
        command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False
    )


@pytest.fixture(scope="module")
def services():
    return json.loads(config(POSTGRES_PASSWORD="p@ss/word", **WITH_PGVECTOR).stdout)["services"]


def test_nothing_starts_without_a_password():
    refusal = config()
    assert refusal.returncode
    assert "Set POSTGRES_PASSWORD" in refusal.stderr


def test_pgvector_is_used_only_when_asked_for(services):
    plain = json.loads(config(POSTGRES_PASSWORD="secret").stdout)["services"]
    assert plain["web"]["environment"]["LOOKALIKE_VECTOR_INDEX"] == ""
    assert plain["postgres"]["image"] == "postgres:17-alpine"
    assert services["postgres"]["image"] == WITH_PGVECTOR["POSTGRES_IMAGE"]
    assert services["postgres"]["command"][-1] == "maintenance_work_mem=2GB"


def test_only_the_web_port_is_published_and_only_on_loopback(services):
    published = [
        (name, port["host_ip"]) for name in services for port in services[name].get("ports", ())
    ]
    assert published == [("web", "127.0.0.1")]
    assert all("healthcheck" in service for service in services.values())


def test_its_very_commands_and_settings_work(services, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    with ExitStack() as stack:
        postgres = stack.enter_context(
            postgres_with_pgvector(services["postgres"]["environment"]["POSTGRES_PASSWORD"])
        )
        url = postgres.new_database(services["postgres"]["environment"]["POSTGRES_USER"])
        redis = stack.enter_context(Redis(services["redis"]["command"][1:]))
        here = {
            "postgres:5432": f"127.0.0.1:{postgres.port}",
            "redis:6379": f"127.0.0.1:{redis.port}",
            "0.0.0.0": "127.0.0.1",
            "8000": str(free_port()),
        }

        def localised(text):
            return next((text.replace(old, new) for old, new in here.items() if old in text), text)

        site = stack.enter_context(
            Deployment(tmp_path, ["env"], admin_password=None, lease_seconds=None)
        )
        assert services["web"]["environment"] == services["worker"]["environment"]
        site.environment |= {
            name: localised(value) for name, value in services["web"]["environment"].items()
        }
        for _ in range(services["worker"]["scale"]):
            site.start(*services["worker"]["command"])
        site.serve(*map(localised, services["web"]["command"]))
        site.api.headers["Authorization"] = f"Bearer {site.run('lookalike', 'password')[1].strip()}"

        until(lambda: len(site.api.get("/status").json()["status"]["workers"]) == 2)
        for name in ("web", "worker"):
            assert site.run(*map(localised, services[name]["healthcheck"]["test"][1:])) == (0, "")
        fields = {"collection": "c", "path": str(album(tmp_path / "photos", 100)), "methods": "roi"}
        job_id = site.api.post("/imports", data=fields).json()["id"]
        until(lambda: site.api.get(f"/jobs/{job_id}").json()["state"] == "done")
        found = site.api.post("/collections/c/searches", files={"image": jpeg(42)}).json()
        assert (found["results"][0]["path"], found["total"]) == ("a/42.jpg", 100)
        assert run_sql(url, "SELECT 1 FROM pg_extension WHERE extname = 'vector'")
        assert not list((tmp_path / "data").glob("*.sqlite3"))
