"""Themes and the map, on pictures whose true groups are their colours."""

from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageColor
from scipy.spatial import KDTree
from sqlalchemy import update

from lookalike.errors import ConflictError, NotFoundError
from lookalike.overview import jobs, layout, naming
from lookalike.overview.tables import placements
from tests.support.colour_words import in_place_of_text
from tests.support.deployment import PASSWORD
from tests.support.drawing import encoded, jpeg, scene, write_files
from webapp.app import create_app

COLOURS = ("red", "green", "blue")
XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF '
    'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
    'xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><rdf:Bag><rdf:li>archive</rdf:li>'
    "<rdf:li>{}</rdf:li></rdf:Bag></dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>"
)


def tinted(colour, seed):
    plain = Image.new("RGB", (60, 40), ImageColor.getrgb(colour))
    return encoded(Image.blend(plain, scene(seed, (60, 40)), 0.1))


def files(numbers, folder="{}"):
    return {f"{folder.format(c)}/{c}-{n}.png": tinted(c, n) for c in COLOURS for n in numbers}


def groups(engine, within=None):
    return {
        theme.id: {each.name for each in engine.pictures.browse("c", theme=theme.id)}
        for theme in engine.overview.themes("c", within)
    }


def colours(names):
    return {name.partition("-")[0] for name in names}


def cells(engine):
    return {id: (x, y) for id, x, y in engine.overview.map("c")[["id", "x", "y"]].tolist()}


def test_pictures_join_themes_and_the_map_without_moving_the_others(engine, tmp_path):
    engine.import_path(folder := write_files(tmp_path / "p", files(range(9))), "c", ["roi"])
    assert len(engine.jobs.recent()) == 1
    before, places = groups(engine), cells(engine)
    assert sorted(map(sorted, map(colours, before.values()))) == [["blue"], ["green"], ["red"]]
    for theme in engine.overview.themes("c"):
        assert {theme.name.lower()} == colours(before[theme.id])
        assert {each.name for each in theme.typical} < before[theme.id]
        parts = groups(engine, theme.id).values()
        assert len(parts) > 1
        assert sorted(name for part in parts for name in part) == sorted(before[theme.id])

    replaced, removed, edited = engine.pictures.browse("c", 3, folder="red")
    Image.open(folder / edited.path).save(folder / edited.path, compress_level=0)
    engine.pictures.remove(removed.id)
    write_files(folder, files([20]) | {replaced.path: tinted("blue", 30)})
    engine.import_path(folder, "c")
    assert engine.overview.is_current("c")
    assert engine.pictures.get(edited.id).hash != edited.hash
    after, now = groups(engine), cells(engine)
    for theme_id, names in before.items():
        (colour,) = colours(names)
        due = names - {replaced.name, removed.name} | {f"{colour}-20.png"}
        assert after[theme_id] == due | ({replaced.name} if colour == "blue" else set())
    assert {id for id in places if now.get(id) != places[id]} == {replaced.id, removed.id}
    assert len(set(now.values())) == len(now) == 29
    placed = map(engine.pictures.get, now)
    labels = [each.label if each.path != replaced.path else "blue" for each in placed]
    nearest = KDTree(points := list(now.values())).query(points, [2])[1].ravel()
    assert [labels[each] for each in nearest] == labels
    assert list(engine.maintenance.check()) == []

    engine.import_path(write_files(folder, files(range(40, 50))), "c")
    anew = groups(engine)
    assert not anew.keys() & before.keys()
    for stale in (min(before), "nonsense"):
        with pytest.raises(NotFoundError, match="worked out again"):
            engine.pictures.count("c", theme=stale)
    engine.collections.delete("c")
    engine.runner.drain()
    with pytest.raises(NotFoundError):
        engine.overview.theme(min(anew))


def test_names_come_from_keywords_then_descriptions_and_never_shape_the_themes(
    make_engine, tmp_path, monkeypatch
):
    words = in_place_of_text(monkeypatch)
    monkeypatch.setattr(naming, "WORDS", ("yellow", "green", "red"))
    made = {f"{n % 2}/{n}-{c}.png": tinted(c, n) for c in COLOURS for n in range(8)}
    made |= {f"{p}.xmp": XMP.format("poppy" if "red" in p else "archive").encode() for p in made}
    engine = make_engine()
    engine.import_path(write_files(tmp_path / "p", made), "c", ["roi", "text"])

    def names():
        found = engine.overview.themes("c")
        return {each.typical[0].name[2:-4]: (each.name, each.size) for each in found}

    words.has_model = False
    plain = names()
    assert (words.asked, words.has_model) == ([], False)
    assert sorted(plain.values()) == [("Poppy", 8), ("Theme 1", 8), ("Theme 2", 8)]
    words.has_model = True
    engine.jobs.wait(engine.overview.find_anew("c").id)
    assert names() == {"red": ("Poppy", 8), "green": ("Green", 8), "blue": ("Theme 1", 8)}


def test_a_large_collection_gets_both_from_a_job_and_a_sample(make_engine, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "SMALL", 10)
    monkeypatch.setattr(layout, "MAX_ANCHORS", 15)
    monkeypatch.setattr("lookalike.overview.updating.MAX_SAMPLE", 21)
    engine = make_engine()
    job = engine.import_path(folder := write_files(tmp_path / "p", files(range(9))), "c", ["roi"])
    assert job.tally == {"imported": 27}
    assert [each.size for each in engine.overview.themes("c", update=False)] == [9, 9, 9]
    assert len(set(cells(engine).values())) == 27
    engine.import_path(folder, "c")
    assert Counter(each.kind for each in engine.jobs.recent()) == {"import": 2, "overview": 1}

    with engine.backend.writing() as db:
        db.execute(update(placements).values(data=b"damaged"))
    with pytest.raises(ConflictError, match="damaged"):
        engine.overview.map("c")
    engine.jobs.wait(engine.overview.find_anew("c").id)
    assert len(cells(engine)) == 27


@pytest.mark.parametrize("pictures", [[], [jpeg(0)], [jpeg(0)] * 9, [jpeg(0), jpeg(1)]], ids=len)
def test_the_smallest_collections_have_them_too(make_engine, tmp_path, pictures):
    (folder := tmp_path / "p").mkdir()
    write_files(folder, {f"{n}.jpg": data for n, data in enumerate(pictures)})
    (engine := make_engine()).import_path(folder, "c", ["legendre"])
    assert sum(each.size for each in engine.overview.themes("c")) == len(pictures)
    assert len(set(cells(engine).values())) == len(pictures)


def test_equal_points_get_cells_of_their_own_close_by():
    taken = np.array([[500, 500]])
    found = layout.free_cells(np.full((3000, 2), 500.0), taken)
    assert len(np.unique(np.concat([found, taken]), axis=0)) == 3001
    assert np.linalg.norm(found - 500, axis=1).max() < 3 * np.sqrt(3000 / np.pi)


def test_the_api_gives_them_to_the_owner_alone(make_engine, tmp_path):
    engine = make_engine(admin_password=PASSWORD)
    engine.import_path(write_files(tmp_path / "p", files(range(8), "{}s")), "c", ["roi"])
    engine.collections.publish("c", True)
    owner, visitor = (app := create_app(engine)).test_client(), app.test_client()
    owner.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {PASSWORD}"
    themes = owner.get("/api/v1/collections/c/themes").json["themes"]
    reds = next(each for each in themes if each["name"] == "Reds")
    assert owner.post("/api/v1/albums", json={"name": "a", "theme": reds["id"]}).json["size"] == 8
    assert "<bdi>Reds</bdi>" in owner.get(f"/collections/c?theme={reds['id']}").text

    asked = {"picture_id": reds["typical"][0], "theme": reds["id"]}
    search = owner.post("/api/v1/searches", data=asked).json
    data = owner.get(f"/api/v1/collections/c/map?search={search['id']}&top=3").data
    rows = np.frombuffer(data, "<u4,<u4,<u2,<u2,<u2,<u2").tolist()
    assert len(rows) == 24
    lit = {(id, theme) for id, theme, *_, is_lit in rows if is_lit}
    assert lit == {(each["id"], reds["id"]) for each in search["results"][:3]}

    assert "<bdi>Reds" not in visitor.get(f"/collections/c?theme={reds['id']}").text
    assert visitor.get(f"/api/v1/searches/{search['id']}").status_code == 404
    engine.jobs.wait(owner.post("/api/v1/collections/c/themes").json["id"])
    for address in ("/collections/c?theme=", "/api/v1/collections/c/themes?within="):
        assert owner.get(f"{address}{reds['id']}").status_code == 404
    assert owner.get(f"/searches/{search['id']}?round=0").status_code == 200


def test_a_search_lights_its_likely_matches_and_never_most_of_the_map(
    make_engine, tmp_path, monkeypatch
):
    in_place_of_text(monkeypatch)
    engine = make_engine(admin_password=PASSWORD)
    engine.import_path(write_files(tmp_path / "p", files(range(8), "{}s")), "c", ["text", "roi"])
    owner = create_app(engine).test_client()
    owner.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {PASSWORD}"

    def lit(page):
        data = owner.get(f"/api/v1/collections/c/map?search={page.search.id}").data
        return {id for id, *_, on in np.frombuffer(data, "<u4,<u4,<u2,<u2,<u2,<u2").tolist() if on}

    reds = engine.pictures.browse("c", folder="reds")
    assert lit(engine.search("c", text="red")) == {each.id for each in reds}
    page = engine.search("c", reds[0], method="roi")
    assert lit(page) == {each.picture.id for each in page.results[:6]}
