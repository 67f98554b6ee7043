import base64
import csv
import io
import json
import re
import shutil
import subprocess
import zipfile
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from lookalike.engine import Engine
from lookalike.errors import ConflictError, NotFoundError
from lookalike.methods import Method
from lookalike.pictures import Position
from lookalike.tags import applying, pool, sidecars
from tests.support import needs
from tests.support.colour_words import in_place_of_text, plain
from tests.support.deployment import PASSWORD
from tests.support.drawing import write_files
from tests.support.filming import paged
from tests.support.looking import entries
from webapp.app import create_app

COLOURS = {"red": (220, 20, 20), "green": (20, 200, 20), "blue": (20, 20, 220)}
REDS = {f"red/{n}.png" for n in range(8)}


class Colour(Method):
    name, shape = "colour", (3,)

    def describe(self, picture):
        return picture.rgb.mean(axis=(0, 1))


def shade(name, number):
    noise = np.random.default_rng(number).integers(-18, 19, 3)
    return plain(*(COLOURS[name] + noise).tolist())


@pytest.fixture
def folder(tmp_path):
    files = {f"{name}/{n}.png": shade(name, n) for name in COLOURS for n in range(8)}
    return write_files(tmp_path / "photos", files)


def start(engine, folder):
    """Return an engine with the method colour, and a tag that an upload has started."""
    engine = Engine(engine.settings, [Colour])
    engine.import_path(folder, "c", ["colour"])
    (query := folder.parent / "query.png").write_bytes(shade("red", 99))
    engine.tags.create("Red", engine.search("c", query).search.id)
    return engine


def clients(engine):
    """Return the owner's client, and a visitor's."""
    owner, visitor = (app := create_app(engine)).test_client(), app.test_client()
    owner.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {PASSWORD}"
    return owner, visitor


def tagged(engine, name="Red"):
    return {each.path for each in engine.pictures.browse(tag=name)}


def mark(engine, yes=(), no=(), cleared=()):
    known = entries(engine)
    return engine.tags.mark("Red", *([known[p].id for p in side] for side in (yes, no, cleared)))


def test_marks_win_and_outlive_edits_moves_and_the_model(engine, folder):
    engine = start(engine, folder)
    assert set() < tagged(engine) <= REDS
    asked = [each.picture.path for each in engine.tags.questions("Red", 18)]
    tag = mark(engine, REDS.intersection(asked), set(asked) - REDS)
    assert tagged(engine) == REDS
    assert tag.estimate.precision[1] == 1
    assert len(engine.tags.questions("Red")) == 6

    mark(engine, ["blue/0.png"], ["red/0.png"])
    shutil.copy(folder / "red/0.png", folder / "copy.png")
    (folder / "blue/0.png").rename(folder / "moved.png")
    write_files(folder, {"new/red.png": shade("red", 50), "new/green.png": shade("green", 50)})
    engine.import_path(folder, "c")
    (folder / "moved.png").write_bytes((folder / "moved.png").read_bytes() + b"edited")
    (folder / "red/0.png").unlink()
    engine.import_path(folder, "c")
    expected = REDS - {"red/0.png"} | {"moved.png", "new/red.png"}
    assert tagged(engine) == expected
    assert [row["path"] for row in engine.tags.pictures("Red", "new").to_rows()] == ["new/red.png"]
    assert engine.tags.change("Red", seen=True).new == 0

    class Inverted(Colour):
        version = "2"

        def describe(self, picture):
            return 255 - super().describe(picture)

    engine = Engine(engine.settings.model_copy(update={"search_days": 0}), [Inverted])
    engine.runner.tidy()
    engine.import_path(write_files(folder, {"later.png": shade("red", 51)}), "c", ["colour"])
    assert tagged(engine) == expected | {"later.png"}
    assert engine.pictures.counts("c", "tag") == {"Red": len(expected) + 1}
    mark(engine, cleared=["copy.png"])
    assert "copy.png" in tagged(engine)
    assert (engine.searches.kept(), list(engine.maintenance.check())) == ([], [])
    engine.tags.delete("Red")
    assert engine.pictures.counts("c", "tag") == {}
    assert not [
        each for each in (engine.settings.data_dir / "queries").rglob("*") if each.is_file()
    ]


def test_a_large_scope_is_applied_by_a_job_from_rankings(make_engine, folder, monkeypatch):
    for name, value in {"WHOLE_UP_TO": 0, "_SAMPLED": 10, "_NEAREST": 2}.items():
        monkeypatch.setattr(pool, name, value)
    monkeypatch.setattr(applying, "AT_ONCE_UP_TO", 0)
    engine = start(make_engine(), folder)
    assert mark(engine, ["red/1.png", "red/2.png"], ["green/0.png", "blue/0.png"]).is_updating
    assert tagged(engine) == {"red/1.png", "red/2.png"}
    engine.runner.drain()
    assert (tagged(engine), engine.tags.get("Red").is_updating) == (REDS, False)


def test_words_start_at_the_line_after_the_likely_matches(make_engine, folder, monkeypatch):
    in_place_of_text(monkeypatch)
    (engine := make_engine()).import_path(folder, "c", ["text", "global"])
    search = engine.search("c", text="red").search.id
    engine.tags.create("Red", search)
    assert tagged(engine) == REDS
    with pytest.raises(ConflictError):
        engine.tags.create(" rED", search)
    assert engine.tags.change("Red", new_name="RED").name == "RED"
    engine.tags.change("RED", new_name="Red")
    engine.collections.drop_method("c", "text")
    assert "reads words" in mark(engine, no=["red/0.png"]).note
    assert tagged(engine) == REDS - {"red/0.png"}


def test_a_document_is_judged_and_teaches_by_its_best_page(make_engine, folder):
    def book(*pages):
        return paged([Image.open(io.BytesIO(shade(*each))) for each in pages], "TIFF")

    books = {"with.tif": book(("blue", 20), ("red", 21), ("green", 22))}
    books["without.tif"] = book(("green", 23), ("blue", 24))
    engine = start(make_engine(admin_password=PASSWORD), write_files(folder, books))
    asked = {each.picture.path: each.position for each in engine.tags.questions("Red", 30)}
    assert asked["with.tif"] == Position(page=2)
    mark(engine, [*REDS, "with.tif"], ["green/0.png", "blue/0.png"])
    engine.import_path(write_files(folder, {"new.tif": book(("green", 25), ("red", 26))}), "c")
    assert tagged(engine) == REDS | {"with.tif", "new.tif"}

    rows = csv.DictReader(io.StringIO("".join(engine.tags.to_csv("Red"))))
    assert [row["page"] for row in rows if row["kind"] == "document"] == ["2", "2"]
    handed = "".join(engine.handover.pictures(tag="Red", kind="document"))
    shown = [base64.b64decode(each) for each in re.findall('base64,([^"]+)', handed)]
    colours = [Image.open(io.BytesIO(each)).getpixel((5, 5)) for each in shown]
    assert np.argmax(colours, axis=1).tolist() == [0, 0]
    engine.collections.publish("c", True)
    engine.tags.change("Red", public=True)
    owner, visitor = clients(engine)
    for client, address, path in (
        (visitor, "/collections/c?tag=Red", "new.tif"),
        (owner, "/pictures?tag=Red", "with.tif"),
        (owner, "/tags/Red?show=relevant", "with.tif"),
        (owner, "/tags/Red?show=new", "new.tif"),
    ):
        assert f'href="/pictures/{entries(engine)[path].id}?page=2"' in client.get(address).text


def test_visitors_get_only_published_tags(make_engine, folder):
    engine = start(make_engine(), folder)
    mark(engine, REDS)
    engine.collections.publish("c", True)
    visitor, client = engine.for_visitors(), create_app(engine).test_client()
    red = entries(engine)["red/0.png"]
    owners = engine.search("c", red, tag="Red").search.id

    def seen():
        pages = (client.get(each).text for each in ("/collections/c", f"/pictures/{red.id}"))
        return tagged(visitor), visitor.pictures.counts("c", "tag"), ["=Red" in p for p in pages]

    assert seen() == (set(), {}, [False, False])
    assert visitor.search("c", red, tag="Red").total == 0
    engine.tags.change("Red", public=True)
    assert seen() == (REDS, {"Red": 8}, [True, True])
    page = visitor.search("c", red, tag="Red")
    assert page.total == visitor.searches.page(owners).total == 8
    engine.tags.change("Red", public=False, new_name="Crimson")
    for each in (page.search.id, owners):
        with pytest.raises(NotFoundError):
            visitor.searches.page(each)
    assert engine.searches.refresh(owners).total == 8
    for private in (False, True):
        assert ("Crimson" in "".join(engine.handover.search(owners, private=private))) == private

    for ask in (partial(engine.search, "c", red), partial(engine.searches.revise, owners)):
        with pytest.raises(NotFoundError, match="no tag named 'Typo'"):
            ask(tag="Typo")
    assert visitor.search("c", red, tag="Typo").total == 0


def test_exports_keep_what_the_owners_sidecars_hold(make_engine, folder, tmp_path):
    exiftool = needs.program("exiftool", hint="apt install libimage-exiftool-perl")
    own = ["-Subject=old", "-HierarchicalSubject=a|old", "-XMP-crs:Exposure2012=0.5"]
    subprocess.run([exiftool, "-q", *own, folder / "red/0.xmp"], check=True)
    (folder / "red/1.xmp").write_text("<broken")
    engine = start(make_engine(), folder)
    mark(engine, ["red/0.png", "red/1.png", "red/2.png"], ["blue/0.png"])
    engine.tags.change("Red", new_name=(name := "=赤 <&>"))
    rows = list(csv.DictReader(io.StringIO("".join(engine.tags.to_csv(name)))))
    assert sorted(row["tagged_by"] for row in rows) == 5 * ["guess"] + 3 * ["owner"]
    made = engine.tags.to_xmp_zip(name, "lightroom")
    assert (made.written, made.left_out) == (7, 1)
    with zipfile.ZipFile(io.BytesIO(made.data)) as archive:
        archive.extractall(out := tmp_path / "out")
    assert "red/1.png" in (out / "Left out.txt").read_text()
    files = sorted(out.glob("red/*"))
    assert [each.name for each in files] == [f"{n}.xmp" for n in range(8) if n != 1]
    merged, fresh = json.loads(subprocess.check_output([exiftool, "-j", *files[:2]]))
    assert (merged["Subject"], fresh["Subject"]) == (["old", name], name)
    assert (merged["HierarchicalSubject"], merged["Exposure2012"]) == (["a|old", name], 0.5)
    folder.rename(tmp_path / "away")
    with pytest.raises(ConflictError, match=r"No sidecar .* offline .* 8 pictures"):
        engine.tags.to_xmp_zip(name)


def test_a_sidecar_keeps_the_line_breaks_in_its_attributes():
    rdf = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    old = f'<r:RDF xmlns:r="{rdf}"><r:Description xmlns:a="a" a:b="1&#xD;&#xA;&#9;2"/></r:RDF>'
    (description,) = ElementTree.XML(sidecars.with_keyword(old.encode(), "Red"))
    assert (description.attrib, "".join(description.itertext())) == ({"{a}b": "1\r\n\t2"}, "Red")


def test_the_sidecars_of_an_archive_cannot_replace_those_beside_its_originals(make_engine, folder):
    engine = start(make_engine(), Path(shutil.make_archive(folder, "zip", folder)))
    with zipfile.ZipFile(io.BytesIO(engine.tags.to_xmp_zip("Red").data)) as archive:
        names = set(archive.namelist())
    assert names == {f"Only for files without a sidecar/{path}.xmp" for path in tagged(engine)}
    assert names


def test_the_search_that_a_tag_learns_from_cannot_be_let_go(make_engine, folder):
    engine = start(make_engine(), folder)
    with pytest.raises(ConflictError, match="A tag learns"):
        engine.searches.keep(engine.tags.get("Red").search_id, kept=False)


def test_a_tag_says_where_it_looks_and_its_filters_come_off(make_engine, folder):
    write_files(folder, {"red/odd.png": shade("blue", 50), "new/red.png": shade("red", 50)})
    engine = start(make_engine(admin_password=PASSWORD), folder)
    search = engine.search("c", entries(engine)["red/0.png"], folder="red", kind="picture").search
    engine.tags.delete("Red")
    engine.tags.create("Red", search.id)
    mark(engine, REDS, ["red/odd.png", "green/0.png"])
    owner, api = clients(engine)[0], "/api/v1/tags/Red"
    assert (tagged(engine), owner.get(api).json["filters"]["folder"]) == (REDS, "red")
    assert owner.patch(api, json={"remove_filters": ["fodler"]}).status_code == 400
    tag = owner.patch(api, json={"remove_filters": ["folder"]}).json
    assert (tag["collections"], tag["filters"]) == (["c"], {"kind": "picture"})
    assert tagged(engine) == REDS | {"new/red.png"}


def test_pages_say_what_a_tag_lacks_and_outlive_it(make_engine, folder):
    engine = start(make_engine(admin_password=PASSWORD), folder)
    mark(engine, ["red/0.png"], entries(engine).keys() - REDS)
    engine.tags.change("Red", public=True)
    owner, _ = clients(engine)
    text = owner.get("/tags/Red").text
    assert "needs 1 more answer: 1 yes." in text
    assert "Visitors see nothing" in text
    engine.collections.publish("c", True)
    assert "Visitors see nothing" not in owner.get("/tags/Red").text

    search = engine.search("c", entries(engine)["red/0.png"], tag="Red").search.id
    engine.tags.delete("Red")
    assert owner.get(f"/searches/{search}?round=0").status_code == 200
    assert engine.searches.revise(search, tag="Red").total == 0
    assert owner.get("/pictures?tag=Red").status_code == 404
