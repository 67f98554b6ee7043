"""Only a file's own fault may skip it."""

import io

import numpy as np
import pytest
from sqlalchemy import true

from lookalike.derived import content, features, thumbnails
from lookalike.engine import Target
from lookalike.errors import MethodError
from lookalike.jobs import batches, queue
from lookalike.media import decode
from lookalike.methods.regions import Roi
from lookalike.storage.files import content_hash
from tests.support.drawing import album, jpeg
from tests.support.looking import entries, job, like, skipped


class Death(BaseException):
    """Stands for the end of the process: nothing in a step catches it."""


@pytest.fixture
def engine(make_engine):
    return make_engine()


def upload_five(engine):
    files = [(f"{n}.jpg", io.BytesIO(jpeg(n))) for n in range(5)]
    return engine.imports.from_files(files, Target("c", ["roi", "global"])).id


def drain_through_deaths(engine):
    while True:
        try:
            return engine.runner.drain()
        except Death:
            with engine.backend.writing() as db:
                batches.recover(db, true())


def raising(error):
    def fail(*_):
        raise error

    return fail


def assert_a_retry_imports_all(engine, job_id):
    assert (job(engine, job_id).state, job(engine, job_id).tally) == ("failed", {})
    engine.jobs.retry(job_id)
    engine.runner.drain()
    assert job(engine, job_id).tally == {"imported": 5}


@pytest.mark.parametrize("folder", ["thumbnails", "originals"])
def test_trouble_with_our_own_folders_stops_the_job_and_names_them(engine, tmp_path, folder):
    job_id, own = upload_five(engine), tmp_path / "data" / folder
    own.mkdir(exist_ok=True)
    own.rename(tmp_path / "aside")
    own.touch()
    engine.runner.drain()
    assert str(own) in job(engine, job_id).note
    own.unlink()
    (tmp_path / "aside").rename(own)
    assert_a_retry_imports_all(engine, job_id)


@pytest.mark.parametrize("error", [ZeroDivisionError(), Death(), MemoryError()], ids=repr)
def test_a_fault_in_saving_loses_no_upload(engine, monkeypatch, error):
    job_id = upload_five(engine)
    with monkeypatch.context() as patch:
        patch.setattr(thumbnails, "save", raising(error))
        drain_through_deaths(engine)
    assert_a_retry_imports_all(engine, job_id)


@pytest.mark.parametrize(
    ("error", "reason"), [(Death(), "crashed the decoder"), (MemoryError(), "memory")]
)
def test_a_file_that_the_decoder_cannot_survive_is_skipped(engine, monkeypatch, error, reason):
    monkeypatch.setattr(
        content, "decode", lambda data, *_: raising(error)() if data == jpeg(3) else decode(data)
    )
    job_id = upload_five(engine)
    drain_through_deaths(engine)
    assert job(engine, job_id).tally == {"imported": 4, "skipped": 1}
    assert reason in skipped(engine, job(engine, job_id))["3.jpg"]


@pytest.mark.parametrize(
    "bug",
    [
        raising(ZeroDivisionError()),
        raising(Death()),
        lambda: np.zeros(7, np.float32),
        lambda: np.full(Roi.shape, np.nan, np.float32),
        lambda: None,
    ],
    ids=["raises", "crashes", "wrong length", "not finite", "nothing"],
)
def test_a_bug_in_one_method_costs_only_that_method_the_picture(engine, monkeypatch, bug):
    describe, cursed = Roi.describe, decode(jpeg(3)).rgb.tobytes()
    monkeypatch.setattr(
        Roi,
        "describe",
        lambda self, picture, *_: (
            bug() if picture.rgb.tobytes() == cursed else describe(self, picture)
        ),
    )
    job_id = upload_five(engine)
    drain_through_deaths(engine)
    assert job(engine, job_id).tally == {"imported": 5}
    assert like(engine, "3.jpg", "global").round.total == 5
    page = like(engine, "0.jpg", "roi")
    assert (page.round.total, page.coverage.indexed, page.coverage.total) == (4, 4, 5)
    with engine.backend.reading() as db:
        (indexing,) = [each for each in queue.recent(db) if each.title == "Index with roi"]
    assert "method roi" in skipped(engine, indexing)["3.jpg"]


def test_a_query_that_hits_such_a_bug_gets_a_message(engine, monkeypatch, tmp_path):
    engine.import_path(album(tmp_path / "photos"), "c", ["roi"])
    (tmp_path / "query").write_bytes(jpeg(70))
    monkeypatch.setattr(Roi, "describe", lambda *_: np.zeros(7))
    with pytest.raises(MethodError, match=r"not \(402,\)"):
        engine.search("c", tmp_path / "query")


def test_a_cached_vector_of_the_wrong_length_is_made_again(make_engine, redis):
    engine = make_engine(redis_url=redis.url)
    engine.backend.cache.put({features.cache_key(Roi(), content_hash(jpeg(3))): b"short"})
    upload_five(engine)
    engine.runner.drain()
    assert like(engine, "0.jpg").round.total == len(entries(engine)) == 5
