"""Duplicates among videos and documents."""

import io
import math
import shutil
import time
from unittest.mock import Mock

import av
import numpy as np
import pypdfium2 as pdfium
import pytest
import tifffile
from PIL import Image, ImageDraw, ImageEnhance, ImageFont
from sqlalchemy import insert, select, update

from lookalike.derived import time_limit
from lookalike.duplicates import detection, trait_store
from lookalike.duplicates.sequences import files
from lookalike.duplicates.sequences.progress import Progress
from lookalike.duplicates.tables import compared, relations
from lookalike.engine import Example, Query, Target, steps
from lookalike.jobs import queue
from lookalike.library.tables import contents, features, items
from lookalike.media.sequences import ReadError
from lookalike.media.traits import read_streamed_traits
from tests.support import needs
from tests.support.drawing import encoded, write_files
from tests.support.filming import SIZE, held, page_with, paged, panned, photo, video
from tests.support.marks import chiefly_on
from webapp import terminal


def plans(groups):
    """Return each group's kept names and its spares' names."""
    return sorted(
        (sorted(e.picture.name for e in group.kept), sorted(e.picture.name for e in group.spares))
        for group in groups
    )


def run_until(engine, condition):
    """Work a batch at a time. A job may be waiting for a moment."""
    for _ in range(1000):
        if condition():
            return
        if not steps.run_batch(engine.backend):
            time.sleep(0.05)
    pytest.fail("The work never got there.")


def smaller(frames):
    return [each.resize((160, 96)) for each in frames]


def noise(seed, seconds=2):
    """Return a hiss without high notes, at 16,000 samples a second."""
    samples = np.random.default_rng(seed).normal(0, 0.3, 16_000 * seconds)
    return np.convolve(samples, np.hanning(12) / 6, "same").astype(np.float32)


def dubbed(silent, *tracks, codec="aac", format="mp4"):
    with (
        av.open(io.BytesIO(silent)) as source,
        av.open(file := io.BytesIO(), "w", format=format) as container,
    ):
        picture = container.add_stream_from_template(source.streams.video[0])
        streams = [container.add_stream(codec, 16_000, layout="mono") for _ in tracks]
        for packet in source.demux(video=0):
            if packet.dts is not None:
                packet.stream = picture
                container.mux(packet)
        for stream, track in zip(streams, tracks, strict=True):
            samples = av.AudioFrame.from_ndarray(track[None], "fltp", "mono")
            samples.sample_rate, samples.pts = 16_000, 0
            container.mux([*stream.encode(samples), *stream.encode()])
    return file.getvalue()


@pytest.fixture
def agree(tmp_path):
    """Compare two files to their ends, a stretch at a time."""

    def agree_(one, other, size=SIZE):
        write_files(tmp_path, {"one": one, "other": other})
        progress = Progress()
        while not progress.is_finished:
            if not files.carry_on(tmp_path / "one", tmp_path / "other", size, progress, 0):
                return False
        return True

    return agree_


@pytest.mark.parametrize("at", [0, 9, 19])
def test_one_small_change_in_one_frame_tells_two_videos_apart(agree, at):
    frames = panned([1, 2], 2)
    original = video(frames)
    assert agree(original, video(smaller(frames), "matroska"), (160, 96))
    ImageDraw.Draw(frames[at]).rectangle((150, 80, 162, 92), "magenta")
    assert not agree(original, video(frames))


def test_a_change_is_found_in_any_stretch_of_a_long_video(agree):
    frames = smaller(panned([1, 2, 3], 70, rate=1))
    original = video(frames, rate=1)
    assert agree(original, video(frames, "mpegts", rate=1), (160, 96))
    for at in (30, 69):  # The first frame of the second stretch, and the last of all.
        changed = [*frames[:at], photo(7, (160, 96)), *frames[at + 1 :]]
        assert not agree(original, video(changed, rate=1), (160, 96))


def test_two_clips_of_an_empty_scene_are_not_copies(agree):
    def filmed(seed):
        grain = np.random.default_rng(seed).normal(0, 4, (15, 96, 160, 1))
        frames = (np.asarray(photo(1, (160, 96))) + grain).clip(0, 255).astype(np.uint8)
        return [av.VideoFrame.from_ndarray(each).to_image() for each in frames]

    assert agree(video(filmed(1)), video(filmed(1), "matroska"), (160, 96))
    assert not agree(video(filmed(1)), video(filmed(2)), (160, 96))


def test_sound_is_compared_across_codecs_and_to_its_end(agree):
    silent, sound = video(smaller(panned([1, 2], 2))), noise(1, 3)
    original = dubbed(silent, sound)
    assert agree(original, dubbed(silent, sound, codec="flac", format="matroska"), (160, 96))
    assert not agree(original, dubbed(silent, noise(2, 3)), (160, 96))
    assert not agree(original, dubbed(silent, sound[:36_000]), (160, 96))
    sound[16_000:20_000] += noise(3)[:4000] / 2
    assert not agree(original, dubbed(silent, sound), (160, 96))


def test_a_crushed_copy_of_a_real_clip_is_its_spare_and_results_show_the_keeper(
    make_engine, take_in
):
    real = {path.name: path.read_bytes() for path in needs.data_set("video").glob("carphone*")}
    (group,) = take_in(engine := make_engine(), real)
    assert plans([group]) == [(["carphone_pristine.mp4"], ["carphone_distorted.mp4"])]
    engine.jobs.wait(engine.collections.add_method("c", "roi")[0].id)
    spare = group.spares[0].picture
    near_spare = Image.open(io.BytesIO(engine.pictures.thumbnail(spare.id))).crop((2, 2, 190, 142))
    (result,) = engine.search("c", near_spare, method="roi").results
    assert (result.picture, result.copies) == (group.keeper, [spare])
    own = engine.searches.start(Query([Example.of_picture(spare)]), "c", method="roi")
    assert [each.picture for each in own.results] == [spare]


def test_a_copy_in_the_other_colour_matrix_has_the_same_tones_and_a_graded_one_has_not(tmp_path):
    def tones(frames):
        write_files(tmp_path, {"one": original, "other": video(frames)})
        progress = Progress()
        agrees = files.carry_on(tmp_path / "one", tmp_path / "other", (160, 96), progress, math.inf)
        return agrees and not progress.is_retouched

    # Neither states its matrix, so the large one is read as BT.709 and the small one as BT.601.
    green = [
        Image.blend(each, Image.new("RGB", SIZE, "#20c020"), 0.6) for each in panned([1, 2], 0.3)
    ]
    original, small = video([each.resize((1200, 720)) for each in green]), smaller(green)
    assert tones(small)
    for change in (ImageEnhance.Color, ImageEnhance.Brightness):
        assert not any(tones([change(each).enhance(by) for each in small]) for by in (0.85, 1.15))


def test_a_clock_that_was_never_set_is_no_date(make_engine, take_in):
    frames = panned([1, 2], 0.5)
    unset = video(smaller(frames), "matroska", tags={"date": "1970-01-01T00:00:00Z"})
    assert plans(take_in(make_engine(), {"a.mp4": video(frames), "b.mkv": unset})) == [
        (["a.mp4"], ["b.mkv"])
    ]


def test_a_read_error_leaves_a_pair_to_the_next_run(make_engine, take_in, monkeypatch):
    def fail(*_):
        raise ReadError("The file can't be read: Input/output error.")

    engine, frames = make_engine(), smaller(panned([1, 2], 0.5))
    with monkeypatch.context() as failing:
        failing.setattr(files, "carry_on", fail)
        assert not take_in(engine, {"a.mp4": video(frames), "b.mkv": video(frames, "matroska")})
    assert take_in(engine, {})


def test_a_videos_traits_are_read_under_the_time_limit(make_engine, take_in, monkeypatch):
    def read(*arguments):
        limits.append(timer.method_calls[-1][0])
        return read_streamed_traits(*arguments)

    limits, timer, frames = [], Mock(), smaller(panned([1, 2], 0.5))
    monkeypatch.setattr(time_limit, "faulthandler", timer)
    monkeypatch.setattr(time_limit, "_seconds", 60)
    monkeypatch.setattr(trait_store, "read_streamed_traits", read)
    take_in(make_engine(), {"a.mp4": video(frames), "b.mkv": video(frames, "matroska")})
    assert limits == ["dump_traceback_later"] * 2


def test_an_import_prints_the_last_count_of_groups(make_engine, take_in, folder, capsys):
    engine = make_engine()
    take_in(engine, {f"{q}.jpg": encoded(photo(5), "JPEG", quality=q) for q in (50, 90)})
    again = engine.jobs.wait(engine.duplicates.find("c").id)
    with engine.backend.writing() as db:
        queue.add_children(db, engine.jobs.get(1), [again.id])
    terminal.show_import(engine, 1)
    assert "Find duplicates: 1 group of copies" in capsys.readouterr().out


def test_a_spare_has_nothing_that_its_keeper_lacks(make_engine, take_in):
    def pair(number, seconds=1):
        frames = panned([number, number + 1], seconds, rate=20)
        return video(frames[::2]), smaller(frames)

    made = {}
    large, small = pair(10, 2)
    small = video(small[::2])
    made |= {"a.mp4": large, "a-1.mp4": dubbed(small, noise(1)), "a-2.mp4": dubbed(small, noise(2))}
    large, small = pair(20, 2)
    made |= {"b.mp4": dubbed(large, noise(1))}
    made |= {"b-tracks.mp4": dubbed(video(small[::2]), noise(1), noise(2))}
    large, small = pair(30)
    made |= {"c.mp4": large, "c-smooth.mp4": video(small, rate=20)}
    large, small = pair(40)
    made |= {"d.mp4": large, "d-placed.mp4": video(small[::2], tags={"location": "+48.8+002.3/"})}
    made |= {"e.mp4": video(held(photo(50), 1)), "e-long.mp4": video(smaller(held(photo(50), 1.2)))}
    groups = take_in(make_engine(), made)
    assert [each for group in groups for each in group.spares] == []
    reasons = {each.picture.name: each.reason for group in groups for each in group.kept}
    assert [reasons[name] for name in reasons.keys() & {"a-1.mp4", "a-2.mp4"}] == ["It has sound."]
    assert reasons["b-tracks.mp4"] == "It has further sound tracks."
    assert reasons["c-smooth.mp4"] == "It has a higher frame rate."
    assert reasons["d-placed.mp4"] == "It has a position."


def test_votes_find_a_copy_among_many_clips_of_one_length(make_engine, take_in, monkeypatch):
    monkeypatch.setattr("lookalike.duplicates.candidates._BY_HASH", 0)
    made = {f"{n}.mp4": video([photo(n), photo(n + 1)], rate=1) for n in (100, 300, 500)}
    made["300.mkv"] = video([photo(300), photo(301)], "matroska", rate=1)
    (group,) = take_in(make_engine(), made)
    assert sorted(each.name for each in group.pictures) == ["300.mkv", "300.mp4"]


def invoice(total):
    page = page_with(photo(3))
    ImageDraw.Draw(page).text((600, 1000), total, "black", ImageFont.load_default(13))
    return page


def resaved(data, change=lambda document: None):
    change(document := pdfium.PdfDocument(data))
    document.save(file := io.BytesIO())
    document.close()
    return file.getvalue()


def test_small_print_on_any_page_tells_two_documents_apart(agree):
    one, other = ([page_with(photo(1)), invoice(total)] for total in ("1,380.00", "1,880.00"))
    assert agree(paged(one, "TIFF"), paged(one, "TIFF", compression="tiff_lzw"))
    assert not agree(paged(one, "TIFF"), paged(other, "TIFF"))
    assert not agree(paged(one[1:]), paged(other[1:]))


def test_a_pdf_is_spare_only_if_nothing_is_lost(make_engine, take_in):
    def attach(document):
        document.new_attachment("data.csv").set_data(b"1,2")

    scan = paged([invoice("1,380.00")], creationDate=None, modDate=None, title="Invoice")
    made = {"a.pdf": scan, "b.pdf": resaved(scan), "attached.pdf": resaved(scan, attach)}
    made["other.pdf"] = resaved(scan, lambda each: each.new_attachment("x").set_data(b"3"))
    made["page.png"] = encoded(invoice("1,380.00"))
    assert plans(take_in(make_engine(), made)) == [
        (["attached.pdf", "other.pdf"], ["a.pdf", "b.pdf"])
    ]


def test_a_stack_of_measurements_is_spare_only_of_an_identical_file(make_engine, take_in):
    def stack(change):
        pages = np.stack([np.asarray(photo(n), np.float32) / 255 for n in (1, 2)])
        pages[1, 9, 9] += change  # Too little to show in 8 bits.
        tifffile.imwrite(file := io.BytesIO(), pages, photometric="rgb", metadata=None)
        return file.getvalue()

    made = {"a.tif": stack(0), "b.tif": stack(1e-6)}
    assert plans(take_in(make_engine(), made)) == [(["a.tif", "b.tif"], [])]


def test_spare_videos_are_moved_and_put_back_and_stills_stay_apart(
    engine, take_in, folder, tmp_path
):
    frames = panned([1, 2], 1)
    made = {"clip.mp4": video(frames), "clip.mkv": video(smaller(frames), "matroska")}
    made |= {"first.png": encoded(frames[0]), "clip.gif": paged(frames[:3], "GIF")}
    made |= {"a.pdf": (pdf := paged([photo(4)])), "more/a.pdf": pdf}
    assert plans(take_in(engine, made)) == [(["a.pdf"], ["a.pdf"]), (["clip.mp4"], ["clip.mkv"])]
    assert engine.duplicates.groups("c", similar=True) == []
    assert ",1.0,no," in engine.duplicates.plan_csv("c")
    engine.duplicates.accept("c")
    moved = engine.duplicates.move_spares("c", tmp_path / "spares")
    assert (len(moved.paths), moved.left) == (2, [])
    assert not (folder / "clip.mkv").exists()
    engine.duplicates.undo_move(tmp_path / "spares")
    assert {name: (folder / name).read_bytes() for name in made} == made
    assert len(engine.duplicates.groups("c")) == 2


@chiefly_on("sqlite")
def test_stills_are_grouped_while_long_videos_are_compared(engine, take_in, folder, monkeypatch):
    def names():
        return sorted(group.keeper.name for group in engine.duplicates.groups("c"))

    def is_begun():
        with engine.backend.reading() as db:
            return any(db.scalars(select(relations.c.progress)))

    def jpegs(n):
        return {f"{n}{end}.jpg": encoded(photo(n), "JPEG", quality=q) for end, q in ends.items()}

    ends = {"": 90, "-poor": 50}
    monkeypatch.setattr(detection, "SECONDS_A_BATCH", 0)
    frames = smaller(held(photo(1), 100, 0.25) + held(photo(2), 400, 0.25))
    made = {"a.mp4": video(frames, rate=1), "b.mp4": video(frames, rate=1, tags={"comment": "b"})}
    engine.imports.from_path(
        write_files(folder, made | jpegs(5)), Target("c", methods=["keypoints"])
    )
    run_until(engine, is_begun)
    assert names() == ["5.jpg"]
    engine.imports.from_path(write_files(folder, jpegs(6)), Target("c", methods=["keypoints"]))
    run_until(engine, lambda: len(names()) > 1)
    assert names() == ["5.jpg", "6.jpg"]
    run_until(engine, lambda: len(names()) > 2)


@chiefly_on("sqlite")
def test_stills_are_grouped_while_a_long_video_is_described(engine, folder, monkeypatch):
    def count(table):
        with engine.backend.reading() as db:
            return len(db.scalars(select(table.c.hash)).all())

    monkeypatch.setattr("lookalike.derived.features._FRAMES_AT_ONCE", 1)
    monkeypatch.setattr("lookalike.jobs.execution.PAUSE_SECONDS", 0)
    target = Target("c", methods=["keypoints"])
    made = {"a.mp4": video([photo(n, (160, 96)) for n in range(100, 900, 40)], rate=1)}
    engine.imports.from_path(write_files(folder, made), target)
    run_until(engine, lambda: count(features))
    made = {f"{q}.jpg": encoded(photo(5), "JPEG", quality=q) for q in (50, 90)}
    engine.imports.from_path(write_files(folder, made), target)
    run_until(engine, lambda: engine.duplicates.groups("c"))
    assert count(features) < count(items)


@chiefly_on("sqlite")
def test_offline_and_partial_videos_are_undecided(engine, take_in, folder):
    def kinds():
        engine.jobs.wait(engine.duplicates.find("c").id)
        with engine.backend.reading() as db:
            return db.scalars(select(relations.c.kind)).all()

    def forget(**values):
        with engine.backend.writing() as db:
            db.execute(update(relations).values(kind="undecided"))
            db.execute(update(contents).values(**values))

    frames = smaller(panned([1, 2], 1))
    assert take_in(engine, {"a.mp4": video(frames), "b.mkv": video(frames, "matroska")})
    forget(damage="It is cut off.")
    assert kinds() == ["undecided"]
    forget(damage=None)
    shutil.move(folder, away := folder.with_name("away"))
    assert kinds() == ["undecided"]
    shutil.move(away, folder)
    assert kinds() == ["copies"]


@chiefly_on("sqlite")
def test_an_animation_that_was_taken_for_a_still_is_compared_again(engine, take_in):
    frames = smaller(panned([1, 2], 0.4))
    made = {"a.png": paged(frames, "PNG"), "b.png": paged(frames, "PNG", compress_level=1)}
    made |= {"c.png": paged([*frames[:3], frames[0]], "PNG"), "first.png": encoded(frames[0])}
    (group,) = take_in(engine, made)
    assert sorted(each.name for each in group.pictures) == ["a.png", "b.png"]
    with engine.backend.writing() as db:
        still = db.scalar(select(contents.c.hash).where(contents.c.kind == "picture"))
        one, other = sorted([still, group.keeper.hash])
        row = {"one": one, "other": other, "kind": "similar", "view": 1}
        db.execute(insert(relations), row | {"collection_id": group.keeper.collection_id})
        db.execute(update(compared).values(position=-1))  # As after being indexed again.
    assert len(take_in(engine, {})) == 1
    assert engine.duplicates.groups("c", similar=True) == []
