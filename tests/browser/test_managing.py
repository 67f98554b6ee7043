"""Removed pictures, sources, jobs, and tabs that have gone stale."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.clicking import (
    ask_with,
    control,
    expect_marks,
    mark,
    names,
    press,
    switch_method,
)
from tests.support.deployment import PASSWORD, Deployment, kill_all
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, like


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("managing")) as deployment:
        deployment.serve()
        yield deployment


@pytest.fixture
def site(deployment, tmp_path):
    """The shared server, with a new public collection "c" and no other."""
    if deployment.server.poll() is not None:
        deployment.serve()
    for collection in deployment.api.get("/collections").json()["collections"]:
        deployment.engine.collections.delete(collection["name"])
    deployment.settle()
    deployment.engine.import_path(album(tmp_path / "photos"), "c", ["roi"])
    deployment.engine.collections.publish("c")
    yield deployment
    deployment.gate.unlink(missing_ok=True)


def test_a_picture_is_removed_and_restored_and_a_source_moved_and_removed(site, page, tmp_path):
    page.goto("/collections/c")
    page.get_by_role("link", name="0.jpg").click()
    press(page, "Remove")
    assert "0.jpg" not in names(page)
    press(page, "Manage")
    press(page, "Removed pictures")
    expect(page.locator(".removed")).to_contain_text("a/0.jpg")
    press(page, "Restore")
    expect(page.get_by_text("Nothing is removed")).to_be_visible()

    press(page, "c")
    page.answer = str((tmp_path / "photos").rename(tmp_path / "moved"))
    press(page, "Change path")
    expect(page.locator(".job").first).to_contain_text("6 unchanged")
    press(page, "Manage")
    press(page, "Remove")
    expect(page.locator("#count")).to_have_text("0 pictures")
    press(page, "All jobs")
    expect(page.locator(".job")).to_have_count(3)


def test_the_overview_adds_to_a_renamed_collection_and_leaves_its_methods(site, page, tmp_path):
    page.goto("/admin")
    site.api.patch("/collections/c", json={"name": "d"})
    page.get_by_label("Folder, zip or tar").fill(
        str(write_files(tmp_path / "more", {"x.jpg": jpeg(70)}))
    )
    page.get_by_label("Collection", exact=True).fill("c")
    expect(page.get_by_label("(neural)")).to_be_hidden()
    press(page, "Import")
    site.settle()
    (collection,) = site.api.get("/collections").json()["collections"]
    assert (collection["name"], collection["indexed"]) == ("d", {"roi": 7})


def test_a_visitor_refines_a_copy_of_the_owners_search(site, browser):
    own = like(site.engine, "a/0.jpg").search.id
    site.engine.searches.mark(own, {entries(site.engine)["a/2.jpg"].id: True})
    visitor = browser.new_context(base_url=site.url).new_page()
    visitor.goto(f"/searches/{own}")
    mark(visitor, names(visitor).index("2.jpg"))
    mark(visitor, 0)
    press(visitor, "Refine")
    assert own not in visitor.url
    expect_marks(visitor, "1 relevant, 0 irrelevant")
    visitor.go_back()
    assert own not in visitor.url
    assert [each.path for each in site.engine.searches.marked(own)[0]] == ["a/2.jpg"]
    visitor.context.close()


def test_the_scope_is_chosen_on_the_page_and_marks_survive_every_change(site, page, tmp_path):
    more = write_files(tmp_path / "more", {"a/x.jpg": jpeg(70), "z/y.jpg": jpeg(71)})
    site.engine.import_path(more, "d", ["roi", "global"])
    page.goto("/")
    expect(page.locator(".scope summary")).to_have_text("Search in All collections")
    ask_with(page, more / "a/x.jpg")
    assert (names(page)[0], len(names(page))) == ("x.jpg", 8)
    mark(page, 1)
    press(page, "Refine")
    mark(page, 0, "Irrelevant")

    (query := page.locator("#query")).locator(".scope summary").click()
    query.get_by_label("Only this folder").fill("a")
    expect(page.locator("#suggestions option")).to_have_text(["a", "b", "z"])
    press(page, "Search there")
    assert set(names(page)) <= {"x.jpg", "0.jpg", "2.jpg", "4.jpg"}
    switch_method(page, "global")
    expect(
        page.get_by_text("because they don't have the method “Colour and texture”: c.")
    ).to_be_visible()
    expect_marks(page, "1 relevant, 1 irrelevant")

    query.locator(".scope summary").click()
    query.get_by_label("c", exact=True).check()
    press(page, "Search there")
    expect(query.get_by_label("Method")).to_have_value("roi")
    press(page, "More like this")
    assert set(names(page)) == {"0.jpg", "2.jpg", "4.jpg"}
    page.goto("/")
    expect(page.locator(".scope summary")).to_have_text("Search in c")


def test_a_picture_that_another_tab_removes_costs_no_other_mark(site, page):
    page.goto(f"/searches/{like(site.engine, 'a/0.jpg').search.id}")
    site.engine.pictures.remove(entries(site.engine)["b/1.jpg"].id)
    for name in ("1.jpg", "2.jpg"):
        mark(page, names(page).index(name))
    press(page, "Refine")
    page.reload()
    expect_marks(page, "1 relevant, 0 irrelevant")


def test_a_tab_that_was_signed_out_elsewhere_is_told_so_and_recovers(site, page):
    page.goto("/admin/collections/c")
    (other := page.context.new_page()).goto("/")
    press(other, "Sign out")
    control(page, "Rescan").click()
    expect(page.get_by_role("alert")).to_have_text("You have been signed out. Sign in again")
    other.goto("/sign-in")
    other.get_by_label("Admin password").fill(PASSWORD)
    press(other, "Sign in")
    press(page, "Rescan")
    press(other, "Sign out")
    press(page, "Sign out")
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    assert all("401" in each or "403" in each for each in page.errors)
    page.errors.clear()


def test_a_folder_is_chosen_by_browsing_and_a_name_is_suggested(site, page, tmp_path):
    page.goto("/admin")
    page.get_by_label("Folder, zip or tar").fill(f"{tmp_path} ")
    for name in ("Browse", "photos", "b"):
        page.get_by_role("button", name=re.compile(f"^{name}( ›)?$")).click()
    expect(page.get_by_text("Pictures, videos and PDFs right in this folder: 3")).to_be_visible()
    press(page, "Import")
    expect(page.locator(".job").first).to_contain_text(re.compile(r"· b.*3 imported", re.DOTALL))


def test_a_page_stops_saying_running_when_the_server_has_gone(site, page, tmp_path):
    site.gate.touch()
    write_files(tmp_path / "photos", {"gate.jpg": jpeg(70, comment=b"gate")})
    job = site.api.post("/collections/c/rescans").json()["jobs"][0]
    site.stalled_process()
    page.goto(job["url"])
    expect(page.locator(".state.running")).to_be_visible()
    kill_all(site.server)
    expect(page.get_by_text("The server can't be reached")).to_be_visible()
    expect(page.locator(".state.running")).to_be_hidden()
    page.close()
    page.errors.clear()
