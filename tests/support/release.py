"""The releases, installed from this repository's history, to write data for today's code."""

import os
import shutil
import site
import subprocess
import sys
import venv
from importlib import metadata
from pathlib import Path

from filelock import FileLock
from packaging.requirements import Requirement

from tests.support import needs
from tests.support.deployment import Deployment

FIRST, SECOND = "f005962", "decf3b4"
ROOT = Path(__file__).parents[2]


def deploy_release(tmp_path_factory, folder, commit=FIRST, **settings):
    """Like `Deployment(folder, **settings)`, but its commands are the release's."""
    shared = tmp_path_factory.getbasetemp()
    home = (shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared) / commit
    with FileLock(f"{home}.lock"):
        if not (command := home / "venv/bin/lookalike").exists():
            _install(home, commit)
    deployment = Deployment(folder, [command], **settings)
    deployment.environment["ORT_DISABLE_TELEMETRY"] = "1"  # The first release leaves it on.
    return deployment


def _install(folder, commit):
    git = needs.program("git", hint="apt install git")
    folder.mkdir(exist_ok=True)
    archive, source, home = folder / "source.zip", folder / "source", folder / "venv"
    export = [git, "archive", f"--output={archive}", commit]
    if subprocess.run(export, cwd=ROOT, check=False).returncode:
        needs.missing(f"The release {commit} is not in this clone's history: git fetch --unshallow")
    shutil.unpack_archive(archive, source)
    venv.create(home, symlinks=os.name != "nt")
    # Today's libraries are borrowed. Their folder's own .pth files, which lead here, aren't read.
    packages = next(home.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    lines = (
        line.partition("#")[0].strip()
        for line in (source / "requirements.txt").read_text().splitlines()
    )
    dropped = [line for line in lines if line and not _is_installed(Requirement(line))]
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", f"--python={home}"]
    for arguments in (dropped, ["--no-deps", source]):
        if arguments:
            subprocess.run([*install, *arguments], cwd=folder, check=True)


def _is_installed(wanted):
    versions = (each.version for each in metadata.distributions(name=wanted.name))
    return any(version in wanted.specifier for version in versions)
