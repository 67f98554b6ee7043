"""The docs' plug-in, installed as a package, and then uninstalled."""

import shutil
import subprocess
import sys

from tests.support.deployment import Deployment
from tests.support.documents import example
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import until


def test_it_works_everywhere_and_is_not_missed(tmp_path, redis):
    module, project = (
        example("plug-ins.md", name) for name in ("colour_layout.py", "pyproject.toml")
    )
    project += 'broken = "no_such_module:Method"\n'
    files = {"colour_layout.py": module.encode(), "pyproject.toml": project.encode()}
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        tmp_path / "packages",
    ]
    subprocess.run(
        [*install, write_files(tmp_path / "source", files)], check=True, capture_output=True
    )

    with Deployment(tmp_path, redis_url=redis.url) as site:
        site.environment["PYTHONPATH"] = str(tmp_path / "packages")
        site.start("worker")
        site.serve()
        assert "The method broken" in site.server.output()
        fields = {
            "collection": "c",
            "path": str(album(tmp_path / "photos")),
            "methods": "roi,layout",
        }
        job_id = site.api.post("/imports", data=fields).json()["id"]
        until(lambda: site.api.get(f"/jobs/{job_id}").json()["state"] == "done")
        assert ">Colour layout<" in site.api.get(site.url).text
        found = site.api.post(
            "/searches", data={"method": "layout"}, files={"image": jpeg(3, quality=30)}
        ).json()
        assert found["results"][0]["path"] == "b/3.jpg"
        assert (
            site.api.post(f"/searches/{found['id']}/feedback", json={"relevant": [1]}).json()[
                "total"
            ]
            == 5
        )
        assert site.run("evaluate", "--collection=c", "--method=layout")[0] == 0

    shutil.rmtree(tmp_path / "packages")
    with Deployment(tmp_path) as site:
        site.serve()
        assert site.run("import", album(tmp_path / "photos", 8), "--collection=c")[0] == 0
        assert site.run("check")[0] == 0
        assert site.api.post("/searches", files={"image": jpeg(3)}).json()["total"] == 8
        assert "no longer installed" in site.api.get(f"/searches/{found['id']}").text
        assert "Not installed" in site.api.get(f"{site.url}/admin/collections/c").text
