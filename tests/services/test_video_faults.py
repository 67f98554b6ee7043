"""Each fault strikes a real worker in the middle of a long video."""

import os
import signal

import pytest

from lookalike.engine import Outcome
from tests.support.deployment import Deployment
from tests.support.drawing import write_files
from tests.support.filming import held, photo, video
from tests.support.looking import entries
from tests.support.marks import thorough

EVERY_SHOT = [0, 50, 100, 150]


def long_video(title):
    frames = [each for n in (100, 300, 700, 900) for each in held(photo(n, (64, 48)), 50, 1)]
    return video(frames, rate=1, tags={"title": title})


def times(site, path):
    picture = entries(site.engine)[path]
    return [each.time for each in site.engine.pictures.positions(picture.id)]


@pytest.fixture
def start(tmp_path, request):
    """Imports with the local pool or with Celery, and returns the site."""

    def start_import(runner, titles, **settings):
        redis = request.getfixturevalue("redis").url if runner == "celery" else None
        site = Deployment(tmp_path, redis_url=redis, **settings)
        request.addfinalizer(site.__exit__)
        site.environment["TEST_VIDEO_HOOKS"] = "1"
        site.gate.touch()
        folder = write_files(tmp_path / "videos", {f"{t}.mp4": long_video(t) for t in titles})
        if redis:
            site.start("worker")
        site.importing = site.start("import", folder, "--collection=c", "--methods=global")
        return site

    return start_import


@pytest.mark.parametrize("runner", ["pool", thorough("celery")])
def test_a_killed_worker_resumes_where_it_was(start, runner):
    site = start(runner, ["gate at 140"])
    worker = site.stalled_process()
    assert times(site, "gate at 140.mp4") == EVERY_SHOT[:3]
    os.kill(worker, signal.SIGKILL)
    site.gate.unlink()
    assert site.importing.wait(120) == 0
    assert times(site, "gate at 140.mp4") == EVERY_SHOT
    assert ": 4 frames." in site.importing.output()  # None was saved twice.
    assert list(site.engine.maintenance.check()) == []


@pytest.mark.parametrize("runner", [thorough("pool"), thorough("celery")])
def test_a_video_that_crashes_or_hangs_the_decoder_costs_only_itself(start, runner):
    bad = ["crash at 140", "gate at 140"]
    site = start(runner, [*bad, "sound"], decode_seconds=0.2)
    assert site.importing.wait(240) == 0
    assert times(site, "sound.mp4") == EVERY_SHOT
    job = site.engine.jobs.with_followers(1)[1]
    assert job.tally == {"frames": 10, "partial": 2}
    for file in site.engine.jobs.files(job.id, Outcome.PARTIAL):
        assert "crashed or stalled" in file.detail
        assert times(site, file.path) == EVERY_SHOT[:3]
    assert site.engine.search("c", photo(700)).total == 3
