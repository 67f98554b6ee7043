"""A run's figures, whatever happens around it."""

import io

import pytest
from PIL import Image

from lookalike.errors import LookalikeError
from tests.support.drawing import album, encoded, jpeg, scene, write_files
from tests.support.looking import entries


@pytest.mark.parametrize("protocol", ["standard", "feedback", "occlusion"])
def test_a_run_measures_the_collection_as_it_was(engine, tmp_path, protocol):
    folder = write_files(album(tmp_path / "photos", 8), {"b/twin.jpg": jpeg(0)})
    engine.import_path(folder, "c", ["global"])
    before = engine.evaluate("c", "global", protocol, k=2)
    job = engine.evaluations.start("c", "global", protocol, k=2)
    for path in ("b/twin.jpg", "b/3.jpg"):
        engine.pictures.remove(entries(engine)[path].id)
    engine.import_path(write_files(folder, {"a/new.jpg": jpeg(40)}), "c")
    after = engine.evaluations.report(engine.jobs.wait(job.id).id)
    assert (after.figures, after.snapshot) == (before.figures, before.snapshot)
    assert engine.evaluate("c", "global").snapshot != before.snapshot


@pytest.mark.parametrize("protocol", ["invariance", "occlusion"])
def test_a_run_fails_while_its_folder_is_offline_and_retry_finishes_it(
    lined_up, tmp_path, protocol
):
    expected = lined_up.evaluate("c", "global", protocol, queries=2)
    (tmp_path / "photos").rename(tmp_path / "away")
    job = lined_up.evaluations.start("c", "global", protocol, queries=2)
    with pytest.raises(LookalikeError, match="offline"):
        lined_up.jobs.wait(job.id)
    (tmp_path / "away").rename(tmp_path / "photos")
    lined_up.jobs.retry(job.id)
    assert lined_up.evaluations.report(lined_up.jobs.wait(job.id).id).figures == expected.figures


def test_a_refused_run_starts_nothing(lined_up):
    for methods, protocol in ((["global", "roi"], "standard"), (["global", "line"], "occlusion")):
        with pytest.raises(LookalikeError):
            lined_up.evaluations.start_several("c", methods, protocol)
    assert lined_up.evaluations.all() == []


def test_a_class_that_was_found_at_once_is_no_failure_of_feedback(make_engine, tmp_path):
    files = {f"same/{n}.jpg": encoded(scene(0), "JPEG", quality=90 + n) for n in range(2)}
    files |= {f"various/{n}.jpg": jpeg(n) for n in range(1, 8)}
    (engine := make_engine()).import_path(write_files(tmp_path / "p", files), "c", ["global"])
    report = engine.evaluate("c", "global", "feedback", k=2)
    assert (report.queries, {each.label for each in report.worst}) == (7, {"various"})


def test_a_worst_query_of_occlusion_is_the_half_that_was_scored(lined_up):
    run = lined_up.evaluate("c", "global", "occlusion", queries=2).run_id
    width, height = Image.open(io.BytesIO(lined_up.evaluations.worst_thumbnail(run, 0))).size
    assert width * height == 120 * 80 / 2
