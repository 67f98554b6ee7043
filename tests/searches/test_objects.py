"""Which queries `auto` takes for objects, and what marks then teach."""

import pytest
from PIL import Image

from lookalike.engine import Engine, Example, Query
from lookalike.pictures import Box, Selection
from lookalike.settings import Settings
from tests.support import needs
from tests.support.looking import paths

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
