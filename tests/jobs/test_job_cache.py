"""A process keeps an index for a job only while it works on that job."""

import weakref

import pytest

from lookalike.evaluation.dataset import Dataset
from lookalike.jobs import job_cache
from tests.support.drawing import album
from tests.support.looking import until


@pytest.fixture
def engine(make_engine, tmp_path):
    (engine := make_engine()).import_path(album(tmp_path / "photos"), "c", ["global", "roi"])
    return engine


@pytest.fixture
def loaded(monkeypatch):
    """Weak references to the data sets that evaluations load."""
    references, load = [], Dataset.load

    def note(*arguments):
        references.append(weakref.ref(dataset := load(*arguments)))
        return dataset

    monkeypatch.setattr(Dataset, "load", note)
    return references


def test_jobs_that_take_turns_load_once_and_free_it_when_they_have_ended(engine, loaded):
    for job in [engine.evaluations.start("c", name) for name in ("global", "roi")]:
        engine.jobs.wait(job.id)
    engine.jobs.wait(engine.imports.rescan_source(1).id)
    assert [each() for each in loaded] == [None, None]


def test_an_idle_process_frees_it_without_the_closing_step(engine, loaded, monkeypatch):
    monkeypatch.setattr(job_cache, "IDLE_SECONDS", 0.01)
    job = engine.evaluations.start("c", "global")
    engine.runner.run_batch()
    until(lambda: loaded[0]() is None)
    assert engine.jobs.wait(job.id).state == "done"
