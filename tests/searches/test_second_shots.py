"""A camera's clock tells a second shot from a copy, however alike their pixels are."""

import io

import pytest
from PIL import ExifTags, Image

from lookalike.engine import Example, Query
from lookalike.media import decode
from lookalike.media.metadata import Shot, read_exposure, read_shot
from tests.support import needs
from tests.support.drawing import encoded, photo, write_files
from tests.support.looking import entries

SAME, SCENE = "same picture", "same scene or object"
TIME = "2021:06:05 14:30:20"


def shot(image, time, fraction="", model="EOS R6"):
    exif = Image.Exif()
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "Canon", model
    exif.get_ifd(ExifTags.IFD.Exif).update(
        {ExifTags.Base.DateTimeOriginal: time, ExifTags.Base.SubsecTimeOriginal: fraction}
    )
    return encoded(image, "JPEG", exif=exif, quality=90)


def tiers(engine, data):
    page = engine.searches.start(Query([Example.of_upload(data)]))
    return [(each.picture.name, each.tier) for each in page.results if each.match], page.has_copy


def holding(engine, folder, files):
    engine.import_path(write_files(folder, files), "c", ["keypoints"])
    return engine


def cropped(image):
    return image.crop((10, 10, image.width - 5, image.height - 5))


@pytest.mark.parametrize(
    ("notes", "tier"),
    [
        pytest.param(("2021:06:05 14:30:22",), SCENE, id="two seconds later"),
        pytest.param(("2021:06:05 14:20:00",), SCENE, id="ten minutes earlier"),
        pytest.param((TIME, "47"), SCENE, id="the next of a burst"),
        pytest.param((TIME, "375"), SAME, id="an export"),
        pytest.param((TIME, "37"), SAME, id="with a shorter fraction"),
        pytest.param((TIME, "38"), SAME, id="with a rounded fraction"),
        pytest.param((TIME, "300"), SCENE, id="with a fraction that ends in zeros"),
        pytest.param((TIME, "1e9"), SAME, id="with a broken fraction"),
        pytest.param((TIME,), SAME, id="without the fraction"),
        pytest.param(("2021:06:05 14:30:00",), SCENE, id="on the minute"),
        pytest.param(("2021:06:05 14:45:20",), SAME, id="in another time zone"),
        pytest.param(("2021:06:05 14:31:00", "", "EOS R5"), SAME, id="by another camera"),
        pytest.param(("not a time", "1"), SAME, id="with a broken time"),
    ],
)
def test_the_clock_decides_between_equal_pixels(make_engine, tmp_path, notes, tier):
    engine = holding(make_engine(), tmp_path / "in", {"a.jpg": shot(photo(1), TIME, "375")})
    has_copy = True if tier == SAME else None  # The clock may have been corrected.
    assert tiers(engine, shot(cropped(photo(1)), *notes)) == ([("a.jpg", tier)], has_copy)


def test_a_copy_with_a_corrected_clock_is_explained(make_engine, tmp_path):
    engine = holding(make_engine(), tmp_path / "in", {"a.jpg": shot(photo(1), TIME)})
    data = shot(photo(1), "2021:06:05 14:33:20")
    job = engine.jobs.wait(engine.originals.find([("q.jpg", io.BytesIO(data))], "c").id)
    (row,) = engine.originals.rows(job.id)
    assert (row.verdict, "different times" in row.note) == (SCENE, True)
    page = engine.searches.start(Query([Example.of_upload(data)]))
    assert row.note in engine.searches.explain(page.search.id, page.results[0].picture.id).notes


def test_the_original_goes_ahead_of_a_second_shot_that_agrees_better(make_engine, tmp_path):
    files = {
        "original.jpg": shot(photo(1).reduce(2), TIME),
        "next.jpg": shot(photo(1), "2021:06:05 14:30:21"),
    }
    engine = holding(make_engine(), tmp_path / "in", files)
    found, _ = tiers(engine, shot(cropped(photo(1)), TIME))
    assert found == [("original.jpg", SAME), ("next.jpg", SCENE)]


def test_a_second_shot_is_told_while_its_folder_is_away(make_engine, tmp_path):
    engine = holding(make_engine(), tmp_path / "in", {"a.jpg": shot(photo(1), TIME, "375")})
    (tmp_path / "in").rename(tmp_path / "away")
    assert tiers(engine, shot(photo(1), "2021:06:05 14:30:22"))[0] == [("a.jpg", SCENE)]
    assert tiers(engine, shot(cropped(photo(1)), TIME, "375"))[0] == [("a.jpg", SAME)]


def test_an_offline_example_keeps_its_time(make_engine, tmp_path):
    files = {"a.jpg": shot(photo(1), TIME), "b.jpg": shot(cropped(photo(1)), "2021:06:05 14:30:22")}
    engine = holding(make_engine(), tmp_path / "in", files)
    (tmp_path / "in").rename(tmp_path / "away")
    page = engine.searches.start(Query([Example.of_picture(entries(engine)["a.jpg"])]))
    assert {each.picture.name: each.tier for each in page.results}["b.jpg"] == SCENE


def test_an_example_is_not_read_to_be_compared_with_itself(make_engine, tmp_path):
    engine = holding(make_engine(), tmp_path / "in", {"a.jpg": shot(photo(1), TIME, "375")})
    read = []
    engine.decode_with(decode, read_shot=lambda data: read.append(data) or read_shot(data))
    page = engine.searches.start(Query([Example.of_picture(entries(engine)["a.jpg"])]))
    assert (page.results[0].tier, read) == (SAME, [])


def test_duplicates_heed_a_fraction_of_any_length():
    assert read_exposure(shot(photo(1), TIME, "12345678901"))["fraction"] == "12345678901"


def test_no_real_shot_is_the_original_of_another(make_engine, tmp_path):
    scenes = [sorted(each.glob("*.jpg")) for each in sorted(needs.data_set("ukbench").glob("*/"))]
    firsts = {first.name: first.read_bytes() for first, *_ in scenes}
    engine = holding(make_engine(), tmp_path / "in", firsts)
    queries = [(each[1].name, io.BytesIO(each[1].read_bytes())) for each in scenes]
    tally = engine.jobs.wait(engine.originals.find(queries, "c").id).tally
    assert tally.keys() <= {"same scene only", "not found"}
    assert sum(tally.values()) == len(scenes)


def test_shots_across_midnight_are_told_apart():
    one, other = Shot("X", "2020-12-31T23:59:59"), Shot("X", "2021-01-01T00:00:00")
    assert one.is_other_than(other)
    assert other.is_other_than(one)
    assert not one.is_other_than(one)
