import re
import runpy
from pathlib import Path

from lookalike.engine.service import Service
from lookalike.settings import Settings
from tests.support.drawing import album, jpeg
from webapp.app import create_app
from webapp.cli import main

ROOT = Path(__file__).parents[1]


def page(name):
    return (ROOT / "docs" / name).read_text()


def test_every_setting_is_documented():
    documented = re.findall(r"^\| `LOOKALIKE_(\w+)`", page("deployment.md"), re.MULTILINE)
    assert sorted(documented) == sorted(name.upper() for name in Settings.model_fields)


def commands(group, words=""):
    for name in group.list_commands(None):
        if hasattr(command := group.get_command(None, name), "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield words + name, command


def test_every_command_and_flag_is_documented():
    for name, command in commands(main):
        usage = re.search(rf"^lookalike {name}\b.*(\n .*)*", page("programs.md"), re.MULTILINE)[0]
        flags = {
            flag
            for each in command.params
            for flag in each.opts + each.secondary_opts
            if flag.startswith("--")
        }
        assert set(re.findall(r"--[\w-]+", usage)) == flags


def test_every_call_in_the_docs_is_in_the_api(make_engine):
    client = create_app(make_engine(admin_password="x")).test_client()
    answer = client.get("/api/v1/openapi.json", headers={"Authorization": "Bearer x"})
    described = answer.json["paths"]
    calls = re.findall(r"`(GET|POST) (/\S+)`", page("programs.md"))
    assert len(calls) > 8
    for verb, path in calls:
        assert verb.lower() in described[f"/api/v1{path}"], path


def test_every_area_of_the_engine_is_documented(make_engine):
    table = page("programs.md").partition("| `engine.` |")[2].partition("\n\n")[0]
    areas = {name for name, each in vars(make_engine()).items() if isinstance(each, Service)}
    assert set(re.findall(r"`(\w+)`", table)) == areas - {"runner"}


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    album(tmp_path / "photos")
    (tmp_path / "query.jpg").write_bytes(jpeg(0))
    (tmp_path / "example.py").write_text(
        re.search(r"```python\n(.*?)```", page("programs.md"), re.DOTALL)[1]
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOOKALIKE_DATA_DIR", str(tmp_path / "data"))
    runpy.run_path("example.py")
    assert capsys.readouterr().out.count(".jpg") == 3


def test_links_between_pages_lead_somewhere():
    for source in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\(([\w/.-]+)#?([\w-]*)\)", source.read_text()):
            target = source.parent / name
            assert target.exists(), (source, name)
            if anchor:
                assert anchor in headings(target), (source, anchor)


def headings(path):
    titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return ["-".join(re.findall(r"[\w-]+", title.lower())) for title in titles]
