"""What the first release's collections gain: metadata, words, counts, and who may see them."""

import io

import httpx
import pytest

from tests.support.deployment import Deployment
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import until
from tests.support.marks import chiefly_on, thorough
from tests.support.release import SECOND, deploy_release
from tests.support.tagging import ARCHIVE, xmp


@pytest.mark.parametrize("is_sqlite", [True, thorough(False)])
def test_old_collections_are_back_filled_and_are_private(
    tmp_path, tmp_path_factory, is_sqlite, request
):
    database = (
        {} if is_sqlite else {"database_url": request.getfixturevalue("postgres").new_database()}
    )
    with deploy_release(tmp_path_factory, tmp_path, **database) as old:
        folder = write_files(tmp_path / "photos", ARCHIVE)
        assert old.run("import", folder, "--collection=old", "--methods=global")[0] == 0

    def visitors_see(site):
        answer = httpx.get(f"{site.url}/api/v1/collections", trust_env=False).json()
        return [each["name"] for each in answer.get("collections", [])]

    with Deployment(tmp_path, **database) as site:
        site.environment["LOOKALIKE_PUBLIC_SEARCH"] = "true"
        assert len(site.engine.pictures.browse(q="dscn")) == 2
        assert site.engine.search("old", folder / "loose.jpg", taken_to="2008").total == 3
        site.engine.import_path(album(tmp_path / "more"), "new", ["global"])
        site.serve()
        site.settle()
        assert visitors_see(site) == []
        assert [each.title for each in site.engine.pictures.browse(q="boats")] == [
            "Harbour at dusk"
        ]
        assert list(site.engine.maintenance.check()) == []
        site.engine.collections.publish("old")
        assert visitors_see(site) == ["old"]


@chiefly_on("sqlite")
def test_the_second_releases_metadata_is_read_again(tmp_path, tmp_path_factory, database_url):
    west = xmp(exif_GPSLatitude=47.96, exif_GPSLongitude=91.56, exif_GPSLongitudeRef="W")
    files = {
        "west.jpg": jpeg(0),
        "west.xmp": west,
        "takeout.jpg": jpeg(1),
        "takeout.jpg.json": b'{"photoTakenTime": {"timestamp": "1402833600"}}',
        "IMG-20190314-WA0007.jpg": jpeg(2, xmp=xmp("ガラス", [f"k{n}" for n in range(400)])),
    }
    uploads = {"up.jpg": jpeg(3), "up.xmp": xmp(photoshop_City="Bled", photoshop_Country="SI")}
    with deploy_release(tmp_path_factory, tmp_path, SECOND, database_url=database_url) as old:
        folder = write_files(tmp_path / "photos", files)
        assert old.run("import", folder, "--collection=c", "--methods=global")[0] == 0
        old.serve()
        sent = [("files", (name, io.BytesIO(data))) for name, data in uploads.items()]
        job = old.api.post("/imports", data={"collection": "c"}, files=sent).json()
        until(lambda: old.api.get(f"/jobs/{job['id']}").json()["state"] == "done")

    with Deployment(tmp_path, database_url=database_url, watch=False) as site:
        count = site.engine.pictures.count
        assert [count(q=each) for each in ("ガラス", "カラス", "akeou")] == [1, 0, 1]
        site.serve()
        site.settle()
        assert site.engine.pictures.counts("c", "date") == {"2014": 1, "2019": 1}
        assert site.engine.pictures.counts("c", "place") == {"SI": 1, "United States": 1}
        assert count(q="k399") == 1
        assert list(site.engine.maintenance.check()) == []
