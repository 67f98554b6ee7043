"""The releases, installed from this repository's history, to write data for today's code."""

import os
import shutil
import site
import subprocess
import sys
import venv
from functools import cache
from pathlib import Path

from tests.support import needs
from tests.support.deployment import Deployment

FIRST, SECOND = "f005962", "decf3b4"
ROOT = Path(__file__).parents[2]


def deploy_release(tmp_path_factory, folder, commit=FIRST, **settings):
    """Like `Deployment(folder, **settings)`, but its commands are the release's."""
    deployment = Deployment(
        folder, [_install(tmp_path_factory.getbasetemp() / commit, commit)], **settings
    )
    deployment.environment["ORT_DISABLE_TELEMETRY"] = "1"  # The first release leaves it on.
    return deployment


@cache
def _install(folder, commit):
    git = needs.program("git", hint="apt install git")
    folder.mkdir(exist_ok=True)
    archive, source, home = folder / "source.zip", folder / "source", folder / "venv"
    export = [git, "archive", f"--output={archive}", commit]
    if subprocess.run(export, cwd=ROOT, check=False).returncode:
        needs.missing(f"The release {commit} is not in this clone's history: git fetch --unshallow")
    shutil.unpack_archive(archive, source)
    venv.create(home, symlinks=os.name != "nt")

    def pip_install(*arguments):
        pip = [sys.executable, "-m", "pip", "--python", home / "bin/python"]
        subprocess.run([*pip, "install", "--quiet", *arguments], cwd=folder, check=True)

    pip_install("--no-deps", source)
    # The dependencies are borrowed. Their folder's own .pth files, which lead here, aren't read.
    packages = next(home.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    pip_install("--requirement", source / "requirements.txt")  # Only what today's code dropped.
    return home / "bin/lookalike"
