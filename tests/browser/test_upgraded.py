"""The main job, in a data directory that the first release wrote."""

import pytest

from tests.support import needs
from tests.support.clicking import names, refine_mountains
from tests.support.deployment import Deployment
from tests.support.looking import QUICK
from tests.support.release import deploy_release


@pytest.mark.thorough
def test_wang_is_searched_and_refined_after_an_upgrade(tmp_path, tmp_path_factory, open_page):
    wang = needs.data_set("wang")
    with deploy_release(tmp_path_factory, tmp_path) as old:
        status, output = old.run(
            "import", wang, "--collection=Wang", f"--methods={','.join(QUICK)}"
        )
        assert status == 0, output

    with Deployment(tmp_path) as site:
        site.serve()
        page = open_page(site)
        page.goto("/collections/Wang")
        refine_mountains(page, wang)
        site.settle()
        page.goto("/collections/Wang?q=mountains+850&folder=image.orig")
        assert names(page) == ["850.jpg"]
