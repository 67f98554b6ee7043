"""A visitor costs the owner nothing that is stored, and learns nothing of what is private."""

import io
import operator
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import select

from lookalike.engine import visitors
from lookalike.errors import LookalikeError
from lookalike.searches import tables
from tests.support.drawing import jpeg, write_files
from tests.support.looking import QUICK, entries, stored_files

QUOTA = 1_600_000


def api(answer):
    return f"/api/v1/searches/{answer.json['id']}"


def upload(seed, size):
    return {"image": (io.BytesIO(jpeg(seed) + bytes(size)), "q.jpg")}


def owners_rows(site):
    query = select(tables.searches, tables.rounds).join(tables.rounds)
    with site.engine.backend.reading() as db:
        return db.execute(query.where(~tables.searches.c.by_visitor).order_by("id", "number")).all()


@pytest.fixture
def secret(site, tmp_path):
    """The pictures of a private collection beside the public one, with which it shares a file."""
    site.engine.collections.publish("c")
    files = {"own.jpg": jpeg(50), "shared.jpg": jpeg(1)}
    site.engine.import_path(write_files(tmp_path / "private", files), "private", QUICK)
    return entries(site.engine, "private")


def test_visitors_have_room_beside_a_full_quota_and_evict_only_each_other(make_site, database_url):
    site = make_site(public=True, max_searches_bytes=QUOTA, database_url=database_url)
    own = [api(site.search(image=jpeg(n) + bytes(760_000))) for n in range(2)]
    before = owners_rows(site)
    theirs = [api(site.search(site.stranger, jpeg(n) + bytes(20_000))) for n in range(3)]
    assert [site.stranger.get(each).status_code for each in theirs] == [404, 200, 200]
    files = stored_files(site.engine)
    for refused in (
        site.search(site.stranger, jpeg(9) + bytes(300_000)),
        site.stranger.post(f"{theirs[2]}/revisions", data=upload(9, 300_000)),
        site.stranger.patch(f"{own[0]}/marks", json={"marks": {1: True}}),
    ):
        assert refused.status_code == 409
        assert "more room than visitors have" in refused.json["error"]["message"]
    assert (owners_rows(site), stored_files(site.engine)) == (before, files)
    assert site.stranger.get(f"{theirs[1]}/examples/0.jpg").status_code == 200


def test_a_search_that_outgrows_the_quota_deletes_nothing(make_site):
    site = make_site(max_searches_bytes=QUOTA)
    other, large = site.search(), site.search(image=jpeg(1) + bytes(QUOTA - 50_000))
    site.engine.searches.keep(other.json["id"])
    while (answer := site.owner.post(f"{api(large)}/feedback", json={})).status_code == 200:
        pass
    site.engine.searches.keep(other.json["id"], kept=False)
    assert site.owner.post(f"{api(large)}/feedback", json={}).json == answer.json
    assert site.owner.get(f"{api(other)}/examples/0.jpg").status_code == 200


def test_a_visitors_revisions_share_their_uploads_up_to_one_limit(make_site, monkeypatch):
    site = make_site(public=True, max_query_bytes=250_000)
    first = site.search(site.stranger, jpeg(0) + bytes(100_000))
    read, reads = Path.read_bytes, []
    monkeypatch.setattr(Path, "read_bytes", lambda path: reads.append(path) or read(path))
    second = site.stranger.post(f"{api(first)}/revisions", data=upload(1, 100_000))
    stored = site.engine.searches.get(first.json["id"]).query.examples[0].hash
    assert [path.name for path in reads].count(stored) == 1  # To describe it.
    assert site.stranger.get(f"{api(second)}/examples/0.jpg").status_code == 200
    for client, status in ((site.stranger, 413), (site.owner, 200)):
        assert (
            client.post(f"{api(second)}/revisions", data=upload(2, 100_000)).status_code == status
        )


def test_looking_at_the_owners_search_stores_nothing_in_it(make_site, tmp_path):
    site = make_site(public=True)
    files = {f"{n}.jpg": jpeg(n) for n in range(10, 300)}
    site.engine.import_path(write_files(tmp_path / "many", files), "c")
    refined = site.owner.post(f"{api(site.search())}/feedback", json={"relevant": [1]})
    own = api(site.owner.post(f"{api(refined)}/revisions", data={"method": "global"}))
    before, looks = owners_rows(site), [f"{own}?offset=280", f"{own}?round=0"]
    seen = [site.stranger.get(each).json["results"] for each in looks]
    assert (owners_rows(site), list(map(len, seen))) == (before, [15, 20])
    for url, results in zip(looks, seen, strict=True):
        owners = site.owner.get(url).json["results"]
        assert [each["id"] for each in owners] == [each["id"] for each in results]


def test_the_owners_marks_on_a_visitors_search_are_safe_from_that_visitor(make_site):
    site = make_site(public=True)
    shared = api(site.search(site.stranger))
    site.owner.patch(f"{shared}/marks", json={"marks": {1: True}})
    assert api(site.stranger.post(f"{shared}/restart")) != shared
    assert len(site.owner.get(f"{shared}/marks").json["relevant"]) == 1


def test_a_visitors_work_is_bounded(make_site):
    site = make_site(public=True)
    many = api(site.search(picture_id=[1] * 5, crop="0,0,0.5,0.5"))
    few = api(site.search(site.stranger, picture_id=[1] * 4))
    assert site.stranger.get(many).status_code == 200
    requests = [
        (lambda client: site.search(client, picture_id=[1] * 5), "at most 4"),
        (lambda client: client.post(f"{few}/revisions", data={"picture_id": 2}), "at most 4"),
        (lambda client: client.get(f"{many}/explanations/2"), "at most 4"),
        (lambda client: client.get(f"{many}/comparison"), "at most 4"),
        (lambda client: client.get(f"{few}?offset=4990"), "first 5,000"),
        (lambda client: client.get(f"{few}/comparison?top=101"), "1 to 100"),
    ]
    for request, message in requests:
        assert message in request(site.stranger).json["error"]["message"]
        assert request(site.owner).status_code == 200
    statuses = [site.stranger.post(f"{few}/feedback", json={}).status_code for _ in range(100)]
    assert statuses == [200] * 99 + [400]


def test_a_private_collections_vectors_do_not_exist_for_visitors(site, secret, tmp_path):
    np.savez(tmp_path / "v.npz", paths=list(secret), vectors=np.eye(2))
    site.engine.own_methods.import_vectors("private", "clandestine", tmp_path / "v.npz")
    site.engine.runner.drain()
    named, unknown = (site.search(site.stranger, method=name) for name in ("clandestine", "nosuch"))
    assert (named.status_code, named.text.replace("clandestine", "nosuch", 1)) == (
        400,
        unknown.text,
    )
    for url in ("/", "/collections/c", "/api/v1/methods", "/api/v1/openapi.json"):
        assert "clandestine" not in site.stranger.get(url).text
    site.engine.collections.publish("private")
    fields = {"collection": "private", "picture_id": secret["own.jpg"].id, "method": "clandestine"}
    assert site.search(site.stranger, **fields).json["method"] == "clandestine"
    owners = site.search(**fields)
    site.engine.collections.drop_method("private", "clandestine")
    assert site.stranger.get(owners.json["url"]).status_code == 404


@pytest.mark.parametrize("call", ["draft", "round"])
def test_a_search_with_a_mark_on_a_private_picture_is_not_there_for_visitors(site, secret, call):
    def status_after_marking(picture):
        own = api(site.search())
        if call == "draft":
            site.owner.patch(f"{own}/marks", json={"marks": {picture.id: False}})
        else:
            site.owner.post(f"{own}/feedback", json={"relevant": [picture.id]})
            site.owner.post(f"{own}/undo")
        return site.stranger.get(own).status_code

    assert status_after_marking(secret["own.jpg"]) == 404
    assert status_after_marking(secret["shared.jpg"]) == 200


def test_a_searchs_name_is_the_owners_alone(make_site):
    site = make_site(public=True)
    own = site.search()
    assert site.owner.patch(api(own), json={}).status_code == 400
    site.owner.patch(api(own), json={"name": "<b>Gift ideas"})
    copy = site.stranger.post(f"{api(own)}/refresh")
    for url in ("/", own.json["url"], api(own)):
        assert ["Gift" in each.get(url).text for each in (site.owner, site.stranger)] == [
            True,
            False,
        ]
    assert "<b>Gift" not in site.owner.get("/").text + site.owner.get(own.json["url"]).text
    assert site.owner.get(api(copy)).json["name"] is None


@pytest.mark.parametrize(
    "name",
    [
        *("duplicates", "jobs", "imports", "evaluations", "backend", "settings", "import_path"),
        *("reopen", "close", "pictures.remove", "pictures.original", "collections.delete"),
        *("searches.keep", "searches._caches", "albums.create", "methods.method_store"),
        "methods.add",
    ],
)
def test_a_visitors_engine_refuses_what_is_the_owners(make_engine, name):
    engine, get = make_engine(), operator.attrgetter(name)
    get(engine)
    with pytest.raises(AttributeError, match="Only the owner") as refusal:
        get(engine.for_visitors())
    assert isinstance(refusal.value, LookalikeError)


def test_a_visitors_engine_has_all_that_it_lists_and_tells_of_nothing_private(site):
    site.engine.collections.publish("c")
    site.engine.albums.create("Picks", [1])
    site.engine.searches.keep(site.search().json["id"])
    view = site.engine.for_visitors()
    for area, calls in visitors.ALLOWED.items():
        assert all(hasattr(getattr(view, area), call) for call in calls or ())
    assert (view.albums.all(), view.collections.sources("c"), view.searches.kept()) == ([], [], [])
    assert view.refine(view.search("c", view.pictures.get(1)), relevant=[2]).total == 5
