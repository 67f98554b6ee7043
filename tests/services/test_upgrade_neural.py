"""The first release's `neural` vectors, as today's code finds them."""

import json

import pytest

from lookalike.methods.neural.method import DINOV2
from tests.support.deployment import Deployment
from tests.support.drawing import album, jpeg, write_files
from tests.support.release import deploy_release


def test_a_server_replaces_them(tmp_path_factory, tmp_path):
    folder = album(tmp_path / "photos", 12)
    query = write_files(tmp_path, {"query.jpg": jpeg(3, quality=40)}) / "query.jpg"

    def search(site):
        status, output = site.run("search", query, "--collection=c", "--json")
        assert status == 0, output
        return {each["path"]: each["distance"] for each in json.loads(output)["results"]}

    with deploy_release(tmp_path_factory, tmp_path, model_cache=tmp_path / "models") as release:
        assert release.run("import", folder, "--collection=c", "--methods=neural")[0] == 0
        before = search(release)
    with Deployment(tmp_path) as site:
        status, output = site.run("search", query, "--collection=c")
        assert status != 0
        assert "hasn't indexed any of c yet" in output
        site.serve()
        site.settle()
        (coverage,) = site.engine.collections.coverage("c")
        assert (coverage.method.version, coverage.indexed) == (DINOV2.version, 12)
        assert (after := search(site)) != pytest.approx(before, abs=1e-3)
        assert next(iter(after)) == "b/3.jpg"
        assert site.run("check")[0] == 0
