"""Programs and data that a test may lack: it is skipped with a hint, except in CI."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def missing(hint):
    if os.environ.get("CI") == "true":
        pytest.fail(hint, pytrace=False)
    pytest.skip(hint)


def program(*names, hint):
    debian_postgres = [str(path) for path in sorted(Path("/usr/lib/postgresql").glob("*/bin"))]
    path = os.pathsep.join([os.environ["PATH"], *debian_postgres])
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    return missing(f"{names[0]} is not installed: {hint}")


def data_set(name):
    root = os.environ.get("LOOKALIKE_TEST_DATA")
    if not root or not Path(root, name).exists():
        missing(f"The data set {name} is missing: docs/development.md says how to get it.")
    return Path(root, name).resolve()


def environment(name):
    """The programs of the virtual environment that `make NAME` sets up."""
    if not (ROOT / f".venv-{name}/installed").exists():
        missing(f"The {name} environment is missing: make {name}")
    return ROOT / f".venv-{name}/bin"
