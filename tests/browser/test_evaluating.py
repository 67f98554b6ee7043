import numpy as np
from playwright.sync_api import expect

from tests.support.clicking import leading_on, names, press
from tests.support.looking import entries


def test_two_methods_side_by_side(page):
    page.goto("/evaluations")
    page.locator("#evaluate [name=method]").first.uncheck()
    for name in ("(roi)", "(legendre)"):
        page.get_by_label(name).check()
    press(page, "Run")
    expect(page.get_by_role("heading", name="Paired differences")).to_be_visible()
    with leading_on(page):
        page.locator("#report .grow a").first.click()
    with page.expect_download() as download:
        page.get_by_text("LaTeX").click()
    assert r"\begin{tabular}" in download.value.path().read_text()
    page.get_by_role("button", name="Enlarge").first.click()
    expect(page.locator("dialog[open] img")).to_be_visible()
    page.keyboard.press("Escape")
    worst = page.locator(".card img").first
    path = worst.get_attribute("alt")
    with leading_on(page):
        worst.click()
    assert path.endswith(names(page)[0])


def test_own_vectors_are_scored_on_a_query_set(page, site, tmp_path):
    paths = list(entries(site.engine, "Samples"))
    np.savez(tmp_path / "v.npz", paths=paths, vectors=[[9, n] for n in range(len(paths))])
    (tmp_path / "truth.csv").write_text(f"query;picture\n{paths[0]};{paths[2]}")
    page.goto("/admin/collections/Samples")
    page.get_by_text("Import vectors").click()
    page.get_by_label("A .npz file").set_input_files(tmp_path / "v.npz")
    page.get_by_label("A name for them").fill("mine")
    press(page, "Import the vectors")
    site.settle()
    page.goto("/evaluations")
    page.locator("#evaluate [name=method]").first.uncheck()
    page.get_by_label("(mine)").check()
    page.get_by_role("radio", name="Query set").check()
    page.get_by_label("Judgements, as").set_input_files(tmp_path / "truth.csv")
    press(page, "Run")
    expect(page.locator(".scores li", has_text="MRR")).to_contain_text("0.500")


def test_objects_are_scored_from_a_file_of_boxes(page, site, tmp_path):
    rows = [f"{path},cup,0.2,0.2,0.6,0.7" for path in list(entries(site.engine, "Samples"))[:4]]
    (tmp_path / "boxes.csv").write_text("\n".join(["picture,class,left,top,right,bottom", *rows]))
    page.goto("/evaluations")
    expect(page.get_by_label("The objects, as CSV")).to_be_hidden()
    page.get_by_role("radio", name="Objects").check()
    expect(page.get_by_label("Judgements, as")).to_be_hidden()
    page.get_by_label("The objects, as CSV").set_input_files(tmp_path / "boxes.csv")
    press(page, "Run")
    expect(page.locator(".scores li", has_text="Region on the object")).to_be_visible()
    expect(page.locator("#report")).to_contain_text("Means over 4 queries")
