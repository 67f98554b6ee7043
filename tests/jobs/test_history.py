import io

from sqlalchemy import func, select

from lookalike.engine import Outcome, Target
from lookalike.importing.jobs import history
from lookalike.jobs import queue
from lookalike.jobs.tables import job_files
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import stored_files


def test_old_jobs_and_repeated_lists_are_pruned_but_waiting_uploads_stay(
    engine, tmp_path, monkeypatch
):
    monkeypatch.setattr(history, "JOBS_KEPT", 6)
    files = [("only copy.jpg", io.BytesIO(jpeg(70)))]
    stopped = engine.imports.from_files(files, Target("c", ["global"])).id
    engine.jobs.cancel(stopped)
    folder = write_files(album(tmp_path / "photos"), {f"{n}.xmp": b"x" for n in range(30)})
    engine.import_path(folder, "c")
    engine.evaluate("c", "global")
    rescans = [engine.import_path(folder, "c") for _ in range(10)]
    with engine.backend.reading() as db:
        left = queue.recent(db, limit=100)
        assert db.scalar(select(func.count()).select_from(job_files)) == 1 + 3 * 30
    assert [each.id for each in left[:6]] == [each.id for each in rescans[:-7:-1]]
    assert [each.title for each in left[6:]] == ["Standard evaluation of global", "Import uploads"]
    assert len(engine.jobs.files(rescans[-1].id, Outcome.SIDECAR)) == 30

    before = len(stored_files(engine))
    engine.jobs.discard(stopped)
    assert len(stored_files(engine)) == before - 1
