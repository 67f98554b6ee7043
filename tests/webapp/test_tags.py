import zipfile

from click.testing import CliRunner

from webapp.cli import main
from webapp.commands import common


def test_programs_teach_a_tag_by_the_api_and_the_commands(site, monkeypatch, tmp_path):
    new = {"name": "鳥 #1", "search": site.search().json["id"]}
    api = "/api/v1" + site.owner.post("/api/v1/tags", json=new).json["url"]
    assert site.owner.post("/api/v1/tags", json=new | {"name": "a/b"}).status_code == 400
    first, *rest = (each["id"] for each in site.owner.get(f"{api}/questions").json["pictures"])
    assert site.owner.post(f"{api}/marks", json={"relevant": [first, 999]}).status_code == 400
    answer = site.owner.post(f"{api}/marks", json={"relevant": [first], "irrelevant": rest}).json
    assert (answer["relevant"], answer["irrelevant"], answer["estimate"]) == (1, 4, None)
    assert site.owner.get(f"{api}/questions").json == {"pictures": []}

    def run(*words):
        result = CliRunner().invoke(main, ["tags", *map(str, words)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    monkeypatch.setattr(common, "engine", lambda: site.engine)
    run("change", new["name"], "--rename", "Birds", "--public")
    run("mark", "Birds", "--yes", rest[0], "--clear", rest[1])
    assert run("questions", "Birds").splitlines()[2].split()[0] == str(rest[1])
    assert "visitors" in run("list")
    assert run("export", "Birds").count(",Birds,owner") == 2
    said = run("export", "Birds", "--xmp", tmp_path / "out.zip")
    listed = site.owner.get("/api/v1/pictures?tag=Birds").json["pictures"]
    assert said == f"Wrote {len(listed)} sidecars, and left out 0.\n"
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert set(archive.namelist()) == {f"{each['path']}.xmp" for each in listed}
    run("delete", "Birds")
    assert site.owner.get("/api/v1/tags").json == {"tags": []}
