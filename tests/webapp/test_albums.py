import csv
import io
import re
import zipfile

from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries


def listed(site, api):
    return [(each["collection"], each["path"]) for each in site.owner.get(api).json["pictures"]]


def test_picks_from_searches_and_collections_last_and_are_handed_over(site, tmp_path):
    other = write_files(tmp_path / "other", {"0.jpg": jpeg(50)})
    site.engine.import_path(other, "d", ["roi"])
    ids = {path: each.id for name in "cd" for path, each in entries(site.engine, name).items()}
    search = site.search().json["id"]
    marks = {ids["a/0.jpg"]: True, ids["b/1.jpg"]: True, ids["a/2.jpg"]: False}
    site.owner.patch(f"/api/v1/searches/{search}/marks", json={"marks": marks})
    made = site.owner.post("/api/v1/albums", json={"name": '鳥 "1"', "pictures": [ids["0.jpg"]]})
    api = f"/api/v1/albums/{made.json['id']}"
    for _ in range(2):
        assert site.owner.post(f"{api}/pictures", json={"search": search}).json["size"] == 3
    assert site.owner.post("/api/v1/albums", json={"name": '鳥 "1"'}).status_code == 409

    (site.folder / "a").rename(site.folder / "z")
    write_files(site.folder, {"b/1.jpg": jpeg(1, quality=40)})
    site.engine.import_path(site.folder, "c")
    assert listed(site, api) == [("d", "0.jpg"), ("c", "z/0.jpg"), ("c", "b/1.jpg")]
    answer = site.owner.get(f"{api}/pictures.zip")
    assert answer.is_streamed
    assert "%E9%B3%A5" in answer.headers["Content-Disposition"]
    with zipfile.ZipFile(io.BytesIO(answer.data)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert files == {"0.jpg": jpeg(50), "0 (2).jpg": jpeg(0), "1.jpg": jpeg(1, quality=40)}
    rows = list(csv.DictReader(io.StringIO(site.owner.get(f"{api}/pictures.csv").text)))
    assert [row["collection"] for row in rows] == ["d", "c", "c"]

    site.engine.collections.delete("d")
    site.owner.post(f"{api}/removals", json={"pictures": [ids["b/1.jpg"]]})
    assert listed(site, api) == [("c", "z/0.jpg")]


def test_an_album_of_more_than_sixteen_is_a_query(site, tmp_path):
    site.engine.import_path(album(tmp_path / "many", 30), "many", ["roi"])
    picks = site.engine.albums.create(
        "a", [each.id for each in entries(site.engine, "many").values()]
    )
    answer = site.owner.post("/api/v1/searches", data={"album": picks.id, "collection": "c"}).json
    assert len(site.engine.searches.get(answer["id"]).query.examples) == 30
    assert site.owner.get(answer["url"]).status_code == 200


def test_the_pages_tell_a_removed_picture_from_a_file_that_has_gone(site):
    engine, ids = site.engine, {path: each.id for path, each in entries(site.engine).items()}
    engine.records.attach("c", b"file,title\na/0.jpg,<Dawn>")
    page = f"/albums/{engine.albums.create('Picks', ids.values()).id}"
    engine.pictures.remove(ids["a/0.jpg"], ids["a/2.jpg"])
    for path in ("a/2.jpg", "b/1.jpg"):
        (site.folder / path).unlink()
    engine.import_path(site.folder, "c")
    missing = site.owner.get(f"/api/v1{page}/missing").json["pictures"]
    assert [each["removed_from"] for each in missing] == ["c", "c", None]
    text = site.owner.get(page).text
    assert (text.count("You removed it."), text.count("Its file has gone.")) == (2, 1)
    removals = site.owner.get("/api/v1/collections/c/removals").json["removals"]
    assert [(each["title"], each["is_gone"]) for each in removals] == [
        (None, True),
        ("<Dawn>", False),
    ]
    text = site.owner.get(re.search(r'href="([^"]+)">Removed pictures', text)[1]).text
    assert (text.count("Its file has gone."), text.count("&lt;Dawn&gt;")) == (1, 1)
