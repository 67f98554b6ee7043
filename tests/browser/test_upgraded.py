"""The main job, in a data directory that the first release wrote."""

import re

from playwright.sync_api import expect

from tests.support import needs
from tests.support.clicking import mark, names, press
from tests.support.deployment import Deployment
from tests.support.looking import QUICK
from tests.support.release import deploy_release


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
        page.get_by_label("Method").select_option("roi")
        with page.expect_navigation():
            page.get_by_label("Choose a picture").set_input_files(wang / "image.orig/850.jpg")
        expect(page.locator(".card").first).to_contain_text(
            re.compile(r"850.jpg mountains\s+0.000")
        )
        page.wait_for_function("() => document.querySelector('.card img').naturalWidth > 0")

        def mountains():
            return [bool(re.fullmatch(r"8\d\d\.jpg", name)) for name in names(page)]

        press(page, "Next")
        by_paging = sum(mountains())
        press(page, "Previous")
        seen = names(page)
        for number, is_mountain in enumerate(mountains()):
            mark(page, number, "Relevant" if is_mountain else "Irrelevant")
        press(page, "Refine")
        assert sum(mountains()) > by_paging
        assert not set(seen) & set(names(page))
