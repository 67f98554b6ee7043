"""The ranges, the locks and the environments agree, and both ends of the ranges work."""

import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PIL import Image

from lookalike.methods import installed_methods
from lookalike.methods.neural.method import SIGLIP2
from tests.support import needs
from tests.support.deployment import Deployment
from tests.support.drawing import album, encoded
from tests.support.marks import thorough
from tests.support.models import built
from tests.support.needs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
TOOLS = [Requirement(each) for each in PROJECT["project"]["optional-dependencies"]["dev"]]


def listed(name):
    lines = (line.partition("#")[0].strip() for line in (ROOT / name).read_text().splitlines())
    return [Requirement(line) for line in lines if line]


def version_of(pin):
    (exact,) = pin.specifier
    assert exact.operator == "=="
    assert pin.url is None
    return exact.version


def for_this_machine(lock):
    pins = [pin for pin in listed(lock) if pin.marker is None or pin.marker.evaluate()]
    return {pin.name: version_of(pin) for pin in pins}


def test_every_dependency_has_both_bounds():
    backend = map(Requirement, PROJECT["build-system"]["requires"])
    for each in [*listed("requirements.txt"), *TOOLS, *backend]:
        assert {bound.operator for bound in each.specifier} >= {">=", "<"}, each


@pytest.mark.parametrize(
    ("lock", "ranges"),
    [("requirements.lock", listed("requirements.txt")), ("requirements-dev.lock", TOOLS)],
)
def test_the_lock_satisfies_the_ranges(lock, ranges):
    for wanted in ranges:
        pins = [pin for pin in listed(lock) if pin.name == canonicalize_name(wanted.name)]
        assert pins, f"{wanted} needs `make lock`"
        assert all(version_of(pin) in wanted.specifier for pin in pins), wanted


@pytest.mark.parametrize("lock", ["requirements.lock", "requirements-dev.lock"])
def test_the_tests_run_in_the_locked_versions(lock):
    locked = for_this_machine(lock)
    assert {name: metadata.version(name) for name in locked} == locked


@pytest.mark.parametrize("versions", [thorough("locked"), "lowest"])
def test_every_method_works_through_a_server_and_a_worker(versions, redis, postgres, tmp_path):
    programs = needs.environment("lowest") if versions == "lowest" else Path(sys.executable).parent
    methods = [method.name for method in installed_methods()]
    # DINOv2 is built by these versions. SigLIP would take a minute more.
    (cache := tmp_path / "cache").mkdir()
    (cache / SIGLIP2.version).symlink_to(built(SIGLIP2))
    settings = {"redis_url": redis.url, "model_cache": cache}
    settings["database_url"] = postgres.new_database()
    with Deployment(tmp_path, [programs / "lookalike"], **settings) as site:
        site.serve()
        site.start("worker")
        folder = album(tmp_path / "photos")
        status, output = site.run(
            "import", folder, "--collection=c", "--methods", ",".join(methods)
        )
        assert status == 0, output

        def search(files=None, **data):
            answer = site.api.post("/collections/c/searches", data=data, files=files)
            assert answer.is_success, site.server.output()
            return answer.json()

        # The same pixels in another file, so that the server must describe them itself.
        query = {"image": ("query.png", encoded(Image.open(folder / "b/3.jpg")))}
        for method in (each.name for each in installed_methods() if each.ranks):
            assert search(query, method=method)["results"][0]["path"] == "b/3.jpg"
        found = search(text="a red bus")
        first, *_, last = (each["id"] for each in found["results"])
        marks = {"relevant": [first], "irrelevant": [last]}
        assert site.api.post(f"/searches/{found['id']}/feedback", json=marks).json()["total"] == 4
        evaluation = site.api.post("/collections/c/evaluations", json={"method": "roi"}).json()
        site.settle()
        assert "image/svg+xml" in site.api.get(f"{site.url}/evaluations/{evaluation['id']}").text
