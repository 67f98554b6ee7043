"""Jobs that wait for a drive or an upload must not hold up the others."""

import io

import pytest

from lookalike.engine import Target
from lookalike.errors import ConflictError
from lookalike.importing.jobs import progress
from lookalike.jobs import execution
from tests.support.deployment import Deployment
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, until
from tests.support.marks import chiefly_on


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(execution, "PAUSE_SECONDS", 0.01)


def work_until(engine, condition):
    until(lambda: (engine.runner.run_batch(), condition())[1])


def unplug_during(engine, job, drive):
    engine.runner.run_batch()
    drive.rename(drive.with_name("unplugged"))
    work_until(engine, lambda: engine.jobs.get(job.id).is_held_up)


def upload(engine, numbers, **options):
    files = [(f"{n % 2}/{n}.jpg", io.BytesIO(jpeg(n))) for n in numbers]
    return engine.imports.from_files(files, Target("c", ["global"]), **options).id


def test_many_queries_are_answered_while_an_import_waits_for_its_drive(tmp_path):
    with Deployment(tmp_path) as site:
        site.engine.import_path(album(tmp_path / "photos", 2), "c", ["keypoints"])
        drive = write_files(tmp_path / "drive", {"far.jpg": jpeg(50)})
        unplug_during(site.engine, site.engine.imports.from_path(drive, "c"), drive)
        queries = write_files(tmp_path / "queries", {"here.jpg": jpeg(0), "far.jpg": jpeg(50)})
        status, output = site.run("search", "--each", "--csv", queries)
    far, here = output.splitlines()[-2:]
    assert status == 0
    assert "\ufeff" not in output
    assert here.startswith("here.jpg,same picture,c,")
    assert far.startswith("far.jpg,unknown,")
    assert "is offline" in far


@pytest.mark.parametrize("method", [None, "keypoints"])
def test_a_query_is_unknown_while_nothing_is_indexed(make_engine, tmp_path, method):
    (engine := make_engine()).import_path(drive := album(tmp_path / "drive", 2), "c", ["global"])
    unplug_during(engine, engine.collections.add_method("c", "keypoints")[0], drive)
    job = engine.originals.find([("query.jpg", io.BytesIO(jpeg(0)))], method=method)
    work_until(engine, lambda: not engine.jobs.get(job.id).is_running)
    (row,) = engine.originals.rows(job.id)
    assert (row.verdict, row.picture) == ("unknown", None)
    assert "is offline" in row.note


@pytest.mark.parametrize("has_failed", [False, True])
@chiefly_on("sqlite")
def test_a_repeated_upload_ends_the_one_that_was_cut_off(engine, monkeypatch, has_failed):
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0 if has_failed else 10**6)
    first = upload(engine, range(2), total=6)
    work_until(engine, lambda: "2 of 6" in engine.jobs.get(first).note)
    repeat = upload(engine, range(3), total=6)
    engine.jobs.wait(upload(engine, range(3, 6), total=6, job_id=repeat))
    job = engine.jobs.get(first)
    assert (job.state, job.note) == (
        "done",
        "It was cut off after 2 of 6 files, and a later upload took over.",
    )
    assert engine.evaluate("c", "global").queries == len(entries(engine)) == 6


@pytest.mark.parametrize("numbers", [range(10, 16), range(1)], ids=["others", "fewer"])
@chiefly_on("sqlite")
def test_another_upload_does_not_hide_that_one_was_cut_off(engine, monkeypatch, numbers):
    first = upload(engine, range(2), total=6)
    engine.jobs.wait(upload(engine, numbers))
    with pytest.raises(ConflictError, match="2 of 6 files have arrived"):
        engine.evaluate("c", "global")
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    with pytest.raises(ConflictError, match="cut off after 2 of 6"):
        engine.jobs.wait(first)


@chiefly_on("sqlite")
def test_an_upload_that_was_taken_over_can_still_go_on(engine):
    first = upload(engine, range(2), total=7)
    engine.jobs.wait(upload(engine, range(4)))
    job = engine.jobs.wait(upload(engine, range(2, 7), total=7, job_id=first))
    assert (job.note, len(entries(engine))) == ("", 7)


def test_an_indexing_job_keeps_its_id_when_it_has_to_start_over(engine, tmp_path):
    engine.import_path(drive := album(tmp_path / "drive", 2), "c", ["global"])
    unplug_during(engine, job := engine.collections.add_method("c", "roi")[0], drive)
    engine.jobs.retry(engine.jobs.cancel(job.id).id)
    drive.with_name("unplugged").rename(drive)
    engine.import_path(write_files(drive, {"new.jpg": jpeg(50)}), "c")
    assert engine.jobs.wait(job.id).state == "done"
    assert engine.search("c", drive / "new.jpg", method="roi").total == 3
