"""Regions, through the API and the pages."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from lookalike.engine import Engine
from lookalike.searches import stored
from lookalike.settings import Settings
from tests.support.deployment import PASSWORD
from tests.support.drawing import encoded, write_files
from tests.support.looking import entries
from tests.support.objects import (
    FOOD,
    MANTEL,
    METHODS,
    STREET,
    TOWER,
    clock_in,
    clocks,
    is_on,
    middle,
)
from tests.webapp.conftest import Site
from webapp import terminal

ELSEWHERE = [0.05, 0.6, 0.3, 0.9]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    engine = Engine(Settings(data_dir=folder / "data", admin_password=PASSWORD))
    engine.import_path(clocks(folder / "clocks"), "c", METHODS)
    engine.collections.publish("c")
    site = Site(engine, folder / "clocks")
    site.ids = {path: entry.id for path, entry in entries(engine).items()}
    yield site
    engine.close()


def written(box):
    return ",".join(map(str, box))


def for_the_clock(site, **fields):
    return site.search(picture_id=site.ids[STREET], crop=written(clock_in(STREET)), **fields).json


def regions(answer):
    return {each["path"]: each["region"] for each in answer["results"]}


def test_the_box_at_a_point_finds_the_thing_in_other_pictures(site):
    x, y = middle(clock_in(STREET))
    box = site.stranger.get(f"/api/v1/pictures/{site.ids[STREET]}/region?x={x}&y={y}").json
    answer = site.search(site.stranger, picture_id=site.ids[STREET], crop=written(box["region"]))
    found = regions(answer.json)
    assert (answer.json["ranked_by"], list(found)[-1]) == ("objects", FOOD)
    assert all(is_on(found[name], clock_in(name)) for name in (STREET, TOWER, MANTEL))


@pytest.mark.parametrize("point", ["x=2&y=0.5", "x=nan&y=0", "x=0.5", "x=a&y=b"])
def test_a_bad_point_is_refused(site, point):
    assert site.stranger.get(f"/api/v1/pictures/1/region?{point}").status_code == 400


def test_every_output_has_the_region(site, capsys):
    answer = for_the_clock(site)
    expected, page = list(regions(answer).values()), site.engine.searches.page(answer["id"])
    assert [row["region"] for row in page.to_rows()] == expected
    text = site.owner.get(f"/api/v1/searches/{answer['id']}/results.csv").text
    assert [row["region"] for row in csv.DictReader(text.splitlines())] == [*map(written, expected)]
    terminal.show_results(page)
    assert ",".join(f"{side:.3f}" for side in expected[1]) in capsys.readouterr().out
    corners = np.array(answer["results"][0]["match"]["outline"])
    assert expected[0] == [*corners.min(axis=0), *corners.max(axis=0)]
    assert set(regions(for_the_clock(site, method="roi")).values()) == {None}


def test_a_moved_region_stays_with_its_mark_and_can_be_reset(site):
    answer, tower = for_the_clock(site), site.ids[TOWER]
    api = f"/api/v1/searches/{answer['id']}"
    moved = site.owner.patch(f"{api}/regions", json={"regions": {tower: ELSEWHERE}}).json
    assert moved["regions"] == {str(tower): ELSEWHERE}
    assert regions(site.owner.get(api).json)[TOWER] == ELSEWHERE
    refined = site.owner.post(f"{api}/feedback", json={"relevant": [tower]}).json
    assert f'data-region="{written(ELSEWHERE)}"' in site.owner.get(refined["url"]).text
    reset = site.owner.patch(f"{api}/regions", json={"regions": {tower: None}}).json
    assert reset["regions"] == {str(tower): regions(answer)[TOWER]}


def test_a_visitor_moves_regions_in_a_copy(site):
    answer = for_the_clock(site)
    api = f"/api/v1/searches/{answer['id']}"
    site.owner.patch(f"{api}/regions", json={"regions": {site.ids[FOOD]: ELSEWHERE}})
    copy = site.stranger.patch(f"{api}/regions", json={"regions": {site.ids[TOWER]: ELSEWHERE}})
    seen = regions(site.stranger.get(f"/api/v1/searches/{copy.json['id']}").json)
    assert seen[TOWER] == seen[FOOD] == ELSEWHERE
    assert regions(site.owner.get(api).json)[TOWER] == regions(answer)[TOWER]


@pytest.mark.parametrize(
    "moves",
    [{1: [0.5, 0, 0.4, 1]}, {1: [0, 0, 1]}, {1: "0,0,1,1"}, dict.fromkeys(range(1, 2002))],
)
def test_bad_moves_are_refused(site, moves):
    api = f"/api/v1/searches/{site.search(site.stranger, method='roi').json['id']}"
    assert site.stranger.patch(f"{api}/regions", json={"regions": moves}).status_code == 400


def test_a_private_picture_has_no_region_for_a_visitor(site, tmp_path):
    files = {"grey.png": encoded(Image.new("RGB", (40, 40), "grey"))}
    site.engine.import_path(write_files(tmp_path, files), "private", ["roi"])
    secret = entries(site.engine, "private")["grey.png"].id
    api = f"/api/v1/searches/{site.search(site.stranger, method='roi').json['id']}/regions"
    for url in ("/api/v1/pictures/{}/region?x=0&y=0", "/pictures/{}/preview?crop=0,0,1,1"):
        assert site.stranger.get(url.format(secret)).status_code == 404
    hidden, absent = (
        site.stranger.patch(api, json={"regions": {id: ELSEWHERE}}) for id in (secret, 10**6)
    )
    assert hidden.status_code == absent.status_code != 200


def test_a_part_is_cut_from_the_original_but_for_a_visitor_from_the_preview(site, tmp_path):
    pixels = np.zeros((1600, 3200, 3), np.uint8)
    pixels[:400, 2400:] = 255
    site.engine.import_path(
        write_files(tmp_path, {"a.png": encoded(Image.fromarray(pixels))}), "large", ["roi"]
    )
    site.engine.collections.publish("large")
    url = f"/pictures/{entries(site.engine, 'large')['a.png'].id}/preview?size=zoom&crop="
    for client, size in ((site.owner, (800, 400)), (site.stranger, (400, 200))):
        part = Image.open(io.BytesIO(client.get(f"{url}0.75,0,1,0.25").data))
        assert (part.size, np.array(part).mean() > 250) == (size, True)
    assert site.stranger.get(f"{url}1,2").status_code == 400


def test_the_page_says_when_nothing_is_close(site):
    food = {"picture_id": site.ids[FOOD], "crop": "0.4,0.5,0.85,0.95"}
    assert "Nothing else here is close" in site.owner.get(site.search(**food).json["url"]).text
    without_it = site.search(**food, q="6").json
    assert (without_it["method"], without_it["is_poor"]) == ("auto", True)
    assert "Nothing here is close" in site.owner.get(without_it["url"]).text
    assert "here is close" not in site.owner.get(for_the_clock(site)["url"]).text


def test_a_box_too_plain_to_confirm_does_not_deny_its_own_picture(site):
    answer = site.search(picture_id=site.ids[STREET], crop="0.7,0.2,0.8,0.3").json
    assert answer["has_copy"] is not False


def test_a_match_with_a_marked_picture_is_outlined_and_explained(site):
    answer, backend = for_the_clock(site), site.engine.backend
    with backend.writing() as db:
        old = stored.get_round(db, stored.get(backend, db, answer["id"]), 0)
        matches = {id: replace(each, example=None) for id, each in old.findings.matches.items()}
        new = replace(old, findings=replace(old.findings, matches=matches))
        stored.replace_round(db, answer["id"], old, new)
    page = site.owner.get(answer["url"]).text
    assert ("shares with the query" in page, "data-match=" in page) == (True, False)
    api = f"/api/v1/searches/{answer['id']}"
    why = site.owner.get(f"{api}/explanations/{site.ids[STREET]}").json
    assert (why["method"], "marked relevant" in why["notes"][0]) == ("objects", True)


def test_a_marked_long_picture_has_the_region_of_its_best_tile(site, tmp_path):
    names = [FOOD, FOOD, FOOD, MANTEL, FOOD]
    strip = np.hstack([Image.open(site.folder / name).resize((240, 240)) for name in names])
    site.engine.import_path(
        write_files(tmp_path, {"a.png": encoded(Image.fromarray(strip))}), "long", ["objects"]
    )
    answer = for_the_clock(site, collection="long", method="objects")
    (result,) = answer["results"]
    region = site.engine.searches.regions(answer["id"], [result["id"]])[result["id"]]
    assert str(region) == written(result["region"])
    assert 0.6 < middle(result["region"])[0] < 0.8
    picture = site.engine.pictures.get(result["id"])
    shown = picture.tiles[picture.tile_at(region)]
    assert shown.left <= region.left < region.right <= shown.right


def test_the_method_is_offered_where_a_box_would_have_used_it(site, tmp_path):
    site.engine.import_path(site.folder, "old", ["roi", "keypoints"])
    site.engine.collections.publish("old")
    boxed, offer = for_the_clock(site, collection="old")["url"], "Index for objects"
    whole = site.search(picture_id=site.ids[STREET], collection="old").json["url"]
    for url in (boxed, "/admin/collections/old"):
        assert offer in (page := site.owner.get(url).text)
        assert "for 4 pictures" in page
    for client, url in [(site.stranger, boxed), (site.owner, whole)]:
        assert offer not in client.get(url).text
    (job,) = site.engine.collections.add_method("old", "objects")
    site.engine.jobs.wait(job.id)
    assert "can now find it within them" in site.owner.get(boxed).text
    assert offer not in site.owner.get("/admin/collections/old").text


def test_a_tap_needs_a_collection_with_the_method(make_site):
    visitor = make_site(public=True).stranger
    assert visitor.get("/api/v1/pictures/1/region?x=0&y=0").status_code == 409


def test_the_page_says_which_method_ranked(site):
    page = site.owner.get(f"/searches/{for_the_clock(site)['id']}", follow_redirects=True)
    assert page.text.count("Ranked by “Object”.") == 1
