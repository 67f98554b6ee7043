"""The owner's work in the second release's data, opened by today's code."""

import httpx

from tests.services.test_upgrade import Owner, assert_contains, uploads
from tests.support.deployment import Deployment
from tests.support.drawing import encoded, photo, photos, write_files
from tests.support.marks import chiefly_on
from tests.support.release import SECOND, deploy_release
from tests.support.tagging import with_segment

RECORDS = "file,title,Shelf\na/0.jpg,Dawn,A1\nb/1.jpg,Noon,B2\nb/3.jpg,Dusk,C3\n"
METHODS = {"methods": "global,keypoints"}


def picture(seed, size=(320, 240)):
    return encoded(photo(seed).resize(size), "JPEG", quality=90)


def fill(owner, folder):
    copies = {f"small {seed}.jpg": picture(seed, (240, 180)) for seed in (2, 4, 5)}
    write_files(photos(folder), copies | {"twin of 0.jpg": picture(0)})
    owner.start_import("Photos", path=str(folder), **METHODS)
    owner.start_import("Photos", uploads({"sent.jpg": picture(20)}), **METHODS)
    owner.start_import("Private", uploads({"secret.jpg": picture(21)}), **METHODS)
    owner.settle()
    ids = owner.ids("Photos") | owner.ids("Private")
    owner("PATCH", "/collections/Photos", json={"public": True})
    owner("POST", "/collections/Photos/records", files={"file": ("records.csv", RECORDS)})
    picks = [ids[path] for path in ("secret.jpg", "b/3.jpg", "a/0.jpg", "b/1.jpg")]
    owner("POST", "/albums", json={"name": "Picks", "pictures": picks})
    for path in ("b/1.jpg", "twin of 0.jpg", "sent.jpg"):
        owner("DELETE", f"/pictures/{ids[path]}")
    (folder / "b/3.jpg").rename(folder.with_name("3.jpg"))
    owner.rescan("Photos")

    def group_of(path):
        groups = owner("GET", "/collections/Photos/duplicates")["groups"]
        return next(each["id"] for each in groups if path in str(each["pictures"]))

    api = "/collections/Photos/duplicates"
    owner("DELETE", f"{api}/{group_of('small 2')}")
    owner("PATCH", f"{api}/{group_of('small 4')}", json={"keeper": ids["small 4.jpg"]})
    owner("PATCH", api, json={})
    search = owner("POST", "/collections/Photos/searches", data={"picture_id": ids["a/2.jpg"]})
    owner("POST", f"/searches/{search['id']}/feedback", json={"relevant": [ids["a/4.jpg"]]})
    owner("PATCH", f"/searches/{search['id']}", json={"kept": True})
    return ids, search["id"]


def observe(owner, search):
    groups = owner("GET", "/collections/Photos/duplicates")["groups"]
    removals = owner("GET", "/collections/Photos/removals")["removals"]
    public = httpx.get(f"{owner.site.url}/api/v1/pictures", trust_env=False).json()
    return {
        "pictures": owner("GET", "/pictures"),
        "by words": owner("GET", "/pictures?q=dawn"),
        "public": public,
        "album": owner("GET", "/albums/1")["pictures"],
        "marks": owner("GET", f"/searches/{search}/marks"),
        "removals": [(each["id"], each["path"], each["removed_at"]) for each in removals],
        "groups": sorted(
            (each["keeper"], each["accepted"], sorted(one["id"] for one in each["pictures"]))
            for each in groups
        ),
    }


@chiefly_on("postgresql")
def test_albums_records_decisions_and_removals_open_whole(tmp_path, tmp_path_factory, database_url):
    settings, folder = {"database_url": database_url, "admin_password": None}, tmp_path / "photos"
    with deploy_release(tmp_path_factory, tmp_path, SECOND, **settings) as old:
        ids, search = fill(owner := Owner(old), folder)
        before = observe(owner, search)
        assert "missing" not in owner("GET", "/albums/1"), "this is not the release"
    assert [accepted for _, accepted, _ in before["groups"]] == [True, True]
    assert (len(before["album"]), len(before["public"]["pictures"])) == (2, 7)

    with Deployment(tmp_path, **settings) as today:
        (owner := Owner(today)).settle()
        assert_contains(observe(owner, search), before)

        for path in ("b/1.jpg", "small 2.jpg", "a/0.jpg"):  # As giving it a rating does.
            write_files(folder, {path: with_segment((folder / path).read_bytes(), 0xFFFE, b"note")})
        folder.with_name("3.jpg").rename(folder / "back.jpg")
        write_files(folder, {"new.jpg": picture(30)})
        owner.rescan("Photos")
        after = observe(owner, search)
        assert (after["groups"], after["removals"]) == (before["groups"], before["removals"])
        assert owner.ids("Photos")["new.jpg"] > max(ids.values())

        for removal, *_ in after["removals"]:
            assert owner("POST", f"/removals/{removal}/restore")["picture"]
        album = [(each["id"], each["title"]) for each in owner("GET", "/albums/1")["pictures"]]
        titles = {"secret.jpg": None, "b/3.jpg": "Dusk", "a/0.jpg": "Dawn", "b/1.jpg": "Noon"}
        assert album == [(ids[path], title) for path, title in titles.items()]
        owner.settle()
        status, output = today.run("check")
        assert status == 0, output
