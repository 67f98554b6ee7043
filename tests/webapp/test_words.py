"""The page of answers to typed words, and what it may download."""

import re
from html import unescape

import pytest

from tests.support.colour_words import ColourWords, in_place_of_text, plain
from tests.support.drawing import encoded, jpeg, write_files
from tests.support.writing import written

FILES = {
    "a/rose.png": plain(250, 0, 0),
    "a/red sea.png": plain(0, 0, 250),
    "b/brick.png": plain(200, 20, 20),
}


@pytest.fixture
def method(monkeypatch):
    return in_place_of_text(monkeypatch)


@pytest.fixture
def site(method, make_site, tmp_path):
    site = make_site(public=True)
    site.engine.import_path(write_files(tmp_path / "colours", FILES), "d", ["roi"])
    return site


def turn_on(site, name):
    (job,) = site.engine.collections.add_method(name, "text")
    site.engine.jobs.wait(job.id)


def sections(client, **asked):
    """The page, and the section that its script would fetch."""
    page = client.get("/find", query_string=asked)
    assert page.status_code == 200
    source = re.search(r'data-src="(.+?)"', page.text)
    return unescape(page.text), source and unescape(client.get(unescape(source[1])).text)


def names(html):
    return re.findall(r'alt="([^"]+)\.(?:png|jpg)"', html)


def test_words_are_answered_both_ways_within_the_scope(site, method):
    turn_on(site, "d")
    page, showing = sections(site.owner, q="red")
    assert names(page) == ["red sea"]
    likely, others = showing.split("Less likely")
    assert (names(likely), names(others)) == (["rose", "brick"], ["red sea"])
    assert "Not searched by description: <bdi>c</bdi>" in showing

    page, showing = sections(site.owner, q="red", collection="d", folder="b")
    assert (names(page), names(showing)) == ([], ["brick"])
    assert "Turn on descriptions" not in page

    page, showing = sections(site.owner, q="<b>dog</b>", collection="d")
    assert "Nothing here seems to show this" in showing
    assert len(names(showing)) == 3
    assert "<b>dog" not in site.owner.get("/find?q=<b>dog</b>").text

    for phrase in ('"red sea"', "“red sea”"):
        page, showing = sections(site.owner, q=phrase)
        assert (names(page), showing) == (["red sea"], None)
    sections(site.owner, q='"red" or "blue"')
    assert method.asked[-1] == "red or blue"

    page, showing = sections(site.owner, q="red " + " ".join(map(str, range(60))))
    assert "at most 50 words" in page
    assert names(showing)[0] == "rose"
    assert site.owner.get("/find?q=+&collection=d&folder=a").location == "/collections/d?folder=a"


def test_a_visitor_is_offered_nothing_and_told_of_nothing_private(site):
    turn_on(site, "d")
    page, showing = sections(site.stranger, q="red")
    assert (names(page), showing) == ([], None)
    assert "data-offer" not in page
    assert site.stranger.get("/find?q=red&collection=d").status_code == 404
    turn_on(site, "c")
    assert sorted(names(sections(site.stranger, q="red")[1])) == list("012345")


def test_only_the_owners_click_starts_the_download(site, method):
    def ask_in_every_way():
        for client in (site.owner, site.stranger):
            sections(client, q="red", collection="c")
            assert "couldn't be searched" in unescape(client.get("/find/showing?q=red").text)
            assert site.search(client, text="red").status_code in {409, 503}
            assert site.search(client, jpeg(99), method="text").status_code in {409, 503}
        assert not method.has_model

    ask_in_every_way()
    offer = " ".join(sections(site.owner, q="red")[0].split())
    assert "Downloads 1.5 GB once, and takes about 18 s for 9 pictures" in offer
    (job,) = site.engine.collections.add_method("c", "text")
    ask_in_every_way()
    site.engine.jobs.wait(job.id)

    site.engine.collections.publish("d")
    visitor = site.engine.for_visitors()
    page, undescribed = visitor.search("c", text="red"), visitor.pictures.browse("d")[0]
    method.has_model = False  # As after a restore on another machine.
    visitor.refine(page, relevant=[undescribed.id])
    ask_in_every_way()
    assert "Downloads 1.5 GB once." in sections(site.owner, q="red", collection="c")[0]
    turn_on(site, "c")
    assert len(names(sections(site.owner, q="red", collection="c")[1])) == 6


def test_a_plug_in_that_cannot_tell_whether_it_has_its_model_is_searched(site, monkeypatch):
    monkeypatch.delattr(ColourWords, "is_prepared")
    turn_on(site, "c")
    assert site.search(text="red").status_code == 200


def test_the_text_in_pictures_is_offered_and_then_found(site, tmp_path):
    ticket = write_files(tmp_path / "scans", {"ticket.png": encoded(written("Flight LH4721"))})
    site.engine.import_path(ticket, "e", ["roi"])
    page = sections(site.owner, q="lh4721", collection="e")[0]
    assert names(page) == []
    assert site.owner.put(re.search(r'"PUT (\S+)"[^>]*>Read the text', page)[1]).status_code == 200
    assert "<bdi>Text</bdi>:" in sections(site.owner, q="lh4721", collection="e")[0]
    site.engine.runner.drain()
    page = sections(site.owner, q="lh4721", collection="e")[0]
    assert names(page) == ["ticket"]
    assert "Read the text" not in page


def test_only_the_first_imports_report_offers_descriptions(site):
    first = site.engine.jobs.recent("d")[-1]
    later = site.engine.import_path(site.folder, "d")
    offers = [
        "Turn on descriptions" in site.owner.get(f"/admin/jobs/{each.id}").text
        for each in (first, later)
    ]
    assert offers == [True, False]
