"""Installed from a wheel or from git, and run far from the checkout."""

import shutil
import site as site_packages
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support.deployment import Deployment
from tests.support.drawing import album
from tests.support.marks import thorough

ROOT = Path(__file__).parents[2]


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("origin", ["wheel", thorough("git")])
def test_an_installed_copy_has_all_its_parts(origin, tmp_path):
    source, home = tmp_path / "source", tmp_path / "venv"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "dist"))
    if origin == "wheel":
        run(sys.executable, "-m", "build", cwd=source)
        (requirement,) = (source / "dist").glob("*.whl")
    else:
        run("git", "init", "--quiet", cwd=source)
        shutil.copy(ROOT / ".gitignore", source)
        run("git", "add", ".", cwd=source)
        run(
            "git",
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@localhost",
            "commit",
            "-m",
            "All",
            cwd=source,
        )
        requirement = f"git+{source.as_uri()}"
    venv.create(home)
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        home / "bin/python",
        "install",
        "--no-deps",
        requirement,
        cwd=tmp_path,
    )
    shutil.rmtree(source)
    # The dependencies are borrowed. Their folder's own .pth files, which lead here, aren't read.
    next(home.glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(
        site_packages.getsitepackages()[0]
    )

    with Deployment(tmp_path, [home / "bin/lookalike"]) as site:
        del site.environment["PYTHONPATH"]
        assert (
            site.run("import", album(tmp_path / "photos"), "--collection=c", "--methods=roi")[0]
            == 0
        )
        site.serve()
        for path in ("/", "/admin", "/static/js/site.js", "/static/css/base.css"):
            assert site.api.get(site.url + path).status_code == 200
        assert site.api.post("/collections/c/searches", data={"picture_id": 1}).json()["total"] == 6
