import ast
import json

import numpy as np
import pytest

from lookalike.errors import InvalidInputError
from tests.support.drawing import album, jpeg, scene, write_files
from tests.support.needs import ROOT


def test_the_example_runs_and_each_cell_shows_something(tmp_path, monkeypatch):
    monkeypatch.setenv("PICTURES", str(write_files(album(tmp_path), {"a/<i>.jpg": jpeg(9)})))
    names, shown = {}, []
    for cell in json.loads((ROOT / "examples/compare_methods.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            *steps, last = map(ast.unparse, ast.parse("".join(cell["source"])).body)
            exec("\n".join(steps), names)
            shown.append(eval(last, names))
    page, rows, report, comparison, tests = (each._repr_html_() for each in shown[1:])
    assert page.count("data:image/jpeg") == 7
    assert ("&lt;i&gt;" in page, "<i>" in page + rows + report) == (True, False)
    assert ("mAP" in report, "Holm" in comparison, "p_corrected" in tests) == (True, True, True)


def test_images_and_arrays_search_alike(make_engine, tmp_path):
    (engine := make_engine()).import_path(album(tmp_path / "photos"), "c", ["roi"])
    pixels = np.asarray(image := scene(3))
    first, *others = (engine.search("c", each).results for each in (image, pixels, pixels / 255))
    assert (first[0].picture.path, others) == ("b/3.jpg", [first, first])
    for wrong in (pixels.transpose(2, 0, 1), pixels * 1.0, np.full((4, 4), np.nan)):
        with pytest.raises(InvalidInputError, match=r"[Pp]ixels"):
            engine.search("c", wrong)
