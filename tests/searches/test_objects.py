"""Which queries `auto` takes for objects, and what marks then teach."""

from dataclasses import astuple

import pytest
from PIL import Image

from lookalike.engine import Engine, Example, Query
from lookalike.pictures import Box, Selection
from lookalike.settings import Settings
from tests.support import needs
from tests.support.looking import entries, paths

PLACE, OTHER_PLACE = Box(0.6, 0.1, 0.9, 0.4), Box(0.1, 0.55, 0.4, 0.85)
BUS, FLOWER, MOUNTAIN, DINOSAUR = 300, 600, 800, 400


def file(number):
    return needs.data_set("wang/image.orig") / f"{number}.jpg"


def scene(ground, *things):
    image = Image.open(file(ground)).resize((600, 400))
    for number, box in things:
        left, top, right, bottom = box.in_pixels(*image.size)
        image.paste(Image.open(file(number)).resize((right - left, bottom - top)), (left, top))
    return image


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    scene(MOUNTAIN + 3, (BUS + 1, PLACE), (FLOWER + 1, OTHER_PLACE)).save(folder / "both.jpg")
    scene(MOUNTAIN + 4, (BUS + 2, PLACE)).save(folder / "bus.jpg")
    scene(MOUNTAIN + 5, (FLOWER + 2, PLACE)).save(folder / "flower.jpg")
    for number in range(6, 12):
        scene(MOUNTAIN + number).save(folder / f"mountain{number}.jpg")
    engine = Engine(Settings(data_dir=tmp_path_factory.mktemp("data")))
    engine.import_path(folder, "c", ["neural", "keypoints", "objects"])
    yield engine
    engine.close()


def test_a_box_or_a_single_object_is_ranked_by_regions_and_a_scene_is_not(engine):
    boxed = Example.of_image(scene(DINOSAUR, (BUS + 17, PLACE))).selecting(Selection(PLACE))
    queries = [Query([each]) for each in (boxed, Example.of_file(file(BUS + 17)))]
    for query in queries:
        page = engine.searches.start(query, "c")
        assert (page.search.method, page.ranked_by, page.is_poor) == ("auto", "objects", False)
        assert set(paths(page)[:2]) == {"both.jpg", "bus.jpg"}
        assert engine.searches.page(page.search.id).ranked_by == "objects"
    queries += [Query([Example.of_file(file(each))]) for each in (MOUNTAIN + 20, DINOSAUR)]
    pages = engine.searches.preview_each(queries, "c")
    assert [each.ranked_by for each in pages] == ["objects", "objects", "neural", "neural"]


def test_a_tag_from_a_box_asks_about_regions_and_learns_the_object(engine):
    page = engine.search("c", scene(DINOSAUR, (BUS + 17, PLACE)), selection=Selection(PLACE))
    assert engine.tags.create("Bus", page.search.id).method == "objects"
    asked = {each.picture.path: each for each in engine.tags.questions("Bus")}
    assert asked["both.jpg"].region.middle == pytest.approx(PLACE.middle, abs=0.1)
    engine.tags.mark("Bus", [asked["both.jpg"].picture.id], [asked["flower.jpg"].picture.id])
    assert {each.path for each in engine.tags.pictures("Bus")} == {"both.jpg", "bus.jpg"}
    engine.tags.delete("Bus")


def test_nothing_is_close_to_an_object_that_is_not_there(engine):
    query = Query([Example.of_file(file(DINOSAUR)).selecting(Selection(Box(0.1, 0.1, 0.9, 0.9)))])
    assert engine.searches.start(query, "c").is_poor


def test_auto_looks_again_at_the_best_regions_and_moves_none_away(engine):
    query = Query([Example.of_file(file(BUS + 1)).selecting(Selection(Box(0.05, 0.1, 0.95, 0.9)))])
    first, again = (
        {r.picture.path: r.distance for r in engine.searches.start(query, "c", method=m).results}
        for m in ("objects", "auto")
    )
    assert again["bus.jpg"] < first["bus.jpg"]
    assert all(again[path] <= first[path] for path in first.keys() - {"both.jpg"})


def test_a_box_with_options_stays_with_the_method_that_takes_them(engine, tmp_path):
    scene(DINOSAUR + 1).save(tmp_path / "shape.jpg")
    engine.import_path(tmp_path, "shapes", ["legendre", "keypoints", "objects"])
    boxed = [Example.of_file(file(DINOSAUR)).selecting(Selection(Box(0.1, 0.1, 0.9, 0.9)))]
    queries = Query(boxed), Query(boxed, options={"threshold": 100})
    pages = [engine.searches.start(each, "shapes", method="auto") for each in queries]
    assert [each.ranked_by for each in pages] == ["objects", "legendre"]


def test_a_box_on_a_file_that_is_here_is_that_picture_however_plain(engine):
    data = engine.pictures.original(entries(engine)["bus.jpg"].id)
    for box in (PLACE, Box(0.01, 0.01, 0.04, 0.05)):
        page = engine.searches.start(
            Query([Example.of_upload(data).selecting(Selection(box))]), "c"
        )
        best = page.results[0]
        assert (best.picture.path, best.tier, page.has_copy) == ("bus.jpg", "same picture", True)
        assert astuple(best.region) == pytest.approx(astuple(box))
        assert engine.searches.explain(page.search.id, best.picture.id).distance == 0


def test_a_confirmed_small_part_is_an_object_even_if_a_whole_picture_is_close(engine, tmp_path):
    with_bus = scene(MOUNTAIN + 4, (BUS + 2, box := Box(0.5, 0.1, 0.95, 0.55)))
    with_bus.save(tmp_path / "scene.jpg")
    scene(BUS + 5).save(tmp_path / "close.jpg")
    engine.import_path(tmp_path, "near", ["neural", "keypoints", "objects"])
    part = with_bus.crop(box.in_pixels(*with_bus.size))
    assert engine.search("near", part, method="neural").results[0].distance < 0.5
    assert engine.search("near", part).ranked_by == "objects"
    assert engine.search("near", with_bus.crop((100, 0, 600, 350))).ranked_by == "neural"


def test_an_explanation_has_the_distance_that_ranked_and_tells_of_a_second_look(engine):
    query = Query([Example.of_file(file(BUS + 1)).selecting(Selection(Box(0.05, 0.1, 0.95, 0.9)))])
    first = {
        r.picture.id: r.distance
        for r in engine.searches.start(query, "c", method="objects").results
    }
    page, told = engine.searches.start(query, "c"), set()
    for result in (*page.results[:3], page.results[-1]):
        found = engine.searches.explain(page.search.id, result.picture.id)
        assert found.distance == pytest.approx(result.distance, abs=1e-6)
        if not result.match:
            told.add(has_note := any("second look" in each for each in found.notes))
            assert has_note == (round(first[result.picture.id], 3) > round(result.distance, 3))
    assert True in told


def test_a_box_over_a_collection_without_regions_says_why_whole_pictures_rank(engine, tmp_path):
    scene(DINOSAUR + 1).save(tmp_path / "plain.jpg")
    engine.import_path(tmp_path, "plain", ["neural", "keypoints"])
    page = engine.search(["c", "plain"], file(BUS), selection=Selection(PLACE))
    assert page.ranked_by == "neural"
    assert page.ranking_note.endswith("(objects) hasn't indexed plain.")
    assert engine.search(["c", "plain"], file(BUS)).ranking_note is None


def test_only_the_part_that_two_photos_share_is_outlined(engine):
    page = engine.search("c", scene(FLOWER + 9, (BUS + 2, PLACE)))
    assert paths(page)[0] == "bus.jpg"
    region = page.results[0].region
    assert PLACE.relative_to(region).area * region.area > 0.9 * PLACE.area
    assert region.area < 2 * PLACE.area
