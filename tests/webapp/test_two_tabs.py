"""Requests that were meant for the collection as it was a moment ago."""

import io

from sqlalchemy import event

from lookalike.indexes import runs
from lookalike.methods.base import Cost
from lookalike.methods.regions import Global
from tests.support.drawing import album, jpeg


def upload(site, **fields):
    return site.owner.post(
        "/api/v1/imports", data={"files": (io.BytesIO(jpeg(70)), "x.jpg"), **fields}
    )


def names(site):
    return [each["name"] for each in site.owner.get("/api/v1/collections").json["collections"]]


def test_a_stale_tab_follows_a_rename_and_never_creates_the_old_name(site):
    site.owner.patch("/api/v1/collections/c", json={"name": "d"})
    assert upload(site, collection="c", collection_id=1).json["collection"] == "d"
    site.owner.delete("/api/v1/collections/d")
    assert upload(site, collection="c", collection_id=1).status_code == 404
    assert names(site) == []


def test_a_stale_tab_spares_a_new_collection_of_the_same_name(site):
    site.owner.patch("/api/v1/collections/c", json={"name": "d"})
    upload(site, collection="c")
    assert site.owner.delete("/api/v1/collections/c?id=1").status_code == 409
    assert site.owner.patch("/api/v1/collections/c?id=1", json={"name": "e"}).status_code == 409
    assert names(site) == ["c", "d"]


def test_the_overviews_methods_are_for_a_new_collection_only(site):
    for name, methods in (("c", {"roi", "global", "legendre"}), ("new", {"neural"})):
        upload(site, collection=name, methods="neural", methods_if_new="true")
        assert site.owner.get(f"/api/v1/collections/{name}").json["indexed"].keys() == methods


def test_a_collection_may_be_deleted_at_any_moment_of_a_search(
    make_site, make_engine, tmp_path, monkeypatch
):
    """The deletion strikes before each statement of the search in turn."""
    monkeypatch.setattr(runs, "RUNS", (64,))
    site, other = make_site(), make_engine()
    folder, statuses, countdown = album(tmp_path / "more", 65), [], None
    other.import_path(folder, "keeps the features", ["roi"])

    def strike(connection, *_):
        nonlocal countdown
        if countdown is not None and not connection.connection.dbapi_connection.in_transaction:
            countdown -= 1
            if countdown < 0:
                countdown = None
                other.collections.delete("d")
                other.runner.drain()

    event.listen(site.engine.backend.database.engine, "before_cursor_execute", strike)
    while countdown is None:
        other.import_path(folder, "d", ["roi"])
        countdown = len(statuses)
        statuses.append((response := site.search(collection="d")).status_code)
        if response.status_code == 200:
            statuses[-1] = site.owner.get(response.json["url"]).status_code
    assert len(statuses) > 15
    assert set(statuses) == {200, 404}


def test_indexing_that_a_cancelled_import_left_undone_can_be_finished(site, monkeypatch):
    monkeypatch.setattr(Global, "cost", Cost(0, 0))
    job_id = upload(site, collection="c").json["id"]
    site.engine.runner.run_batch()
    site.owner.post(f"/api/v1/jobs/{job_id}/cancel")
    assert site.owner.get("/admin/collections/c").text.count("Finish indexing") == 1
    site.owner.put("/api/v1/collections/c/methods/global")
    site.engine.runner.drain()
    assert site.owner.get("/api/v1/collections/c").json["indexed"]["global"] == 7
