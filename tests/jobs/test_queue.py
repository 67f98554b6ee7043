"""Leases, cancelling and waiting, stepped through by hand."""

import time

import pytest
from sqlalchemy import true

from lookalike.engine import Target
from lookalike.engine.steps import STEPS
from lookalike.errors import ConflictError
from lookalike.importing.jobs import starting
from lookalike.jobs import batches, execution, queue
from lookalike.jobs.attempt import Attempt
from lookalike.jobs.batches import LeaseLostError
from lookalike.methods.regions import Global, Roi
from tests.support import drawn_collection
from tests.support.drawing import album
from tests.support.looking import entries, job, like, stored_files
from tests.support.marks import chiefly_on


@pytest.fixture
def scanned(engine, tmp_path):
    """An import of 70 pictures whose three batches are still waiting."""
    target = Target("c", ["roi", "global"])
    job_id = engine.imports.from_path(album(tmp_path / "photos", 70), target).id
    engine.runner.run_batch()
    return job_id


def claim_next(engine, holder):
    with engine.backend.writing() as db:
        batch = batches.claim(db, batches.ready(db, 1, [])[0], holder, 60, [])
        assert batches.claim(db, batch.id, "a rival", 60, []) is None
        return Attempt(engine.backend, batch, queue.get(db, batch.job_id))


@chiefly_on("sqlite")
def test_search_works_during_an_import_and_says_how_far_it_is(engine, scanned):
    engine.runner.run_batch()
    page = like(engine, "a/0.jpg", top=100)
    assert (len(page.results), page.coverage.indexed, page.coverage.total) == (32, 32, 70)
    engine.runner.drain()
    assert len(like(engine, "a/0.jpg", top=100).results) == 70


def test_a_worker_that_lost_its_lease_changes_nothing(engine, scanned):
    late = claim_next(engine, "slow")
    with engine.backend.writing() as db:
        batches.recover(db, true())
    engine.runner.drain()
    with pytest.raises(LeaseLostError):
        execution.run_step(STEPS["read"], late)
    assert (job(engine, scanned).tally, job(engine, scanned).done) == ({"imported": 70}, 70)


def test_a_cancelled_job_keeps_what_it_did_and_a_retry_does_the_rest(engine, scanned):
    engine.runner.run_batch()
    engine.jobs.cancel(scanned)
    engine.runner.drain()
    assert (job(engine, scanned).state, len(entries(engine))) == ("cancelled", 32)
    engine.jobs.retry(scanned)
    engine.runner.drain()
    assert job(engine, scanned).tally == {"imported": 70}


@chiefly_on("sqlite")
def test_a_drive_that_goes_in_mid_import_is_waited_for(engine, scanned, tmp_path, monkeypatch):
    monkeypatch.setattr(execution, "PAUSE_SECONDS", 0.1)
    (tmp_path / "photos").rename(tmp_path / "away")
    engine.runner.run_batch()
    assert job(engine, scanned).is_held_up
    assert "offline" in job(engine, scanned).note
    (tmp_path / "away").rename(tmp_path / "photos")
    engine.runner.drain()
    assert job(engine, scanned).tally == {"imported": 70}


@chiefly_on("sqlite")
def test_a_small_job_need_not_wait_for_a_large_one(engine, scanned, tmp_path):
    small = engine.imports.from_path(album(tmp_path / "s"), Target("small", ["roi"])).id
    for _ in range(3):
        engine.runner.run_batch()
    assert (job(engine, small).done, job(engine, scanned).done) == (6, 32)


def test_deleting_in_mid_import_leaves_nothing(engine):
    drawn_collection.import_into(engine)
    engine.runner.run_batch()
    held = claim_next(engine, "busy")
    engine.collections.delete(starting.SAMPLES)
    engine.runner.drain()
    with pytest.raises(LeaseLostError):
        execution.run_step(STEPS["read"], held)
    assert not stored_files(engine)


@chiefly_on("sqlite")
def test_a_new_method_version_recomputes_only_that_method(engine, scanned, monkeypatch):
    engine.runner.drain()
    old = like(engine, "a/0.jpg")
    monkeypatch.setattr(Roi, "version", "next")
    monkeypatch.setattr(Global, "describe", None)
    with pytest.raises(ConflictError, match="hasn't indexed"):
        like(engine, "a/0.jpg")
    engine.runner.rebuild_outdated()
    engine.runner.drain()
    assert engine.searches.page(old.search.id).results == old.results
    assert like(engine, "a/0.jpg", "global").coverage.is_complete


def test_without_its_model_a_method_says_why_and_the_others_carry_on(make_engine, tmp_path):
    engine = make_engine(model_cache=tmp_path / "cache", model_dir=tmp_path / "models")
    with pytest.raises(ConflictError, match="model folder lacks dinov2-small"):
        engine.import_path(folder := album(tmp_path / "photos"), "c")
    page = engine.search("c", folder / "a/0.jpg")
    assert (page.ranked_by, len(page.results)) == ("roi", 6)


@chiefly_on("sqlite")
def test_a_job_that_nobody_works_on_is_waiting_and_promises_no_time(engine, scanned, monkeypatch):
    engine.runner.run_batch()
    assert not job(engine, scanned).waiting
    assert job(engine, scanned).seconds_left > 0
    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    idle = job(engine, scanned)
    assert (idle.state, idle.waiting, idle.rate, idle.seconds_left) == ("running", True, None, None)
    engine.runner.run_batch()
    assert job(engine, scanned).started_at == later  # The idle hour is no part of the rate.
