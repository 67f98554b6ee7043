"""A private collection must look to a visitor just as if it weren't there."""

import io
import re

import pytest
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.script import ScriptDirectory

from tests.support.drawing import jpeg, write_files
from tests.support.looking import entries
from tests.support.marks import chiefly_on
from tests.support.onnx_models import tiny_model
from tests.support.tagging import ARCHIVE
from tests.webapp.test_access import sign_in, token_in
from webapp.app import create_app


@pytest.fixture
def site(make_site, database_url, tmp_path):
    site = make_site(database_url=database_url)
    files = {"secret/copy.jpg": jpeg(0), **{f"secret/{name}": ARCHIVE[name] for name in ARCHIVE}}
    site.engine.import_path(write_files(tmp_path / "secret", files), "secret", ["roi", "contour"])
    return site


def publish(site, name, public=True):
    assert (
        site.owner.patch(f"/api/v1/collections/{name}", json={"public": public}).json["public"]
        == public
    )


def test_a_private_collection_shows_nowhere(site):
    visitor, hidden = site.stranger, entries(site.engine, "secret")["secret/copy.jpg"].id
    assert visitor.get("/api/v1/collections").status_code == 401
    publish(site, "c")
    site.engine.albums.create("secret", [1, hidden])
    found = visitor.post("/api/v1/searches", data={"image": (io.BytesIO(jpeg(0)), "q.jpg")}).json
    assert (found["total"], found["collection_size"], found["results"][0]["copies"]) == (6, 6, [])
    for url in [
        *("/", "/pictures", "/pictures?q=jpg", "/pictures/1", "/collections/c", found["url"]),
        f"/searches/{found['id']}/compare",
        *(f"/api/v1/{call}" for call in ("collections", "pictures", "pictures/1/copies")),
        *(f"/api/v1/counts?by={facet}" for facet in ("folder", "date", "camera")),
    ]:
        answer = visitor.get(url)
        assert answer.status_code == 200, url
        assert not re.search("secret|2008-|NIKON", answer.text.replace("2008-10", "")), url

    def answers(name, picture):
        every = [
            *(visitor.get(f"{api}/collections/{name}") for api in ("", "/api/v1")),
            *(visitor.get(f"/pictures/{picture}{part}") for part in ("", "/thumbnail", "/preview")),
            visitor.get(f"/api/v1/pictures?after={picture}"),
            visitor.get(f"/api/v1/counts?by=date&collection={name}"),
            site.search(visitor, collection=name),
            site.search(visitor, picture_id=picture),
            visitor.patch(f"/api/v1/searches/{found['id']}/marks", json={"marks": {picture: True}}),
        ]
        return [
            (each.status_code, re.sub(rf"{name}|picture {picture}", "", each.text))
            for each in every
        ]

    assert answers("secret", hidden) == answers("absent", 999)


@chiefly_on("sqlite")
def test_a_search_that_touches_a_private_collection_is_not_there_for_visitors(site):
    publish(site, "c")
    hidden = entries(site.engine, "secret")["secret/copy.jpg"].id
    everywhere = site.owner.post("/api/v1/searches", data={"picture_id": 1})
    searches = [everywhere, site.search(picture_id=hidden), site.search(collection="secret")]
    for each in searches:
        assert site.stranger.get(f"/api/v1/searches/{each.json['id']}").status_code == 404
    publish(site, "secret")
    assert {site.stranger.get(each.json["url"]).status_code for each in searches} == {200}


def test_visitors_get_no_places(site):
    publish(site, "secret")
    pictures = entries(site.engine, "secret")
    for client, is_told in ((site.owner, True), (site.stranger, False)):
        urls = [f"/pictures/{each.id}" for each in pictures.values()]
        urls += ["/api/v1/pictures", "/collections/secret"]
        text = "".join(client.get(url).text for url in urls)
        assert ("Trieste" in text, "41.9" in text) == (is_told, is_told)


@chiefly_on("sqlite")
def test_the_owner_can_look_as_a_visitor_does(site):
    publish(site, "c")
    sign_in(browser := site.app.test_client())
    token = {"csrf_token": token_in(browser.get("/"))}
    browser.post("/as-visitor", data=token)
    assert "secret" not in browser.get("/").text
    assert browser.get("/api/v1/jobs").status_code == 401
    browser.post("/as-owner", data={"csrf_token": token_in(browser.get("/"))})
    assert "secret" in browser.get("/").text


def test_visitors_are_not_told_of_a_model_that_nothing_public_uses(make_site):
    site = make_site(public=True)
    site.engine.own_methods.add_model(tiny_model(), b'name="secret"\nsize=8\nmean=0\ndeviation=1')
    told = ["secret" in each.get("/api/v1/methods").text for each in (site.owner, site.stranger)]
    assert told == [True, False]


@pytest.mark.parametrize("published", [["c"], []])
def test_an_upgrade_leaves_public_only_what_the_owner_published(site, published):
    for name in ("secret", *published):
        publish(site, name)
    with site.engine.backend.writing() as db:
        config = Config()
        config.set_main_option("script_location", "lookalike.storage:migrations")
        db.exec_driver_sql("ALTER TABLE collections ADD follows_setting BOOLEAN DEFAULT false")
        db.exec_driver_sql("UPDATE collections SET follows_setting = true WHERE name = 'secret'")
        with Operations.context(MigrationContext.configure(db)):
            ScriptDirectory.from_config(config).get_revision("0012").module.upgrade()
    create_app(site.engine)
    assert [each.name for each in site.engine.collections.all() if each.public] == published
    assert site.engine.collections.may_be_public() == bool(published)
    site.engine.collections.delete("c")
    assert not site.engine.collections.may_be_public()
