import pytest

from lookalike.library import file_names
from lookalike.library.file_names import File, FileNames

PATHS = ["a.jpg", "x/a.jpg", "x/y/a.jpg", "y/A.jpg", "y/b.png", "y/b.jpg", "xy/b.jpg"]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("a.jpg", ["a.jpg"]),
        ("X\\A.JPG", ["x/a.jpg"]),
        ("photos/y/A", ["y/A.jpg"]),
        ("b.jpg", ["y/b.jpg", "xy/b.jpg"]),
        ("y/b", ["y/b.png", "y/b.jpg"]),
        ("C:\\old\\x\\y\\a.jpg", ["x/y/a.jpg"]),
        ("old/x/a.jpg", []),
        ("", []),
    ],
)
def test_a_cell_finds_the_files_that_fit_best(cell, expected):
    names = FileNames(File(at, path, "/home/photos") for at, path in enumerate(PATHS))
    assert [each.path for each in names.find(cell)] == expected


def test_a_name_that_is_in_every_folder_is_compared_once_a_file(monkeypatch):
    compared, fit = [], file_names._fit
    monkeypatch.setattr(file_names, "_fit", lambda *pair: compared.append(pair) or fit(*pair))
    names = FileNames(files := [File(n, f"box {n}/scan.jpg", "/r") for n in range(300)])
    assert [names.find(each.path) for each in files] == [[each] for each in files]
    assert all(names.find("scan.jpg") == files for _ in files)
    assert len(compared) == 2 * len(files)
