"""Finding the original names the very frame, a clip's start or the page; marks keep to those."""

import csv
import io
from contextlib import nullcontext

import av
import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageOps
from sqlalchemy import update

from lookalike.engine import Engine, Example, Query
from lookalike.errors import TooLargeError
from lookalike.library.items import id_of
from lookalike.library.tables import collections
from lookalike.media import decode, excerpts
from lookalike.media.isolation import IsolatedDecoder
from lookalike.methods.keypoints import Likeness, Match
from lookalike.pictures import Box, Position
from lookalike.searches import marking, shown
from lookalike.searches.stored import Round
from lookalike.settings import Settings
from tests.support import needs
from tests.support.drawing import encoded, write_files
from tests.support.filming import held, page_with, paged, panned, photo, video
from tests.support.looking import entries
from tests.support.marks import thorough
from webapp.answers.searches import SearchAnswer

BUS, HORSE, FIGURE, ABSENT = 300, 700, 500, 950


@pytest.fixture(scope="module")
def frames():
    """A still of two seconds, a pan of six, and a still of six."""
    return [*held(photo(BUS), 2), *panned([0, 200, 900], 6), *held(photo(HORSE), 6)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, frames):
    files = {
        "film.mp4": video(frames),
        "bikes.mp4": (needs.data_set("video") / "bikes.mp4").read_bytes(),
        "book.pdf": paged([page_with(photo(each)) for each in (210, FIGURE)]),
        "letter.pdf": (needs.data_set("pdf") / "pdflatex-4-pages.pdf").read_bytes(),
        "horse.jpg": encoded(photo(HORSE), "JPEG"),
    }
    return write_files(tmp_path_factory.mktemp("files"), files)


@pytest.fixture(scope="module")
def engine(tmp_path_factory, folder):
    engine = Engine(Settings(data_dir=tmp_path_factory.mktemp("data")))
    engine.import_path(folder, "c", ["roi", "keypoints"])
    yield engine
    engine.close()


def search(engine, query):
    if not isinstance(query, Example):
        query = Example.of_upload(query) if isinstance(query, bytes) else Example.of_image(query)
    return engine.searches.start(Query([query]), "c")


def verdict(page):
    best = page.results[0]
    return best.picture.path, best.tier, best.time


def frame_of(path, number):
    with av.open(path) as container:
        return next(f for n, f in enumerate(container.decode(video=0)) if n == number).to_image()


def test_a_frame_between_the_indexed_ones_is_found_at_its_very_time(engine, folder):
    indexed = [each.time for each in engine.pictures.positions(entries(engine)["bikes.mp4"].id)]
    assert min(abs(each - 2.24) for each in indexed) > 0.2
    query = ImageOps.mirror(frame_of(folder / "bikes.mp4", 56).crop((100, 20, 540, 250)))
    assert verdict(search(engine, query)) == ("bikes.mp4", Likeness.PICTURE, 2.24)


def test_absence_is_claimed_only_if_the_promising_moments_were_read(engine, folder, monkeypatch):
    assert search(engine, photo(ABSENT)).has_copy is False
    monkeypatch.setattr(excerpts, "_CPU_SECONDS", -1)
    with pytest.raises(TooLargeError, match="too long"):
        excerpts.excerpt(folder / "film.mp4", 3, 4)
    assert search(engine, frame_of(folder / "bikes.mp4", 56)).has_copy is not False
    assert search(engine, photo(ABSENT)).has_copy is None


def test_an_isolated_excerpt_is_the_same(folder):
    with IsolatedDecoder(200 * 10**6, 60, lambda _: nullcontext()) as decoder:
        found = decoder.excerpt(folder / "film.mp4", 3, 4)
    assert list(found) == pytest.approx(np.linspace(3, 4, 11))
    np.testing.assert_equal(found, excerpts.excerpt(folder / "film.mp4", 3, 4))


def test_a_stored_frame_or_page_is_itself(engine):
    film, letter = (Example.of_picture(entries(engine)[n]) for n in ("film.mp4", "letter.pdf"))
    page = search(engine, film.at(time=12.5))
    assert (*verdict(page), page.has_copy) == ("film.mp4", Likeness.PICTURE, 12.5, True)
    assert (page.results[0].distance, page.results[1].picture.path) == (0, "horse.jpg")
    assert search(engine, letter.at(page=3)).results[0].page == 3


def test_a_page_drawn_at_another_size_is_the_same_picture(engine, folder):
    with pdfium.PdfDocument(folder / "letter.pdf") as letter:
        best = search(engine, letter[2].render(1.5).to_pil()).results[0]
    assert (best.picture.path, best.page, best.tier) == ("letter.pdf", 3, Likeness.PICTURE)


@pytest.mark.parametrize(("start", "stop", "black"), [thorough(43, 70, 0), (65, 130, 5)])
def test_a_clip_finds_where_it_starts(engine, frames, start, stop, black):
    """The second begins in black, and ends in a still that is also there as a photo."""
    cut = [Image.new("RGB", frames[0].size)] * black + frames[start + black : stop]
    page = search(engine, video([each.resize((240, 144)) for each in cut]))
    assert verdict(page) == ("film.mp4", Likeness.PICTURE, pytest.approx(start / 10, abs=0.11))
    assert Likeness.PICTURE not in [each.tier for each in page.results[1:]]
    assert engine.searches.explain(page.search.id, page.results[0].picture.id).distance < 0.3


@pytest.mark.thorough
def test_a_clip_in_another_order_is_no_cut(engine, frames):
    assert verdict(search(engine, video(frames[75:25:-1])))[:2] == ("film.mp4", Likeness.SCENE)


@pytest.mark.thorough
def test_a_visitors_clips_share_the_limit_on_examples(engine, frames, monkeypatch):
    engine.collections.publish("c")
    times = set()

    def counting(data, *arguments):
        if isinstance(getattr(data, "file", None), bytes):
            times.add((data.file, data.position))
        return decode(data, *arguments)

    monkeypatch.setattr(engine.backend.decoders, "decode", counting)
    clips = [Example.of_upload(video(frames[start : start + 15])) for start in (30, 50)]
    page = engine.for_visitors().searches.start(Query(clips), "c")
    assert (page.results[0].picture.path, len(times)) == ("film.mp4", 2)  # And the two posters.


def test_a_batch_names_times_and_pages(engine, frames, tmp_path):
    queries = {
        "1.png": encoded(frames[47]),
        "2.mp4": video(frames[30:45]),
        "3.pdf": paged([photo(FIGURE)]),
        "4.png": encoded(photo(ABSENT)),
    }
    job = engine.jobs.wait(engine.originals.find([write_files(tmp_path, queries)], "c").id)
    text = engine.originals.to_csv(engine.originals.rows(job.id))
    header, *rows = csv.reader(io.StringIO(text))
    assert header[6:] == ["note", "copies", "time", "page"]
    assert [(row[1], *row[8:]) for row in rows] == [
        (Likeness.PICTURE, "4.7", ""),
        (Likeness.PICTURE, "3.0", ""),
        (Likeness.PICTURE, "", "2"),
        ("none", "", ""),
    ]


def test_a_batch_does_not_judge_a_clip_whose_video_is_away(engine, folder, frames, tmp_path):
    queries = write_files(tmp_path / "queries", {"clip.mp4": video(frames[75:25:-1])})
    away = (folder / "film.mp4").rename(tmp_path / "film.mp4")
    try:
        job = engine.jobs.wait(engine.originals.find([queries], "c").id)
    finally:
        away.rename(folder / "film.mp4")
    (row,) = engine.originals.rows(job.id)
    assert (row.verdict, "film.mp4 at 0:0" in row.note) == ("unknown", True)


def test_the_api_keeps_a_matchs_workings_to_itself(engine, frames):
    (result, *_) = SearchAnswer.of(search(engine, frames[0])).model_dump()["results"]
    assert vars(Match.of_itself(0)).keys() - result["match"].keys() == {
        "others",
        "clip_time",
        "frame_time",
        "is_second_shot",
    }


def test_a_mark_stands_for_the_frame_that_was_shown(engine, frames):
    film = entries(engine)["film.mp4"]
    page = search(engine, Example.of_picture(film).at(time=13))
    refined = engine.searches.refine(page.search.id, [film.id])
    assert refined.round.position_of(film.hash) == Position(13)
    revised = engine.searches.revise(page.search.id, Query([Example.of_image(photo(BUS))]))
    match = revised.round.findings.matches[id_of(entries(engine)["horse.jpg"].hash)]
    assert match.example is None
    assert film.id not in [each.picture.id for each in revised.results]
    assert not engine.searches.start_over(page.search.id).round.positions


def test_a_moved_region_lies_on_the_frame_that_was_shown(make_engine, frames, tmp_path):
    engine = make_engine()
    files = {"film.mp4": video([frames[0]] * 10 + [frames[-1]] * 10), "a.png": encoded(photo(1))}
    engine.import_path(write_files(tmp_path / "c", files), "c", ["keypoints", "objects"])
    film, box = entries(engine)["film.mp4"], Box(0.25, 0.25, 0.75, 0.75)
    page = search(engine, photo(HORSE + 1))
    assert verdict(page)[::2] == ("film.mp4", 1)
    engine.searches.move_regions(page.search.id, {film.id: box})
    assert engine.searches.page(page.search.id).results[0].region == box
    engine.searches.refine(page.search.id, [film.id])
    revised = engine.searches.revise(page.search.id, Query([Example.of_image(photo(BUS + 1))]))
    prepared, round = engine.searches._open(revised.search.id, None)
    (mark,) = marking.probes(engine.backend, prepared.plan, round, prepared.query)
    expected = np.asarray(photo(HORSE).crop((80, 48, 240, 144)).convert("L"), int)
    assert np.abs(mark.probe.grey - expected).mean() < 8


def test_frames_that_await_consent_are_not_searched_for_a_visitor(make_engine, tmp_path):
    frames = panned([0, 200], 1)
    engine, folder, methods = make_engine(), tmp_path / "files", ["roi", "keypoints"]
    # A long picture's tiles make the search look at parts.
    write_files(folder, {"long.jpg": encoded(photo(BUS, (1000, 200)), "JPEG")})
    engine.import_path(folder, "c", methods)
    with engine.backend.writing() as db:
        db.execute(update(collections).values(awaits_consent=True))
    engine.collections.publish("c")
    write_files(folder, {"loop.gif": paged(frames, "GIF")})
    for name in ("private", "c"):
        engine.import_path(folder, name, methods)
    hash = entries(engine)["loop.gif"].hash

    def sees_later_frames(user):
        """Whether a match lies on one, and whether a mark may count by one."""
        times = [each.time for each in search(user, frames[5]).results if each.match]
        backend = engine.backend if user is engine else engine.backend.for_visitors(lambda _: [])
        with backend.reading() as db:
            return 0.5 in times, len(shown.items_of(db, Round(), [hash])[hash]) > 1

    assert sees_later_frames(engine) == (True, True)
    assert sees_later_frames(engine.for_visitors()) == (False, False)
