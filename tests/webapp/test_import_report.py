from tests.support.drawing import album
from webapp import terminal


def test_an_import_reports_what_is_indexed_whichever_job_did_it(make_engine, tmp_path, capsys):
    (engine := make_engine()).import_path(folder := album(tmp_path / "p", 3), "c", ["roi"])
    job = engine.import_path(album(folder, 4), "c", ["roi", "global"])
    engine.collections.add_method("c", "legendre")
    terminal.show_import(engine, job.id)
    assert capsys.readouterr().out.splitlines()[1:] == [
        "c has 4 pictures, fully indexed with roi, global.",
        "legendre has indexed 0 of 4 so far.",
    ]
