import json
import shutil

import pytest
from click.testing import CliRunner

from tests.support.drawing import album, jpeg, write_files
from webapp.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("LOOKALIKE_WORKERS", "1")
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, line, catch_exceptions=False)


def test_import_search_evaluate_and_check(run, tmp_path):
    write_files(album(tmp_path / "photos"), {"notes.jpg": b"text", "b/\x1b[2J.jpg": jpeg(9)})
    imported = run("import photos --collection c --methods roi,legendre")
    assert imported.exit_code == 0
    assert "Skipped notes.jpg: Not a picture" in imported.stdout
    assert "7 imported, 1 skipped" in imported.stdout

    assert "\\x1b[2J" in run("search photos/a/0.jpg --collection c").stdout
    found = run(
        "search photos/a/0.jpg --collection c --method legendre --json"
        " --margin 0 --ignore 0,0,.05,.05"
    )
    assert [each["path"] for each in json.loads(found.stdout)["results"]] == ["a/0.jpg"]

    run("import photos/b --collection d --methods global")
    everywhere = run("search photos/a/0.jpg --method roi --folder b")
    assert "d isn't indexed with the method roi" in everywhere.stderr
    assert [line.split()[2::2] for line in everywhere.stdout.splitlines()[2:]] == 4 * [["b", "c"]]

    evaluated = json.loads(run("evaluate --collection c --k 1 --json").stdout)
    assert (evaluated["setup"]["method"], evaluated["report"]["figures"][0]["value"]) == ("roi", 1)

    assert run("check").exit_code == 0
    shutil.rmtree(tmp_path / "data/thumbnails")
    assert run("check").exit_code == 1
    assert run("check --repair").stdout.count("Repaired.") == 7
    assert run("check").exit_code == 0
    (tmp_path / "photos/a/0.jpg").unlink()
    assert run("check --repair").exit_code == 1


def test_records_are_attached_only_with_a_known_encoding(run, tmp_path):
    album(tmp_path / "photos")
    run("import photos --collection c --methods roi")
    (tmp_path / "a.csv").write_bytes("price,image\nNaïve £12,0.jpg".encode("cp1252"))
    refused = run("metadata a.csv --collection c")
    assert (refused.exit_code, "“Naïve £12” (line 2)" in refused.stderr) == (1, True)
    assert "attach with --encoding cp1252" in run("metadata a.csv --collection c --preview").stdout
    found = json.loads(run("metadata a.csv --collection c --encoding Windows-1252 --json").stdout)
    assert (found["applied"], found["encoding"], found["file_column"]) == (True, "cp1252", "image")


def test_the_password_lasts_until_it_is_reset(run):
    first = run("password").stdout
    assert first == run("password").stdout != run("password --reset").stdout


@pytest.mark.parametrize(
    ("line", "variable", "words"),
    [
        ("import nowhere --collection c", None, "no folder or archive"),
        ("search --text bus --collection c", None, "no collection named 'c'"),
        ("worker", None, "needs LOOKALIKE_REDIS_URL"),
        ("check", "WORKERS", "LOOKALIKE_WORKERS"),
        ("check", "DATABASE_URL", "LOOKALIKE_DATABASE_URL"),
        ("password --reset", "ADMIN_PASSWORD", "Change it there"),
    ],
)
def test_mistakes_get_a_sentence(run, monkeypatch, line, variable, words):
    if variable:
        monkeypatch.setenv(f"LOOKALIKE_{variable}", "nonsense")
    result = run(line)
    assert result.exit_code == 1
    assert words in result.stderr
