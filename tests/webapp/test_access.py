"""The access rules, on every route that the app has."""

import io
import re
import stat
import time
import zipfile

import pytest
from PIL import Image

from tests.support.deployment import PASSWORD
from tests.support.drawing import jpeg, write_files
from tests.support.looking import entries
from webapp.app import create_app

OPEN = {"static", "sign_in.form", "sign_in.submit", "sign_in.as_owner", "admin.healthz"}
PUBLIC = {
    *("browsing.home", "browsing.collection", "media.thumbnail", "media.preview"),
    *("words.answers", "words.showing"),
    *("searches.gallery", "searches.compare", "searches.why", "api_openapi.document"),
    *(f"api_collections.{name}" for name in ("methods", "every", "one", "folders")),
    *(f"api_pictures.{name}" for name in ("browse", "browse_anywhere", "counts", "one", "copies")),
    *("browsing.everything", "browsing.picture", "browsing.facts", "api_pictures.frames"),
    *(f"api_searches.{name}" for name in ("start", "revise", "page", "refine", "mark", "marks")),
    *(f"api_searches.{name}" for name in ("undo", "start_over", "compare", "explain", "example")),
    *("browsing.text", "api_pictures.passage", "api_pictures.pages_with"),
    *("api_searches.refresh", "api_searches.move_regions", "api_pictures.region_at"),
    *(
        f"api_searches.{name}"
        for name in ("preview", "start_anywhere", "seen", "results_csv", "relevant_zip")
    ),
}
STATUSES = {"api_pictures.region_at": 409}
"""Other than 200, since no collection here has the method objects."""


def routes(site):
    site.owner.delete("/api/v1/pictures/6")
    values = {
        "name": "c",
        "picture_id": 1,
        "search_id": site.search(method="legendre").json["id"],
        "job_id": site.evaluate(),
        "source_id": 1,
        "album_id": site.engine.albums.create("a", [1]).id,
        "removal_id": 1,
        "group_id": "0-0",
        "number": 0,
        "method": "roi",
        "kind": "csv",
        "filename": "logo.svg",
    }
    site.engine.tags.create("c", values["search_id"])
    comparing = (
        "evaluations.compare",
        "api_evaluations.compare",
        "api_evaluations.export_comparison",
    )
    queries = dict.fromkeys(comparing, f"?id={values['job_id']}")
    queries["api_pictures.counts"] = "?by=date"
    queries["api_pictures.region_at"] = "?x=0&y=0"
    queries["words.answers"] = queries["api_pictures.pages_with"] = "?q=harbour"
    site.engine.collections.add_method("c", "keypoints")
    matching = {"job_id": site.engine.originals.find([site.folder]).id}
    for rule in site.app.url_map.iter_rules():
        if rule.endpoint not in OPEN:
            own = values | matching if "originals" in rule.endpoint else values
            for verb in rule.methods - {"HEAD", "OPTIONS"}:
                yield (
                    rule.endpoint,
                    verb,
                    rule.build(own, append_unknown=False)[1] + queries.get(rule.endpoint, ""),
                )


def is_turned_away(response):
    return response.status_code == 401 or (response.location or "").startswith("/sign-in")


def token_in(response):
    return re.search(r'name="csrf_token" value="([^"]+)', response.text)[1]


def sign_in(client, password=PASSWORD, url="/sign-in"):
    return client.post(
        url, data={"password": password, "csrf_token": token_in(client.get("/sign-in"))}
    )


@pytest.mark.parametrize("public", [False, True])
def test_strangers_reach_only_what_is_public(make_site, public):
    site = make_site(public=public)
    answers = {
        name: site.stranger.open(url, method=verb, follow_redirects=False)
        for name, verb, url in routes(site)
    }
    assert len(answers) > 50
    assert {name for name in answers if not is_turned_away(answers[name])} == (
        PUBLIC if public else set()
    )


def test_visitors_see_no_server_path_and_no_metadata(make_site, tmp_path):
    site = make_site(public=True)
    (exif := Image.Exif())[0x013B] = "Somebody"
    site.engine.import_path(write_files(site.folder, {"a/0.jpg": jpeg(0, exif=exif)}), "c")
    assert entries(site.engine)["a/0.jpg"].id == 1
    assert b"Somebody" in site.owner.get("/pictures/1/original").data
    for name, verb, url in routes(site):
        if name in PUBLIC and verb == "GET":
            response = site.stranger.get(url, follow_redirects=True)
            assert response.status_code == STATUSES.get(name, 200), url
            assert not re.search(b"Somebody|family-album|" + bytes(tmp_path), response.data), url
    api = f"/api/v1/searches/{site.search(site.stranger).json['id']}"
    assert site.stranger.post(f"{api}/feedback", json={"relevant": [1]}).status_code == 200
    with zipfile.ZipFile(io.BytesIO(site.stranger.get(f"{api}/relevant.zip").data)) as archive:
        assert b"Somebody" not in archive.read("0 (thumbnail).jpg")


def test_a_cookie_changes_nothing_without_the_csrf_token(site):
    sign_in(browser := site.stranger)
    changing = [(verb, url) for _, verb, url in routes(site) if verb != "GET"]
    assert {browser.open(url, method=verb).status_code for verb, url in changing} == {403}
    headers = {"X-CSRFToken": token_in(browser.get("/"))}
    assert browser.post("/api/v1/collections/c/rescans", headers=headers).status_code == 200
    assert site.app.test_client().post("/sign-in", data={"password": PASSWORD}).status_code == 403


def test_the_owner_gets_every_page_under_a_strict_policy(site):
    for name, verb, url in routes(site):
        if verb == "GET":
            response = site.owner.get(url, follow_redirects=True)
            policy = response.headers["Content-Security-Policy"]
            assert response.status_code == STATUSES.get(name, 200), url
            assert policy.startswith("default-src 'none'")
            assert "unsafe" not in policy


def test_wrong_passwords_are_limited_by_form_and_bearer_alike(site):
    assert {sign_in(site.stranger, "wrong").status_code for _ in range(5)} == {401}
    wrong = {"Authorization": "Bearer wröng"}
    assert {site.stranger.get("/api/v1/jobs", headers=wrong).status_code for _ in range(5)} == {401}
    assert sign_in(site.stranger).status_code == site.owner.get("/api/v1/jobs").status_code == 429


def test_a_sign_in_link_works_once_and_not_for_long(site, monkeypatch):
    credentials = site.app.extensions["lookalike"].credentials
    used, stale = (f"/sign-in?token={credentials.issue_token()}" for _ in range(2))
    assert site.stranger.get(used).location == "/"
    assert site.stranger.get("/admin").status_code == 200
    assert "has been used" in site.app.test_client().get(used).text
    later = time.monotonic() + 601
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert "has expired" in site.app.test_client().get(stale).text


@pytest.mark.parametrize(
    ("target", "landing"),
    [
        ("/admin", "/admin"),
        ("//a.example", "/"),
        ("/\\a.example", "/"),
        ("/%09/a.example", "/"),
        ("https://a.example", "/"),
    ],
)
def test_signing_in_never_leads_off_the_site(site, target, landing):
    assert sign_in(site.stranger, url=f"/sign-in?next={target}").location == landing


def test_a_generated_password_is_private_and_resetting_it_signs_everybody_out(
    make_engine, tmp_path
):
    app = create_app(make_engine())
    credentials, browser = app.extensions["lookalike"].credentials, app.test_client()
    sign_in(browser, credentials.password)
    assert browser.get("/admin").status_code == 200
    assert stat.S_IMODE((tmp_path / "data/password").stat().st_mode) == 0o600
    credentials.reset_password()
    assert is_turned_away(browser.get("/admin"))


@pytest.mark.parametrize(
    ("listening_on", "host", "status"),
    [
        ("127.0.0.1", "[::1]:8000", 200),
        ("127.0.0.1", "Pictures.Example:443", 200),
        ("127.0.0.1", "other.example", 400),
        ("127.0.0.1", "192.0.2.7", 400),
        ("0.0.0.0", "192.0.2.7:8000", 200),
        ("0.0.0.0", "localhost.other.example", 400),
    ],
)
def test_only_trusted_host_names_are_served(make_engine, listening_on, host, status):
    app = create_app(make_engine(trusted_hosts="pictures.example, b.example"), listening_on)
    assert app.test_client().get("/sign-in", headers={"Host": host}).status_code == status
