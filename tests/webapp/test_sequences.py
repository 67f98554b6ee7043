"""Videos and documents through the API, the pages and the command."""

import csv
import io
import json
import os
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from lookalike.engine import Engine
from lookalike.pictures import Position
from lookalike.settings import Settings
from tests.support import filming, needs
from tests.support.catalogue import with_tables
from tests.support.deployment import PASSWORD
from tests.support.drawing import encoded, write_files
from tests.support.filming import held, photo
from tests.webapp.conftest import Site
from webapp.commands import common
from webapp.commands.searching import search

SHOTS = (100, 300, 400, 300)
PAGES = (600, 700, 400)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sequences")
    files = {
        "clip.mp4": filming.video([f for n in SHOTS for f in held(photo(n), 4)], sound=True),
        "scans.pdf": filming.paged([photo(n) for n in PAGES]),
        "text.pdf": (needs.data_set("pdf") / "pdflatex-4-pages.pdf").read_bytes(),
        "still.jpg": encoded(photo(800).resize((2000, 1200)), "JPEG"),
    }
    with_tables(folder / "data")
    engine = Engine(Settings(data_dir=folder / "data", admin_password=PASSWORD))
    engine.import_path(write_files(folder / "files", files), "c", ["roi"])
    engine.collections.publish("c", True)
    site = Site(engine, folder / "files")
    site.ids = {each.name: each.id for each in engine.pictures.browse("c")}
    yield site
    engine.close()


def shown_photo(response):
    pixels = np.asarray(Image.open(io.BytesIO(response.data)).resize(filming.SIZE), float)
    return min({*SHOTS, *PAGES}, key=lambda n: np.abs(pixels - np.asarray(photo(n))).mean())


def test_a_result_has_its_moment_and_its_other_hits_in_every_form(site):
    found = site.search(image=encoded(photo(300)), kind="video").json
    (result,) = found["results"]
    times = sorted([result["time"], *(hit["time"] for hit in result["hits"])])
    assert times == pytest.approx([4, 12], abs=0.5)
    assert (result["kind"], result["duration"], result["page"]) == ("video", 16, None)

    table = site.owner.get(f"/api/v1/searches/{found['id']}/results.csv").text
    (row,) = csv.DictReader(io.StringIO(table))
    assert [float(row["time"]), float(row["hits"])] == [result["time"], result["hits"][0]["time"]]
    assert (row["kind"], row["page"]) == ("video", "")
    (row,) = site.engine.searches.page(found["id"]).to_rows()
    assert (sorted([row["time"], *row["hits"]]), row["duration"]) == (times, 16)


def test_a_stored_frame_finds_its_page_and_the_page_finds_the_frame(site):
    by_frame = site.search(picture_id=site.ids["clip.mp4"], time=9.7, kind="document").json
    assert (by_frame["results"][0]["path"], by_frame["results"][0]["page"]) == ("scans.pdf", 3)
    by_page = site.search(picture_id=site.ids["scans.pdf"], page=3, kind="video").json
    assert 8 <= by_page["results"][0]["time"] < 12


def test_the_command_takes_a_page_and_a_kind(site, monkeypatch):
    monkeypatch.setattr(common, "engine", lambda: site.engine)
    arguments = [str(site.folder / "scans.pdf"), "--page=3", "--kind=video"]
    assert "0:08" in CliRunner().invoke(search, arguments).output
    by_clock = [str(site.folder / "clip.mp4"), "--time=0:09", "--kind=document", "--json"]
    assert json.loads(CliRunner().invoke(search, by_clock).stdout)["results"][0]["page"] == 3
    assert "as in 1:23" in CliRunner().invoke(search, ["--time=1:75"]).output
    assert "--text" in str(CliRunner().invoke(search, ["--words=hello"]).exception)
    (result,) = json.loads(CliRunner().invoke(search, [*arguments, "--json"]).stdout)["results"]
    assert result["time"] == pytest.approx(8, abs=0.5)


@pytest.mark.parametrize("file", ["thumbnail", "preview"])
def test_a_visitor_sees_any_frame_or_page(site, file):
    for name, position, number in [("clip.mp4", "time=8.9", 400), ("scans.pdf", "page=2", 700)]:
        response = site.stranger.get(f"/pictures/{site.ids[name]}/{file}?{position}")
        assert shown_photo(response) == number


@pytest.mark.parametrize(
    ("name", "position", "reason"),
    [
        ("clip.mp4", "page=1", "Only a document has pages"),
        ("clip.mp4", "time=60", "ends at 16 seconds"),
        ("clip.mp4", "time=nan", "in seconds from 0"),
        ("clip.mp4", "time=soon", "number"),
        ("clip.mp4", "time=1&page=1", "either a time or a page"),
        ("scans.pdf", "page=4", "ends at page 3"),
        ("scans.pdf", "page=0", "count from 1"),
        ("still.jpg", "time=0", "Only a video has times"),
    ],
)
def test_a_position_that_the_file_lacks_is_refused(site, name, position, reason):
    fields = dict(each.split("=") for each in position.split("&"))
    answers = [site.search(picture_id=site.ids[name], **fields)]
    for file in ("", "/thumbnail", "/preview"):
        answers.append(site.owner.get(f"/pictures/{site.ids[name]}{file}?{position}"))
    assert [(each.status_code, reason in each.text) for each in answers] == [(400, True)] * 4


@pytest.mark.parametrize(
    ("name", "position", "reason"),
    [
        ("clip.mp4", {"time": 99}, "ends at 16 seconds"),
        ("scans.pdf", {"page": 4}, "ends at page 3"),
    ],
)
def test_a_position_past_the_end_of_an_upload_is_refused(site, name, position, reason):
    answer = site.search(image=(site.folder / name).read_bytes(), **position)
    assert (answer.status_code, reason in answer.text) == (400, True)


def test_a_mark_may_name_its_page_but_none_that_the_file_lacks(site):
    search_id, scans = site.search(image=encoded(photo(400))).json["id"], site.ids["scans.pdf"]
    for page, status in ((2, 200), (4, 400)):
        body = {"marks": {scans: True}, "positions": {scans: {"page": page}}}
        answer = site.owner.patch(f"/api/v1/searches/{search_id}/marks", json=body)
        assert answer.status_code == status
    assert [
        each["page"] for each in site.engine.searches.refine(search_id).round.positions.values()
    ] == [2]


def test_a_time_is_shown_to_the_nearest_second():
    assert [str(Position(each)) for each in (14.4, 14.973, 3599.5)] == ["0:14", "0:15", "1:00:00"]


def test_kinds_are_counted_and_offered(site):
    counts = site.stranger.get("/api/v1/counts?by=kind").json["counts"]
    assert counts == {"picture": 1, "video": 1, "document": 2}
    assert "kind=video" in site.stranger.get("/collections/c").text
    assert "Kinds" not in site.stranger.get("/collections/c?q=still").text


def test_only_the_owner_gets_a_documents_text_and_only_for_one_picture(site):
    address = f"/api/v1/pictures/{site.ids['text.pdf']}"
    pages = site.owner.get(address).json["text"].split("\f")
    assert len(pages) == 4
    assert "Hello, here is some text" in pages[0]
    assert site.owner.get(f"/api/v1/pictures/{site.ids['scans.pdf']}").json["text"] is None
    assert {each["text"] for each in site.owner.get("/api/v1/pictures").json["pictures"]} == {None}
    assert site.stranger.get(address).json["text"] is None
    assert site.stranger.get(f"{address}/pages?q=hello").json["pages"] == []

    for words, found in {"HELLO 3": [3], "ello zebra&limit=2": [1, 2], "zebra": []}.items():
        assert site.owner.get(f"{address}/pages?q={words}").json["pages"] == found


def test_a_visitor_gets_no_file_and_no_larger_page(site):
    clip, text = site.ids["clip.mp4"], site.ids["text.pdf"]
    for headers in ({}, {"Range": "bytes=0-99"}):
        assert site.stranger.get(f"/pictures/{clip}/original", headers=headers).status_code == 302
    assert "data-playable" not in site.stranger.get(f"/pictures/{clip}").text
    large = site.stranger.get(f"/pictures/{text}/preview?page=2&size=zoom")
    assert max(Image.open(io.BytesIO(large.data)).size) == 1600

    search_id = site.search(site.stranger, picture_id=clip, time=5).json["id"]
    api = f"/api/v1/searches/{search_id}"
    assert shown_photo(site.stranger.get(f"{api}/examples/0.jpg")) == 300
    site.stranger.post(f"{api}/feedback", json={"relevant": [clip, text]})
    archive = zipfile.ZipFile(io.BytesIO(site.stranger.get(f"{api}/relevant.zip").data))
    assert [Image.open(archive.open(name)).format for name in archive.namelist()] == ["JPEG"] * 2


def test_the_owner_gets_ranges_of_a_video_that_is_not_hashed_again(site):
    path, address = site.folder / "clip.mp4", f"/pictures/{site.ids['clip.mp4']}/original"
    data, before = path.read_bytes(), path.stat()

    def get(wanted):
        return site.owner.get(address, headers={"Range": f"bytes={wanted}"}, buffered=True)

    assert site.owner.get(address, buffered=True).data == data
    assert (get("100-199").status_code, get("100-199").data) == (206, data[100:200])
    past = get(f"{len(data)}-")
    assert (past.status_code, past.headers["Content-Range"]) == (416, f"bytes */{len(data)}")
    try:
        path.write_bytes(data[:-4] + b"edit")
        assert get("-4").status_code == 404
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert get("-4").data == b"edit"
    finally:
        path.write_bytes(data)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
