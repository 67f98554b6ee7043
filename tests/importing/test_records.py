import csv
import io

import pytest

from lookalike.errors import InvalidInputError
from tests.support.drawing import write_files
from tests.support.looking import entries
from tests.support.tagging import ARCHIVE

D25, D27, CAFE, HARBOUR, _, SCAN, LOOSE = ARCHIVE
ROWS = [["File", "Title", "URL", "Number"], [D25, "Forum; west, 1", "https://a.example/1", "007"]]
ROWS += [["Café.jpg", "Crème brûlée à Zürich", "javascript:alert(1)", "=1+1"]]
FIELDS = {
    D25: {"title": "Forum; west, 1", "url": "https://a.example/1", "Number": "007"},
    CAFE: {"title": "Crème brûlée à Zürich", "url": "javascript:alert(1)", "Number": "=1+1"},
}


def saved(rows=ROWS, encoding="utf-8", before="", **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return (before + text.getvalue()).encode(encoding)


def renamed(change):
    return saved([ROWS[0], *([change(name), *rest] for name, *rest in ROWS[1:])])


@pytest.fixture
def engine(make_engine, tmp_path):
    (engine := make_engine()).import_path(write_files(tmp_path / "photos", ARCHIVE), "c", ["roi"])
    return engine


def test_every_way_of_saving_it_gives_the_same_fields(engine):
    for number, data in enumerate(
        [
            saved(),
            saved(encoding="utf-8-sig", delimiter=";"),
            saved(encoding="cp1252", delimiter=";", before="sep=;\r\n"),
            saved(encoding="utf-16", delimiter="\t"),
            saved(lineterminator="\r", quoting=csv.QUOTE_ALL),
            saved(before="Our catalogue, 2024;;;\n;;;\n", delimiter=";"),
            saved(before="Exported,2024-01-01\n\n"),
            saved([["", *row, ""] for row in [ROWS[0], [], ROWS[1], ["", ""], ROWS[2]]]),
            renamed(lambda name: name.replace("/", "\\").upper()),
            renamed(lambda name: f" {name.removesuffix('.jpg').replace('é', 'é')} "),
            renamed(lambda name: f"D:\\Archive\\{name}" if "/" in name else f"photos/{CAFE}"),
        ]
    ):
        found = engine.records.attach("c", data, preview=True)
        assert ({each.path: each.fields for each in found.matches}, found.misses) == (FIELDS, []), (
            number
        )
    assert not any(each.fields for each in entries(engine).values())


def test_rows_that_fit_no_file_or_several_or_disagree_are_reported(engine):
    text = f"file,n\nIMG_1.jpg,1\n{SCAN},2\nother/loose.jpg,3\n{D25},4\nDSCN0025.jpg,5\n"
    found = engine.records.attach("c", text.encode())
    assert [(each.path, each.fields) for each in found.matches] == [(SCAN, {"n": "2"})]
    reasons = {each.line: each.reason[:12] for each in found.misses}
    assert reasons == {2: "It fits 2 fi", 4: "No picture h", 5: "Lines 5 and ", 6: "Lines 5 and "}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "needs a column"),
        (b"PK\3\4...", "workbook"),
        (saved(ROWS[1:]), "names its columns"),
        (b"title,file\nDawn,loose.jpg", "first column must name"),
        (b"file,title\nloose.jpg,a, b", "Line 2 has more cells"),
        (b'file,title\nloose.jpg,"a\nx.jpg,b', "Line 2 can't be read"),
        (b"file,Title,title\nloose.jpg,a,b", "2 columns are named"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(engine, data, cause):
    with pytest.raises(InvalidInputError, match=cause):
        engine.records.attach("c", data)


def test_fields_are_found_exported_merged_and_follow_their_picture(engine, tmp_path):
    engine.records.attach("c", saved())
    engine.records.attach("c", f"file,Box,Number\n{D25},Blue,".encode())
    (folder := tmp_path / "photos").joinpath(D25).rename(folder / "forum.jpg")
    engine.import_path(folder, "c")
    engine.pictures.remove(entries(engine)["forum.jpg"].id)
    engine.pictures.restore(engine.pictures.removed("c")[0].id)
    (forum,) = engine.pictures.browse("c", q="blue west")
    assert (forum.path, forum.url, list(forum.fields)) == (
        "forum.jpg",
        ROWS[1][2],
        ["title", "url", "Box"],
    )
    assert entries(engine)[CAFE].url is None
    text = engine.searches.to_csv(engine.search("c", folder / CAFE))
    first = next(csv.DictReader(io.StringIO(text)))
    assert (first["title"], first["Number"], first["camera"]) == (
        ROWS[2][1],
        "'=1+1",
        "Canon EOS 5D",
    )
    engine.records.clear("c")
    assert engine.pictures.browse("c", q="blue") == []
