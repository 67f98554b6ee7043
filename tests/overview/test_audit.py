"""Neighbours and audits, on plain colours whose likeness is known."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from lookalike.errors import ConflictError, InvalidInputError
from lookalike.overview import voting
from tests.support.drawing import album, encoded, jpeg, photo, photos, scene, write_files
from webapp.cli import main

COLOURS = {"red": (200, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 200)}
COLOURS["white"] = (235, 235, 235)


def tinted(colour, seed, size=(120, 80)):
    image = Image.blend(Image.new("RGB", (120, 80), COLOURS[colour]), scene(seed), 0.25)
    return encoded(image.resize(size))


def classes(folder):
    """Two large classes and a small one."""
    sizes = {"red": 14, "green": 14, "blue": 3}
    files = {
        f"{name}/{n}.png": tinted(name, 100 * size + n + 1000 * len(name))
        for name, size in sizes.items()
        for n in range(size)
    }
    return write_files(folder, files)


def test_an_audit_names_wrong_labels_and_outliers_whatever_their_copies_say(engine, tmp_path):
    wrong = {f"red/wrong {n}.png": tinted("green", 7, (120 + 3 * n, 80 + 2 * n)) for n in range(8)}
    odd = {"odd.png": tinted("white", 8), "odd again.png": tinted("white", 8, (150, 100))}
    same = {"blue/also.png": wrong["red/wrong 0.png"], "green/right.png": wrong["red/wrong 0.png"]}
    folder = write_files(classes(tmp_path / "photos"), wrong | odd | same)
    engine.import_path(folder, "c", ["global"])
    found = engine.audit.run("c")
    assert {(row["path"], row["suggested"]) for row in found.mislabelled.to_rows()} == {
        (path, "green") for path in [*wrong, "blue/also.png"]
    }
    assert {each.label for each in found.mislabelled[0].neighbours} == {"green"}
    assert {each.picture.path for each in found.outliers[:2]} == set(odd)

    (folder / "red/wrong 1.png").rename(folder / "green/put right.png")
    engine.import_path(folder, "c")
    engine.pictures.remove(found.outliers[0].picture.id)
    later = engine.audit.findings("c")
    assert (len(later.mislabelled), later.outliers) == (len(wrong), found.outliers[1:])
    first = engine.audit.findings("c", limit=1)
    assert first.totals == {"mislabelled": len(wrong), "outliers": len(later.outliers)}
    assert first.outliers == later.outliers[:1]
    assert engine.audit.start("c").id == engine.audit.start("c").id
    assert engine.audit.findings("c") == later
    again = engine.audit.run("c")
    assert [job.id for job in engine.jobs.recent("c") if job.kind == "audit"] == [again.job.id]


@pytest.mark.parametrize(
    ("pair", "stray", "expected"),
    [((4.4, 15.4), 4.5, {20: 0, 21: 0}), ((-30, -29), -30.1, {})],
    ids=["among the large class", "a class of their own"],
)
def test_one_misfiled_neighbour_does_not_decide_for_a_small_label(pair, stray, expected):
    places = np.array([*range(20), *pair, *range(100, 120), stray])
    labels = np.repeat([0, 1, 2], [20, 2, 21])
    distances, nodes = np.abs(places[:, None] - places), np.arange(len(places))
    sources, targets = np.repeat(nodes, 10), np.argsort(distances)[:, 1:11].ravel()
    graph = voting.Graph(len(places), sources, targets, distances[sources, targets])
    found = {each.picture: each.suggested for each in voting.doubtful_labels(graph, nodes, labels)}
    assert found.pop(42) in {0, 1}
    assert found == expected


def test_the_command_finds_outliers_without_labels(make_engine, tmp_path):
    files = {f"{n}.png": tinted("red", n) for n in range(12)} | {"odd.png": tinted("white", 20)}
    (engine := make_engine()).import_path(write_files(tmp_path / "photos", files), "c", ["global"])
    environment = {"LOOKALIKE_DATA_DIR": str(engine.settings.data_dir)}
    result = CliRunner().invoke(main, ["audit", "--collection", "c", "--json"], env=environment)
    answer = json.loads(result.stdout)
    assert (answer.pop("outliers")[0], answer) == ({"path": "odd.png"}, {"mislabelled": []})


def test_a_collection_of_one_picture_or_none_has_no_findings(make_engine, tmp_path):
    (engine := make_engine()).import_path(album(tmp_path / "photos", 1), "c", ["roi"])
    assert engine.audit.run("c").job.tally == {"mislabelled": 0, "outliers": 0, "not compared": 1}
    assert [row["rank"] for row in engine.searches.all_neighbours("c").to_rows()] == [None]
    engine.pictures.remove(1)
    assert engine.audit.run("c").job.tally == {"mislabelled": 0, "outliers": 0}


@pytest.mark.parametrize("method", ["roi", "contour"])
def test_neighbours_in_bulk_are_the_nearest_that_searches_find(make_engine, tmp_path, method):
    folder = write_files(album(tmp_path / "photos", 7), {"a/same.jpg": jpeg(0)})
    (engine := make_engine()).import_path(folder, "c", [method])
    for filters, count in (({}, 8), ({"folder": "a"}, 5)):
        every = engine.searches.all_neighbours("c", 3, **filters)
        assert len(every) == count
        for each in every:
            results = engine.search("c", each.picture, rerank=False, **filters).results
            others = [r for r in results if r.picture.hash != each.picture.hash][:3]
            assert [n.picture.hash for n in each.nearest] == [r.picture.hash for r in others]
            assert [n.distance for n in each.nearest] == pytest.approx([r.distance for r in others])
    with pytest.raises(InvalidInputError, match="1 to 1,000"):
        engine.searches.all_neighbours("c", 0)


def test_confirmed_copies_and_tiles_are_no_neighbours(make_engine, tmp_path):
    strip = Image.fromarray(np.vstack([scene(n, (200, 300)) for n in range(8)]))
    more = {"crop.jpg": encoded(photo(0).crop((20, 15, 300, 225)), "JPEG")}
    folder = write_files(photos(tmp_path / "photos", 3), more | {"long.png": encoded(strip)})
    (engine := make_engine()).import_path(folder, "c", ["roi", "keypoints"])
    nearest = {
        each.picture.path: [other.picture.path for other in each.nearest]
        for each in engine.searches.all_neighbours("c")
    }
    assert sorted(nearest["crop.jpg"]) == ["a/2.jpg", "b/1.jpg", "long.png"]
    assert len(nearest["long.png"]) == len(nearest["b/1.jpg"]) == 3
    with pytest.raises(ConflictError, match="only confirms copies"):
        engine.audit.start("c", "keypoints")
