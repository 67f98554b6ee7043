import inspect
import io
import re
import zipfile
from urllib.parse import quote

import numpy as np
import pytest
from openapi_spec_validator import validate

from tests.support.drawing import encoded, jpeg, scene, write_files
from tests.support.looking import entries


def paths(response):
    return [result["path"] for result in response.json["results"]]


def test_search_then_feedback(site):
    answer = site.search(method="roi", top=3).json
    best, second, _ = answer["results"]
    assert (best["path"], best["label"], best["distance"], best["rank"]) == ("a/0.jpg", "a", 0, 1)
    marks = {"relevant": [best["id"]], "irrelevant": [second["id"]], "top": 20}
    refined = site.owner.post(f"/api/v1/searches/{answer['id']}/feedback", json=marks)
    assert refined.json["id"] == answer["id"]
    assert set(paths(refined)) == entries(site.engine).keys() - {best["path"], second["path"]}


def test_crop_and_ignore_select_part_of_the_query(site):
    both = scene(3, (240, 80))
    both.paste(scene(1), (0, 0))
    both.paste(scene(4), (120, 0))
    image = encoded(both)
    assert paths(site.search(image=image, crop="0,0,0.5,1"))[0] == "b/1.jpg"
    assert (
        paths(site.search(image=image, crop="0.5,0,1,1", ignore=["0.5,0,0.6,0.2", "0.9,0.9,1,1"]))[
            0
        ]
        == "a/4.jpg"
    )


def test_a_revision_needs_no_second_upload(site):
    site.engine.import_path(
        write_files(site.folder.parent / "more", {"x.jpg": jpeg(0)}), "d", ["global"]
    )

    def revise(answer, **fields):
        return site.owner.post(f"/api/v1/searches/{answer.json['id']}/revisions", data=fields)

    first = site.search()
    assert revise(first, method="legendre", margin=0).json["results"][0]["tier"] == "most similar"
    assert paths(revise(first, collection="d")) == ["x.jpg"]
    pair = revise(first, picture_id=entries(site.engine)["b/5.jpg"].id)
    assert set(paths(pair)[:2]) == {"a/0.jpg", "b/5.jpg"}
    assert revise(pair, drop=0).json["results"][0] == site.search(image=jpeg(5)).json["results"][0]


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"image": b"not a picture"}, 400, "Not a picture"),
        ({"image": b""}, 400, "empty"),
        ({"image": bytes(200_000)}, 413, "limit of 97.7 KiB"),
        ({"image": encoded(scene(1, (1, 1))), "method": "legendre"}, 400, "No shape found"),
        ({"method": "sift"}, 400, "Choose from"),
        ({"method": "neural"}, 409, "isn't indexed"),
        ({"text": "a bus"}, 409, "method text"),
        ({"text": "a bus", "method": "roi"}, 400, "not by words"),
        ({"text": " "}, 400, "Give a picture"),
        ({"top": 0}, 400, "at least 1"),
        ({"top": "many"}, 400, "top:"),
        ({"crop": "0,0,2,2"}, 400, "between 0 and 1"),
        ({"method": "legendre", "margin": "nan"}, 400, "from 0 to 100"),
        ({"method": "legendre", "treshold": 9}, 400, "treshold"),
        ({"folder": "nowhere"}, 404, "folder named"),
        ({"picture_id": 10**30}, 404, "no picture"),
        ({"collection": "nowhere"}, 404, "no collection"),
    ],
)
def test_a_bad_search_gets_a_uniform_error(make_site, fields, status, words):
    response = make_site(max_query_bytes=100_000).search(**fields)
    assert response.status_code == response.json["error"]["status"] == status
    assert words in response.json["error"]["message"]


@pytest.mark.parametrize(
    "body", ["{", "[1]", '{"relevant": ["x"]}', '{"relevent": [1]}', '{"relevant": [999]}']
)
def test_bad_feedback_is_refused(site, body):
    url = f"/api/v1/searches/{site.search().json['id']}/feedback"
    assert (
        site.owner.post(url, data=body, content_type="application/json").json["error"]["status"]
        == 400
    )


def test_odd_addresses_are_never_a_server_error(make_site, database_url):
    site, huge = make_site(database_url=database_url), 10**30
    search = f"/searches/{site.search().json['id']}"
    for url in [
        *(f"{prefix}{search}?round={huge}" for prefix in ("", "/api/v1")),
        *(
            f"/collections/c?{key}={value}"
            for key in ("after", "before", "label")
            for value in (huge, "%00", "%ff")
        ),
        *(
            f"{area}/{huge}"
            for area in ("/admin/jobs", "/evaluations", "/api/v1/pictures", f"{search}/why")
        ),
        *(f"{page}page={huge}" for page in (f"{search}?round=0&", "/collections/c/duplicates?")),
        f"/api/v1{search}?offset={huge}",
        f"/api/v1{search}/examples/{huge}.jpg",
        "/admin/jobs/1?outcome=x",
        "/evaluations/1",
        "/searches/%00",
    ]:
        assert site.owner.get(url).status_code < 500, url


def test_names_stay_text_in_pages_and_headers(site):
    markup, name = "<img src=x onerror=alert(1)>\"'\r\n", "<b>50% & co?#"
    site.engine.import_path(write_files(site.folder, {f"{markup}/{markup}.jpg": jpeg(9)}), "c")
    picture = entries(site.engine)[f"{markup}/{markup}.jpg"]
    assert site.owner.patch("/api/v1/collections/c", json={"name": name}).json["name"] == name
    search = site.search(collection=quote(name), picture_id=picture.id).json
    own = f"/collections/{quote(name)}"
    for url in [
        "/",
        own,
        f"/admin{own}",
        search["url"],
        f"/searches/{search['id']}/compare",
        "/admin/jobs/2?outcome=imported",
    ]:
        page = site.owner.get(url)
        assert page.status_code == 200
        assert "<img src=x" not in page.text
        assert "<b>" not in page.text
    assert (
        "\n"
        not in site.owner.get(f"/pictures/{picture.id}/original").headers["Content-Disposition"]
    )


def test_uploads_keep_their_folders_as_labels(site):
    files = [
        (io.BytesIO(jpeg(n)), name) for n, name in enumerate(["trip/鳥.jpg", "trip/.DS_Store"])
    ]
    job = site.owner.post(
        "/api/v1/imports", data={"collection": "u", "methods": "roi,global", "files": files}
    ).json
    site.engine.runner.drain()
    assert site.owner.get(f"/api/v1/jobs/{job['id']}").json["tally"] == {"imported": 1}
    assert site.owner.get("/api/v1/collections/u").json["indexed"] == {"roi": 1, "global": 1}
    assert site.owner.get("/api/v1/collections/u/pictures").json["pictures"][0]["label"] == "trip"


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"path": "/no/such/folder"},
        {"path": "a\0b"},
        {"download": "1", "methods": "sift"},
        {"download": "1", "collection": "a/b"},
    ],
)
def test_a_bad_import_creates_nothing(site, fields):
    assert (
        site.owner.post("/api/v1/imports", data={"collection": "new", **fields}).status_code == 400
    )
    assert len(site.owner.get("/api/v1/collections").json["collections"]) == 1


def test_an_archive_past_a_limit_is_refused_at_once(make_site):
    site = make_site(max_unpacked_bytes=1000)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.jpg", jpeg(1))
    fields = {"collection": "new", "archive": (io.BytesIO(file.getvalue()), "a.zip")}
    assert site.owner.post("/api/v1/imports", data=fields).status_code == 413
    assert not list(site.engine.backend.incoming.iterdir())


def test_the_openapi_document_is_valid_and_complete(site):
    document = site.owner.get("/api/v1/openapi.json").json
    validate(document)
    rules = [rule for rule in site.app.url_map.iter_rules() if rule.rule.startswith("/api/")]
    assert sum(map(len, document["paths"].values())) == len(rules) - 1
    assert {"image", "margin", "threshold"} < document["components"]["schemas"]["SearchForm"][
        "properties"
    ].keys()


def test_a_revisions_boxes_go_to_every_example_unless_it_names_one(site):
    revisions = f"/api/v1/searches/{site.search().json['id']}/revisions"
    revised = site.owner.post(revisions, data={"crop": "0,0,0.5,0.5"})
    assert revised.json["results"] == site.search(crop="0,0,0.5,0.5").json["results"]


def test_a_search_whose_method_is_off_offers_the_others(site):
    search = site.search(method="roi").json["id"]
    site.engine.collections.drop_method("c", "roi")
    page = site.owner.get(f"/searches/{search}", follow_redirects=True)
    assert (page.status_code, "Search by global" in page.text) == (409, True)


def test_the_openapi_document_lists_each_routes_own_parameters(site):
    document = site.owner.get("/api/v1/openapi.json").json
    for rule in site.app.url_map.iter_rules():
        model = inspect.unwrap(site.app.view_functions[rule.endpoint]).__annotations__.get("query")
        if model:
            (method,) = rule.methods - {"HEAD", "OPTIONS"}
            path = re.sub(r"<(?:[^:>]+:)?(\w+)>", r"{\1}", rule.rule)
            listed = document["paths"][path][method.lower()]["parameters"]
            names = {each["name"] for each in listed if each["in"] == "query"}
            assert names == model.model_json_schema()["properties"].keys(), path


def test_the_search_page_says_how_many_pictures_have_an_imported_vector(site, tmp_path):
    np.savez(tmp_path / "v.npz", paths=["a/0.jpg", "b/1.jpg"], vectors=np.eye(2))
    site.engine.own_methods.import_vectors("c", "mine", tmp_path / "v.npz")
    site.engine.runner.drain()
    search = site.search(picture_id=entries(site.engine)["a/0.jpg"].id, method="mine").json
    page = site.owner.get(f"/searches/{search['id']}?round=0")
    assert "2 of 6 pictures have a vector." in page.text
