"""A video or a document is one picture, found by any of its frames or pages."""

import shutil

import pytest

from lookalike.derived import features
from lookalike.engine import Engine, Example, Query, Target
from lookalike.media.sequences import video as video_module
from lookalike.settings import Settings
from tests.support import needs
from tests.support.drawing import encoded, write_files
from tests.support.filming import held, page_with, paged, panned, photo, video
from tests.support.looking import entries, paths, skipped

BUS, HORSE, FOOD, FIGURE = 300, 700, 900, 500


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    shots = [frame for each in (100, BUS, HORSE, BUS) for frame in held(photo(each), 4)]
    files = {
        "clip.mp4": video(shots),
        "book.pdf": paged([page_with(photo(each, (170, 110))) for each in (200, FIGURE, 800)]),
        "loop.gif": paged([photo(600), photo(FOOD)], "GIF", duration=500),
        "letter.pdf": (needs.data_set("pdf") / "pdflatex-4-pages.pdf").read_bytes(),
        "still.jpg": encoded(photo(BUS + 1), "JPEG"),
    }
    engine = Engine(Settings(data_dir=tmp_path_factory.mktemp("data")))
    folder = write_files(tmp_path_factory.mktemp("mixed"), files)
    engine.import_path(folder, "c", ["roi", "keypoints", "neural"])
    yield engine
    engine.close()


def search(engine, image, method=None, **filters):
    return engine.searches.start(Query([Example.of_image(image)]), "c", method=method, **filters)


@pytest.mark.parametrize("method", ["auto", "neural", "roi"])
def test_a_file_is_one_result_at_its_best_moment(engine, method):
    page = search(engine, photo(BUS), method)
    best = page.results[0]
    assert sorted(paths(page)) == sorted(entries(engine))
    assert (best.picture.path, best.page, page.total) == ("clip.mp4", None, 5)
    assert sorted([best.time, *(each.time for each in best.hits)]) == [4, 12]
    assert engine.searches.page(page.search.id).results[0] == best
    best = search(engine, photo(FOOD), method).results[0]
    assert (best.picture.path, best.time) == ("loop.gif", 0.5)


def test_a_file_that_is_a_poor_match_lists_no_other_places(engine):
    page = search(engine, photo(HORSE), "neural", q="letter")
    assert (page.is_poor, paths(page), page.results[0].hits) == (True, ["letter.pdf"], [])


def test_a_small_photo_finds_its_page(engine):
    page = search(engine, photo(FIGURE))
    best = page.results[0]
    assert (best.picture.path, best.page, best.time, bool(best.match)) == (
        "book.pdf",
        2,
        None,
        True,
    )
    assert best.region.in_pixels(850, 1100) == pytest.approx((300, 500, 470, 610), abs=10)
    assert engine.searches.explain(page.search.id, best.picture.id).method == "keypoints"


def test_any_frame_can_be_the_query_and_a_mark_takes_out_the_whole_file(engine):
    clip = entries(engine)["clip.mp4"]
    page = engine.searches.start(Query([Example.of_picture(clip).at(time=9.3)]), "c")
    assert (page.results[0].picture, page.results[0].time) == (clip, 9.3)
    assert "clip.mp4" not in paths(engine.searches.refine(page.search.id, [clip.id], []))
    assert engine.pictures.thumbnail(clip.id, time=9.3) == engine.pictures.thumbnail(
        clip.id, time=8
    )
    assert [each.time for each in engine.pictures.positions(clip.id)] == [0, 4, 8, 12]


def test_kinds_and_a_documents_words_are_filters(engine):
    assert engine.pictures.counts("c", "kind") == {"document": 2, "picture": 1, "video": 2}
    assert paths(search(engine, photo(BUS), "neural", kind="picture")) == ["still.jpg"]
    (letter,) = engine.pictures.browse("c", q="gefburn")
    assert (letter.path, letter.pages, len(engine.pictures.text(letter.id))) == ("letter.pdf", 4, 4)
    assert list(engine.maintenance.check()) == []


def test_a_long_video_holds_up_no_other_and_resumes(make_engine, tmp_path, monkeypatch):
    monkeypatch.setattr(video_module, "_PIXELS_AT_ONCE", 1)
    monkeypatch.setattr(features, "_FRAMES_AT_ONCE", 3)
    monkeypatch.setattr("lookalike.derived.indexing._SECONDS_BETWEEN_RELEASES", 0)
    monkeypatch.setattr("lookalike.derived.indexing._CONTENTS_PLANNED_A_SECOND", float("inf"))
    frames = panned([0, 200, 500, 900], 30)
    files = {"long.mp4": video(frames), "short.mp4": video(held(photo(BUS), 1))}
    engine = make_engine(max_file_bytes=1000)
    engine.imports.from_path(write_files(tmp_path / "c", files), Target("c", methods=["roi"]))
    while not any(each.indexed for each in engine.collections.coverage("c")):
        assert engine.runner.run_batch()
    assert paths(search(engine, photo(BUS))) == ["short.mp4"]

    long = entries(engine)["long.mp4"]
    so_far = engine.pictures.positions(long.id)
    for job in engine.jobs.running():
        engine.jobs.cancel(job.id)
    engine = make_engine()
    engine.import_path(tmp_path / "c", "c")
    every = engine.pictures.positions(long.id)
    assert so_far == every[: len(so_far)] != every
    shutil.rmtree(tmp_path / "c")
    late = every[-2].time
    best = search(engine, frames[round(late * 10)]).results[0]
    assert (best.picture.path, best.time, late > 25) == ("long.mp4", late, True)


def test_a_cut_off_file_is_said_to_be_partial(make_engine, database_url, tmp_path):
    data = video(panned([0, 200], 20), "matroska")
    locked = (needs.data_set("pdf") / "libreoffice-writer-password.pdf").read_bytes()
    files = {
        "cut.mkv": data[: len(data) // 2],
        "locked.pdf": locked,
        "a.pdf": paged([photo(1)] * 2),
    }
    engine = make_engine(database_url=database_url)
    job = engine.import_path(write_files(tmp_path / "c", files), "c", ["roi"])
    assert "locked with a password" in skipped(engine, job)["locked.pdf"]
    assert entries(engine)["cut.mkv"].damage.startswith("It is cut off")
    assert sum(each.tally.get("partial", 0) for each in engine.jobs.with_followers(job.id)) == 1
    assert search(engine, photo(0)).total == 2
