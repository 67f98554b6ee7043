"""Data that the first release wrote, opened by today's code. Only commands and HTTP are used."""

import hashlib
import io
import zipfile
from dataclasses import dataclass

import numpy as np
import pytest

from tests.support.deployment import Deployment, kill_all
from tests.support.drawing import album, blob, encoded, jpeg, scene, write_files
from tests.support.formats import dng, tiff
from tests.support.looking import QUICK, until
from tests.support.marks import chiefly_on
from tests.support.release import deploy_release

REMOVED = {"a/2.jpg", "twin-2.jpg"}
WENT = "b/3.jpg"


class Owner:
    """A running server's API, with the password that its own command prints."""

    def __init__(self, site):
        site.serve()
        status, output = site.run("password")
        assert status == 0, output
        self.password = output.split()[-1]
        site.api.headers["Authorization"] = f"Bearer {self.password}"
        self.site = site

    def __call__(self, method, path, **arguments):
        response = self.site.api.request(method, path, **arguments)
        assert response.is_success, (path, response.text)
        return response.json()

    def start_import(self, collection, files=None, **fields):
        data = {"collection": collection, "methods": ",".join(QUICK), **fields}
        return self("POST", "/imports", data=data, files=files)["id"]

    def settle(self):
        def is_settled(job):
            return job["state"] != "running" or job.get("awaits_drive")

        until(lambda: all(map(is_settled, self("GET", "/jobs")["jobs"])))

    def rescan(self, collection):
        self("POST", f"/collections/{collection}/rescans")
        self.settle()

    def ids(self, collection):
        pictures = self("GET", f"/collections/{collection}/pictures")["pictures"]
        return {each["path"]: each["id"] for each in pictures}

    def checksum(self, path):
        response = self.site.api.get(self.site.url + path)
        assert response.status_code == 200, path
        return hashlib.sha256(response.content).hexdigest()


@dataclass
class History:
    first_import: int
    gone_id: int
    kept_search: str
    clicked: int
    shape_search: str
    evaluation: int


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return {"archive": ("trip.zip", buffer.getvalue())}


def uploads(files):
    return [("files", each) for each in files.items()]


def fill(owner, folder):
    extras = {
        **dict.fromkeys(["twin-1.jpg", "twin-2.jpg"], jpeg(30)),
        **dict.fromkeys(["pair-1.jpg", "pair-2.jpg"], jpeg(31)),
        "a/0 again.jpg": jpeg(0, quality=60),
        "b/鳥.jpg": jpeg(32),
        "notes.txt": b"text",
    }
    first_import = owner.start_import("Draft", path=str(write_files(album(folder, 16), extras)))
    owner.start_import("Draft", uploads({f"a/up{n}.jpg": jpeg(n) for n in range(40, 44)}))
    owner.start_import("Draft", zipped({f"b/zip{n}.jpg": jpeg(n) for n in range(50, 54)}))
    owner.start_import("Shapes", uploads({f"{n}.png": encoded(blob(n)) for n in range(8)}))
    owner.settle()
    owner("PATCH", "/collections/Draft", json={"name": "Photos"})

    ids = owner.ids("Photos")
    for path in [*REMOVED, "a/up43.jpg"]:
        owner("DELETE", f"/pictures/{ids[path]}")
    (folder / WENT).unlink()
    owner.rescan("Photos")

    page = owner(
        "POST",
        "/collections/Photos/searches",
        data={"method": "roi", "crop": "0.1,0.1,0.8,0.9"},
        files={"image": ("query.png", encoded(scene(99)))},
    )
    kept = f"/searches/{page['id']}"
    for _ in range(2):
        shown = [each["id"] for each in page["results"]]
        page = owner(
            "POST", f"{kept}/feedback", json={"relevant": shown[1:3], "irrelevant": shown[3:5]}
        )
    clicked = page["results"][2]["id"]
    owner("PATCH", f"{kept}/marks", json={"marks": {clicked: True}})
    owner("PATCH", kept, json={"kept": True})

    by_shape = {"method": "legendre", "margin": 0.5, "picture_id": owner.ids("Shapes")["0.png"]}
    shapes = owner("POST", "/collections/Shapes/searches", data=by_shape)
    evaluation = owner("POST", "/collections/Photos/evaluations", json={"method": "roi", "k": 3})
    owner("POST", "/collections/Photos/duplicates")
    owner.settle()
    shape_search = f"/searches/{shapes['id']}"
    return History(first_import, ids[WENT], kept, clicked, shape_search, evaluation["id"])


def leave_unfinished(owner, folder):
    """A folder that is half read, and behind it an archive and uploads that are only stored."""
    owner.site.gate.touch()
    files = {f"{n:02}.jpg": jpeg(100 + n) for n in range(40)}
    write_files(folder, files | {"39.jpg": jpeg(139, comment=b"gate")})
    jobs = [owner.start_import("Late", path=str(folder))]
    owner.site.stalled_process()
    jobs.append(owner.start_import("Late", zipped({"zipped.jpg": jpeg(150)})))
    jobs.append(owner.start_import("Late", uploads({"sent.jpg": jpeg(151)})))
    assert {owner("GET", f"/jobs/{job}")["state"] for job in jobs} == {"running"}
    kill_all(owner.site.server)
    owner.site.gate.unlink()
    return jobs, {*files, "zipped.jpg", "sent.jpg"}


def observe(owner, history, **revising):
    paths = [
        *(
            f"/collections/{name}{part}"
            for name in ("Photos", "Shapes")
            for part in ("", "/pictures")
        ),
        *(f"{history.kept_search}?round={number}" for number in range(3)),
        *(f"{history.kept_search}/marks?round={number}" for number in range(3)),
        history.kept_search,
        history.shape_search,
        f"/evaluations/{history.evaluation}",
        f"/jobs/{history.first_import}/files",
    ]
    seen = {path: owner("GET", path) for path in paths}
    seen["password"] = owner.password
    seen["tally"] = owner("GET", f"/jobs/{history.first_import}")["tally"]
    seen["duplicates"] = sorted(
        {
            tuple(sorted(each["id"] for each in group["pictures"]))
            for kind in ("", "?similar=true")[: 2 if revising else 1]  # The release has one list.
            for group in owner("GET", f"/collections/Photos/duplicates{kind}")["groups"]
        }
    )

    ids = owner.ids("Photos")
    for picture_id in ids.values():
        for path in (f"/pictures/{picture_id}/original", f"/pictures/{picture_id}/thumbnail"):
            seen[path] = owner.checksum(path)
    for method in QUICK:
        question = {"method": method, "picture_id": ids["a/0.jpg"]}
        seen[method] = owner("POST", "/collections/Photos/searches", data=question)["results"]
    # Another method has to read the uploaded example and its crop again.
    revision = {"method": "global", **revising}
    revised = owner("POST", f"{history.kept_search}/revisions", data=revision)
    seen["revised"] = revised["results"]
    return seen


def assert_contains(today, before, where="answers"):
    """An object may have gained fields. All else is as it was."""
    if isinstance(before, dict):
        for key, value in before.items():
            assert key in today, where
            assert_contains(today[key], value, f"{where} > {key}")
    elif isinstance(before, list):
        assert len(today) == len(before), where
        for number, pair in enumerate(zip(today, before, strict=True)):
            assert_contains(*pair, f"{where} > {number}")
    elif isinstance(before, float):
        assert today == pytest.approx(before, rel=1e-4, abs=1e-5), where
    else:
        assert today == before, where


@chiefly_on("sqlite")
def test_the_releases_data_opens_whole(tmp_path, tmp_path_factory, database_url):
    settings = {"database_url": database_url, "admin_password": None}
    photos = tmp_path / "photos"
    with deploy_release(tmp_path_factory, tmp_path, **settings) as old:
        assert "No such command" in old.run("backup")[1], "this is not the release"
        owner = Owner(old)
        history = fill(owner, photos)
        before, ids = observe(owner, history), owner.ids("Photos")
        unfinished, awaited = leave_unfinished(owner, tmp_path / "late")
    marked = before[f"{history.kept_search}/marks?round=2"]
    assert history.clicked in {each["id"] for each in marked["relevant"]}
    assert "similar" in str({each["tier"] for each in before[history.shape_search]["results"]})
    assert len(before["duplicates"]) == 2
    assert "twin-1.jpg" in ids
    assert not ids.keys() & {*REMOVED, WENT}

    with Deployment(tmp_path, **settings) as today:
        assert today.run("backup", tmp_path / "backup")[0] == 0
        owner = Owner(today)
        owner.settle()
        assert {owner("GET", f"/jobs/{job}")["state"] for job in unfinished} == {"done"}
        assert owner.ids("Late").keys() == awaited
        assert_contains(observe(owner, history, drop_marks=True), before)
        status, output = today.run("check")
        assert status == 0, output

        refined = owner("POST", f"{history.kept_search}/feedback", json={"top": 100})
        marks = {history.clicked, *(each["id"] for side in marked.values() for each in side)}
        assert refined["results"]
        assert not marks & {each["id"] for each in refined["results"]}

        owner.rescan("Photos")
        assert owner.ids("Photos") == ids
        write_files(photos, {WENT: jpeg(3)})
        owner.rescan("Photos")
        assert owner.ids("Photos") == ids | {WENT: history.gone_id}
        (photos / WENT).unlink()

    # A backup in the release's format goes over tables in today's. Only kept searches last here.
    with Deployment(tmp_path, **settings, search_days=1e-9) as today:
        status, output = today.run("restore", tmp_path / "backup")
        assert status == 0, output
        (owner := Owner(today)).settle()
        assert owner.ids("Photos") == ids
        assert today.api.get(history.shape_search).status_code == 404
        assert_contains(owner("GET", history.kept_search), before[history.kept_search])


def test_what_the_release_misread_is_mended_unasked(tmp_path, tmp_path_factory):
    def negative(seed):
        grey = np.asarray(scene(seed).convert("L")).astype(np.uint16)
        return tiff(257 * (255 - grey), photometric="miniswhite")

    raw = dng(scene(1, (240, 160)), scene(1, (48, 32)))
    files = {
        "raw.dng": raw,
        "cut.dng": raw[: len(raw) // 2],
        "negative.tif": negative(2),
        "right.png": encoded(scene(3)),
        "skipped.jp2": encoded(scene(4), "JPEG2000"),
        "Zu\N{COMBINING DIAERESIS}rich/a.jpg": jpeg(5),
        "Previews.lrdata/a": jpeg(6),
        "drive/away.jpg": jpeg(7),
    }
    folder = write_files(tmp_path / "photos", files)
    settings = {"admin_password": None}

    def fill_with_misread(owner, name):
        owner.start_import(name, path=str(folder))
        owner.start_import(name, uploads({"upload.tif": negative(8)}))
        owner.settle()

    def state(owner, name):
        pictures = owner("GET", f"/collections/{name}/pictures")["pictures"]
        query = {"image": ("query.png", encoded(scene(2)))}
        rankings = [
            owner("POST", f"/collections/{name}/searches", data={"method": method}, files=query)
            for method in QUICK
        ]
        return [
            (
                each["path"],
                each["label"],
                each["width"],
                owner.checksum(f"/pictures/{each['id']}/thumbnail"),
            )
            for each in pictures
        ], [[(each["path"], each["distance"]) for each in page["results"]] for page in rankings]

    (tmp_path / "new").mkdir()
    with Deployment(tmp_path / "new", admin_password=None) as fresh:
        fill_with_misread(owner := Owner(fresh), "c")
        expected = state(owner, "c")
    with deploy_release(tmp_path_factory, tmp_path, **settings) as old:
        fill_with_misread(owner := Owner(old), "c")
        ids = owner.ids("c")
    assert ids.keys() == {*files, "upload.tif"} - {"skipped.jp2"}

    (folder / "drive/away.jpg").unlink()  # As under a mount point whose drive is unplugged.
    with Deployment(tmp_path, **settings) as today:
        (owner := Owner(today)).settle()
        assert state(owner, "c") == expected
        assert len(owner.ids("c").items() & ids.items()) == len(ids) - 2
        jobs = owner("GET", "/jobs")["jobs"]
        assert sum(job["tally"].get("mended", 0) for job in jobs) == 3
