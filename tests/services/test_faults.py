"""Each fault strikes real processes in mid-import. The result must be the undisturbed one."""

import os
import signal
import subprocess
from contextlib import ExitStack, suppress

import psutil
import pytest

from lookalike.engine import Engine
from lookalike.jobs import health
from lookalike.settings import Settings
from tests.support import needs
from tests.support.deployment import Deployment, kill_all
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import QUICK, entries, job, skipped, snapshot, until
from tests.support.marks import chiefly_on, thorough
from tests.support.servers import Postgres
from worker.celery_app import TASK, create_app

COUNT = 224


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_files(
        album(tmp_path_factory.mktemp("photos"), COUNT - 1),
        {"a/170 gate.jpg": jpeg(999, comment=b"gate")},
    )


@pytest.fixture(scope="module")
def undisturbed(folder, tmp_path_factory):
    engine = Engine(Settings(data_dir=tmp_path_factory.mktemp("undisturbed")))
    engine.import_path(folder, "c", QUICK)
    return snapshot(engine)


@pytest.fixture
def deploy(tmp_path):
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Deployment(tmp_path, **settings))


@pytest.fixture
def stall(folder):
    """Start the import, and return the process that is held up in the middle of it."""

    def start(site):
        site.gate.touch()
        site.api.post(
            "/imports", data={"collection": "c", "path": str(folder), "methods": QUICK}
        ).raise_for_status()
        return site.stalled_process()

    return start


@pytest.fixture
def ends_well(undisturbed):
    def assert_so(site):
        site.gate.unlink(missing_ok=True)
        site.settle()
        done = job(site.engine, 1)
        assert (done.state, done.tally, done.done, done.total) == (
            "done",
            {"imported": COUNT},
            COUNT,
            COUNT,
        )
        assert snapshot(site.engine) == undisturbed
        assert list(site.engine.maintenance.check()) == []

    return assert_so


@pytest.fixture
def celery(deploy, redis):
    """One process, so that work is still waiting in Redis when the fault strikes."""
    site = deploy(redis_url=redis.url)
    site.serve()
    site.worker = site.start("worker")
    return site


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("how", [signal.SIGKILL, thorough(signal.SIGTERM), thorough(signal.SIGINT)])
def test_the_server_is_killed(deploy, stall, ends_well, how):
    (site := deploy()).serve()
    child = stall(site)
    site.server.send_signal(how)
    until(lambda: has_ended(child) and site.server.poll() is not None)
    assert "Traceback" not in site.server.output()
    site.serve()
    ends_well(site)


@chiefly_on("sqlite")
def test_a_pool_child_is_killed(deploy, stall, ends_well, database_url):
    (site := deploy(database_url=database_url, lease_seconds=600, workers=2)).serve()
    os.kill(stall(site), signal.SIGKILL)
    ends_well(site)


def test_a_celery_child_is_killed(celery, stall, ends_well):
    os.kill(stall(celery), signal.SIGKILL)
    ends_well(celery)


def test_a_whole_worker_is_killed_and_the_admin_page_says_so(celery, stall, ends_well):
    stall(celery)
    assert celery.health().status_code == 200
    kill_all(celery.worker)
    until(lambda: celery.health().json()["problems"] == [health.NO_WORKER])
    assert "No worker is running" in celery.api.get(f"{celery.url}/admin").text
    celery.start("worker")
    ends_well(celery)


@pytest.mark.parametrize("fault", ["stopped", thorough("frozen")])
def test_redis_is_out_and_search_carries_on(celery, redis, stall, ends_well, fault):
    stall(celery)
    until(lambda: redis.client.llen("lookalike") >= 3)  # So the worker holds all that it will take.
    redis.stop() if fault == "stopped" else redis.process.send_signal(signal.SIGSTOP)
    celery.gate.unlink()
    found = celery.api.post("/collections/c/searches", files={"image": jpeg(5000)})
    assert len(found.json()["results"]) == 20
    assert (celery.health().status_code, celery.health().json()["problems"]) == (
        503,
        [health.REDIS_DOWN],
    )
    until(lambda: "until Redis is back" in celery.worker.output())
    assert job(celery.engine, 1).is_running
    redis.start() if fault == "stopped" else redis.process.send_signal(signal.SIGCONT)
    ends_well(celery)


def test_redis_is_flushed(celery, redis, stall, ends_well):
    stall(celery)
    until(lambda: redis.client.llen("lookalike"))
    redis.client.flushall()
    ends_well(celery)


def test_every_batch_is_delivered_again(deploy, redis, stall, ends_well):
    (site := deploy(redis_url=redis.url, workers=2)).serve()
    site.start("worker")
    stall(site)
    with create_app(site.engine.settings) as app:
        for batch_id in [*range(1, 20)] * 2:
            app.send_task(TASK, [batch_id])
    until(lambda: not redis.client.llen("lookalike"))
    ends_well(site)


@chiefly_on("postgresql")
def test_two_imports_of_one_folder_run_at_once(deploy, folder, undisturbed, database_url):
    (site := deploy(database_url=database_url)).gate.touch()
    both = [
        site.start("import", folder, "--collection=c", f"--methods={','.join(QUICK)}")
        for _ in range(2)
    ]
    until(lambda: len(list(site.folder.glob("stalled-*"))) == 2)
    site.gate.unlink()
    assert [each.wait() for each in both] == [0, 0]
    assert snapshot(site.engine) == undisturbed
    assert sum(job(site.engine, number).tally.get("imported", 0) for number in (1, 2)) == COUNT
    assert list(site.engine.maintenance.check()) == []


def test_postgresql_restarts(deploy, stall, ends_well):
    with Postgres() as postgres:
        (site := deploy(database_url=postgres.new_database())).serve()
        stall(site)
        postgres.stop()
        site.gate.unlink()
        assert (site.health().status_code, site.health().json()["status"]) == (503, "down")
        postgres.start()
        ends_well(site)


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", disk], check=False
    ).returncode:
        needs.missing("Mounting a small disk needs root on Linux.")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_the_disk_fills_up(small_disk, deploy, stall, ends_well):
    (site := deploy(data_dir=small_disk / "data", lease_seconds=1)).serve()
    stall(site)
    with pytest.raises(OSError, match="No space"):
        (small_disk / "ballast").write_bytes(bytes(50 * 2**20))
    site.gate.unlink()
    assert site.health().json()["problems"] == [health.DISK_FULL]
    refused = site.api.post("/collections/c/searches", files={"image": jpeg(5000) + bytes(2**20)})
    assert (refused.status_code, refused.json()["error"]["message"]) == (507, health.DISK_FULL)
    until(lambda: job(site.engine, 1).is_held_up or health.DISK_FULL in site.server.output())
    (small_disk / "ballast").unlink()
    ends_well(site)


@pytest.mark.parametrize("runner", ["pool", thorough("celery")])
def test_a_file_that_crashes_the_decoder_costs_itself_alone(deploy, redis, tmp_path, runner):
    photos = write_files(album(tmp_path / "photos"), {"a/1.jpg": jpeg(9, comment=b"crash")})
    site = deploy(redis_url=redis.url if runner == "celery" else None)
    if runner == "celery":
        site.start("worker")
    assert site.run("import", photos, "--collection=c", "--methods=roi")[0] == 0
    assert skipped(site.engine, job(site.engine, 1)) == {"a/1.jpg": "It crashed the decoder."}
    assert len(entries(site.engine)) == 6
