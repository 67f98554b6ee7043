"""What the first release's collections gain: metadata, words, counts, and who may see them."""

import httpx
import pytest

from tests.support.deployment import Deployment
from tests.support.drawing import album, write_files
from tests.support.marks import thorough
from tests.support.release import deploy_release
from tests.support.tagging import ARCHIVE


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
