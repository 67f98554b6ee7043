"""A file that is handed over stands alone, and gives away nothing private unless asked."""

import base64
import io
import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from lookalike.handover import document
from lookalike.pictures import Selection
from tests.support.drawing import encoded, jpeg, photo, photos, scene, write_files
from tests.support.tagging import exif_of

MARKUP = '<script>alert("x")</script> & <img src=//example.org>'
ROME = {1: "N", 2: (41.0, 54.0, 0.0), 3: "E", 4: (12.0, 30.0, 0.0)}
TAGS = "html head meta title style body main h1 h2 p dl dt dd bdi div figure figcaption strong span"


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.images, self.outlines = "", [], []
        self.feed(html)
        assert html.endswith("</html>\n")

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        assert tag in [*TAGS.split(), "img", "svg", "polygon"]
        if tag == "img":
            data = attributes["src"].removeprefix("data:image/jpeg;base64,")
            self.images.append(Image.open(io.BytesIO(base64.b64decode(data, validate=True))))
        elif attributes.get("class") == "outline":
            corners = [each.split(",") for each in attributes["points"].split()]
            self.outlines.append(np.array(corners, float))

    def handle_data(self, data):
        self.text += data + "\n"


def shows(image, original):
    return np.abs(np.asarray(image.resize(original.size), int) - original).mean() < 15


def test_each_kind_keeps_text_as_text_and_private_facts_out_unless_asked(site, tmp_path):
    tagged = jpeg(0, exif=exif_of("2008:10:22 16:00:00", "Nikon", "D70", ROME))
    site.engine.import_path(write_files(site.folder, {"a/0.jpg": tagged}), "c")
    site.engine.records.attach("c", f"file,title,<b>\na/0.jpg,<i>,{MARKUP}\n".encode())
    album = site.engine.albums.create("Picks", [1, 4]).id
    search = site.search(picture_id=1, top=1).json["id"]
    site.engine.searches.mark(search, {1: True, 4: False})
    run = site.engine.originals.find([site.folder / "a/0.jpg", site.folder / "b"], method="roi")
    site.engine.jobs.wait(run.id)
    for address, count in {
        f"albums/{album}/pictures.html?": 2,
        "pictures.html?collection=c&folder=a&": 3,
        f"searches/{search}/results.html?top=1&": 3,
        f"originals/{run.id}/matches.html?": 4,
    }.items():
        for private in (False, True):
            options = f"title=%22a/b%0A&note={MARKUP.replace('&', '%26')}&private={private}"
            response = site.owner.get(f"/api/v1/{address}{options}")
            assert response.headers["Content-Disposition"].startswith("attachment")
            file = Parsed(response.text)
            assert (len(file.images), file.text.count(MARKUP)) == (count, 2)
            assert "D70" in file.text
            for secret in ("41.9", "Italy", str(tmp_path), "family-album"):
                assert (secret in file.text) == private, (address, secret)
            assert not any(each.getexif() or "xmp" in each.info for each in file.images)
    marked = Parsed("".join(site.engine.handover.search(search, top=1))).text
    assert re.search("Marked irrelevant.*Irrelevant.*Results.*Relevant", marked, re.DOTALL)


def test_the_matching_page_is_shown_with_its_outline_even_offline(make_engine, tmp_path):
    first, *others = pages = [photo(n) for n in (5, 6, 7)]
    book = encoded(first, "TIFF", save_all=True, append_images=others)
    folder = write_files(photos(tmp_path / "photos", 1), {"book.tif": book})
    (engine := make_engine()).import_path(folder, "c", ["roi", "keypoints"])
    box = (0.25, 0.25, 0.9, 0.9)
    search = engine.search("c", pages[2], selection=Selection(box)).search.id
    pages[2].crop((80, 60, 288, 216)).save(tmp_path / "part.png")
    run = engine.jobs.wait(engine.originals.find([tmp_path / "part.png"]).id).id
    for _ in ("online", "offline"):
        for handed in (engine.handover.search(search, top=1), engine.handover.originals(run)):
            file = Parsed("".join(handed))
            assert "page 3" in file.text
            assert shows(file.images[-1], pages[2])
            for outline in file.outlines[0], file.outlines[-1]:
                assert [*outline.min(axis=0), *outline.max(axis=0)] == pytest.approx(box, abs=0.03)
        shutil.rmtree(folder, ignore_errors=True)


def test_a_picture_that_cannot_be_had_leaves_a_gap_and_limits_are_kept(site, monkeypatch):
    (site.folder / "a/0.jpg").unlink()
    site.engine.backend.thumbnails.path(site.engine.pictures.get(1).hash).unlink()
    file = Parsed(site.owner.get("/api/v1/pictures.html?folder=a").text)
    assert "could not be read" in file.text
    assert list(map(shows, file.images, map(scene, (2, 4)))) == [True, True]
    assert site.owner.get(f"/api/v1/pictures.html?note={'x' * 2001}").status_code == 400
    monkeypatch.setattr(document, "MAX_FIGURES", 5)
    response = site.owner.get("/api/v1/pictures.html")
    assert (response.status_code, "at most 5 pictures" in response.text) == (413, True)
