"""The tutorial's and the guides' commands and examples run, one after another, as written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lookalike import samples
from tests.support import needs
from tests.support.documents import ROOT, example

EXPECTED_OUTPUT = {
    "tutorial.md": r"1 .*photos/coffee.jpg .*same picture",
    "originals.md": r"1 .*photos/coffee.jpg .*same picture",
    "objects.md": r"cup-on-grass.jpg",
    "words.md": r"\n1 .*photos/cat.jpg",
    "tags.md": r"Wrote [1-9]\d* sidecar",
    "duplicates.md": r"Moved 1 ",
    "publishing.md": r"Attached 1 record",
    "papers.md": r"Five features",
    "plug-ins.md": r"with mine",
    "deployment.md": r"The catalogue agrees",
}
NEVER_ENDING = ("lookalike serve", "docker ")
"""Other tests run these, since they don't end by themselves."""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A home folder with the files that the guides speak of."""
    home = tmp_path_factory.mktemp("home")
    pictures = shutil.copytree(samples.FOLDER, home / "Pictures")
    shutil.copy(pictures / "textures/brick.jpg", pictures / "brick again.jpg")
    (home / "queries").mkdir()
    for name in ("query.jpg", "queries/cup.jpg"):
        shutil.copy(ROOT / "static/sample-query.jpg", home / name)
    Image.open(pictures / "photos/coffee.jpg").save(home / "photo.jpg")
    paths = [each.name for each in shutil.copytree(samples.FOLDER, home / "dataset").rglob("*.jpg")]
    np.savez(home / "mine.npz", paths=paths, vectors=np.eye(len(paths)))
    (home / "colour_layout.py").write_text(example("plug-ins.md", "colour_layout.py"))
    records = re.search(r"```csv\n(.*?)```", (ROOT / "docs/publishing.md").read_text(), re.DOTALL)
    (home / "records.csv").write_text(records[1])
    for name, step in (("wang", 25), ("mpeg7", 10)):
        for path in sorted((folder := needs.data_set(name)).rglob("*.[jp][pn]g"))[::step][:40]:
            (copy := home / name / path.relative_to(folder)).parent.mkdir(
                parents=True, exist_ok=True
            )
            shutil.copy(path, copy)
    return home


def test_the_guides_can_be_followed(home):
    cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    overrides = {"HOME": str(home), "XDG_CACHE_HOME": cache, "PATH": path}
    environment = os.environ | overrides | {"LOOKALIKE_DATA_DIR": str(home / "data")}
    outputs = {}
    for page in EXPECTED_OUTPUT:
        text, output = (ROOT / "docs" / page).read_text(), ""
        # Python that starts with a comment is a file, which the tests of plug-ins install.
        for language, code in re.findall(r"```(sh|python(?!\n#))\n(.*?)```", text, re.DOTALL):
            if not any(each in code for each in NEVER_ENDING):
                line = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
                done = subprocess.run(
                    line, cwd=home, env=environment, capture_output=True, text=True, check=False
                )
                assert done.returncode == 0, (page, code, done.stderr)
                output += done.stdout + done.stderr
        outputs[page] = output
    for page, expected in EXPECTED_OUTPUT.items():
        assert re.search(expected, outputs[page]), (page, outputs[page])
    assert "cup.jpg,same picture" in (home / "originals.csv").read_text()
    assert (home / "Pictures/brick again.jpg").exists()
