import io

from sqlalchemy import Engine, event

from lookalike.engine import Target
from lookalike.importing.jobs import progress
from lookalike.jobs import execution
from lookalike.library import collections
from tests.support.drawing import jpeg
from tests.support.looking import entries, job
from tests.support.marks import chiefly_on


def upload(engine, files, **options):
    streams = [(name, io.BytesIO(data)) for name, data in files]
    return engine.imports.from_files(streams, Target("c", ["global"]), **options).id


@chiefly_on("sqlite")
def test_an_upload_that_is_cut_off_is_not_done(engine, monkeypatch):
    monkeypatch.setattr(execution, "PAUSE_SECONDS", 0)
    job_id = upload(engine, [("a.jpg", jpeg(1)), (".DS_Store", b"x")], total=4)
    for _ in range(3):
        engine.runner.run_batch()
    assert (job(engine, job_id).waiting, list(entries(engine))) == (True, ["a.jpg"])
    assert "2 of 4 files have arrived" in job(engine, job_id).note

    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    engine.runner.drain()
    assert job(engine, job_id).state == "failed"
    assert "cut off after 2 of 4" in job(engine, job_id).note

    with engine.backend.writing() as db:
        collections.rename(db, collections.named(db, "c"), "renamed")
    upload(engine, [("b.jpg", jpeg(2)), ("c.jpg", jpeg(3))], job_id=job_id, total=4)
    engine.runner.drain()
    assert (job(engine, job_id).state, len(entries(engine, "renamed"))) == ("done", 3)


def test_many_files_of_one_name_take_few_statements_and_are_recognised_again(engine):
    files, statements = [("image.png", jpeg(1) + b"%d" % n) for n in range(400)], []

    def note(_connection, _cursor, statement, *_):
        statements.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        jobs = [upload(engine, part) for part in (files[:200], files[200:], files[100:300])]
    finally:
        event.remove(Engine, "before_cursor_execute", note)
    assert len(statements) < 150
    engine.runner.drain()
    assert sum(job(engine, each).tally.get("imported", 0) for each in jobs) == 400
    assert entries(engine).keys() == {"image.png", *(f"image ({n}).png" for n in range(2, 401))}
