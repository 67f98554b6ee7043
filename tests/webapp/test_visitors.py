"""What a visitor can see of pictures that have left, and change of the owner's searches."""

import pytest

from tests.support.drawing import jpeg
from tests.support.looking import entries


@pytest.fixture
def site(make_site):
    return make_site(public=True)


def delete_the_file(site, picture):
    (site.folder / picture.path).unlink()
    site.engine.import_path(site.folder, "c")


def remove_the_picture(site, picture):
    site.owner.delete(f"/api/v1/pictures/{picture.id}")


def remove_the_source(site, picture):
    site.owner.delete(f"/api/v1/sources/{picture.source_id}")


@pytest.mark.parametrize("leave", [delete_the_file, remove_the_picture, remove_the_source])
def test_a_picture_that_has_left_shows_on_no_route(site, leave):
    picture, visitor = entries(site.engine)["b/3.jpg"], site.stranger
    by_it = site.search(visitor, picture_id=picture.id, method="legendre").json["id"]
    other = site.search(visitor).json["id"]
    visitor.patch(f"/api/v1/searches/{other}/marks", json={"marks": {picture.id: True}})
    leave(site, picture)

    for client in (visitor, site.owner):
        for url in [
            f"/api/v1/pictures/{picture.id}",
            *(f"/pictures/{picture.id}/{file}" for file in ("thumbnail", "preview")),
            f"/searches/{other}/why/{picture.id}",
            f"/api/v1/searches/{other}/explanations/{picture.id}",
            *(f"/api/v1/searches/{by_it}/examples/0{file}" for file in (".jpg", "/seen.png")),
        ]:
            assert client.get(url).status_code == 404, url
        assert site.search(client, picture_id=picture.id).status_code == 404
        assert (
            client.post(f"/api/v1/searches/{by_it}/revisions", data={"top": 5}).status_code == 404
        )
    for search in (by_it, other):
        for url in [
            *("/", "/collections/c", "/api/v1/collections/c/pictures"),
            *(f"/searches/{search}{part}" for part in ("?round=0", "/compare")),
            *(
                f"/api/v1/searches/{search}{part}"
                for part in ("", "/marks", "/comparison", "/results.csv", "/relevant.zip")
            ),
        ]:
            response = visitor.get(url)
            assert response.status_code == 200, url
            assert b"3.jpg" not in response.data, url
            assert b"3 (thumbnail)" not in response.data, url


def test_paging_and_marking_carry_on_past_a_picture_that_has_left(site):
    search, (first, second, *_) = site.search().json["id"], entries(site.engine).values()
    remove_the_picture(site, first)
    page = site.owner.get(f"/api/v1/collections/c/pictures?after={first.id}&limit=1").json
    assert page["pictures"][0]["id"] == second.id
    site.owner.post(f"/api/v1/searches/{search}/feedback", json={"relevant": [first.id, second.id]})
    marks = site.owner.get(f"/api/v1/searches/{search}/marks").json
    assert [each["id"] for each in marks["relevant"]] == [second.id]


def test_only_the_owner_is_told_the_source(site):
    for client, source in ((site.owner, "family-album"), (site.stranger, None)):
        answer = site.search(client).json
        assert {each["source"] for each in answer["results"]} == {source}
        csv = client.get(f"/api/v1/searches/{answer['id']}/results.csv").text
        assert ("family-album" in csv) == bool(source)


@pytest.mark.parametrize("made_by", ["owner", "stranger"])
@pytest.mark.parametrize(
    ("verb", "call", "body", "relevant"),
    [
        ("PATCH", "marks", {"marks": {2: None, 4: True}}, [3, 4]),
        ("POST", "feedback", {"irrelevant": [2]}, [3]),
        ("POST", "undo", None, []),
        ("POST", "restart", None, []),
    ],
)
def test_a_visitors_clicks_on_a_kept_search_go_to_a_copy(site, made_by, verb, call, body, relevant):
    api = f"/api/v1/searches/{site.search(getattr(site, made_by)).json['id']}"
    site.owner.post(f"{api}/feedback", json={"relevant": [2, 3]})
    site.owner.patch(api, json={"kept": True})
    before = site.owner.get(api).json, site.owner.get(f"{api}/marks").json

    copy = (
        f"/api/v1/searches/{site.stranger.open(f'{api}/{call}', method=verb, json=body).json['id']}"
    )
    assert (site.owner.get(api).json, site.owner.get(f"{api}/marks").json) == before
    assert [each["id"] for each in site.stranger.get(f"{copy}/marks").json["relevant"]] == relevant
    assert site.stranger.get(f"{copy}/examples/0.jpg").status_code == 200
    assert copy.endswith(site.stranger.post(f"{copy}/restart").json["id"])


def test_visitors_cannot_push_the_owners_searches_out(make_site):
    site = make_site(public=True, max_searches_bytes=10**6)
    own = site.search().json["id"]
    for number in range(8):
        assert site.search(site.stranger, jpeg(number) + bytes(300_000)).status_code == 200
    site.engine.runner.drain()
    assert site.owner.get(f"/api/v1/searches/{own}").status_code == 200
