import csv
import io

import pytest

from lookalike.errors import InvalidInputError
from tests.support.drawing import jpeg, write_files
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
        (b"title,shelf\nDawn,B", "No column names pictures"),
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


@pytest.mark.parametrize(
    ("encoding", "title", "is_guessed"),
    [
        ("cp1252", "Naïve painting, £12", True),
        ("mac-roman", "Autobús près du café à Zürich", True),
        ("cp1251", "Красный автобус", True),
        ("cp932", "富士山の写真", True),
        ("cp1250", "Łódź", False),
    ],
)
def test_a_file_that_is_not_unicode_needs_its_encoding(engine, encoding, title, is_guessed):
    data = saved([["file", "title"], [LOOSE, title], [D25, "Plain"]], encoding)
    preview = engine.records.attach("c", data, preview=True)
    assert (preview.encoding_is_guess, preview.encoding == encoding) == (True, is_guessed)
    assert preview.affected_cells == [(2, "title", preview.matches[0].fields["title"])]
    with pytest.raises(InvalidInputError, match=f"only a guess.*--encoding {preview.encoding}"):
        engine.records.attach("c", data)
    assert entries(engine)[LOOSE].fields == {}
    assert not engine.records.attach("c", data, encoding=encoding).encoding_is_guess
    assert entries(engine)[LOOSE].fields == {"title": title}


def test_unicode_is_no_guess_and_a_wrong_encoding_is_named(engine):
    for data, stated in [(saved(), None), (saved(encoding="utf-16"), "cp1252")]:
        found = engine.records.attach("c", data, encoding=stated)
        assert ({each.path: each.fields for each in found.matches}) == FIELDS
        assert found.affected_cells == []
    for stated, cause in [
        ("utf8", "Line 3 can't be read as Unicode"),
        ("hex", "no encoding 'hex'"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            engine.records.attach("c", saved(encoding="cp1252"), encoding=stated)
    with pytest.raises(InvalidInputError, match=r"No column names.*was read as Western"):
        engine.records.attach("c", "name,price\nNaïve painting,£12".encode("cp1252"))


def test_affected_cells_show_each_character_even_far_into_the_file(engine):
    rows = [["file", "note"], *50 * [[LOOSE, "£1"]], [D25, 500 * "x " + "½ plate"]]
    first, last = engine.records.attach(
        "c", saved(rows, "cp1252"), encoding="cp1252"
    ).affected_cells
    assert (first.line, last.line, last.text[-9:], len(last.text)) == (2, 52, "x ½ plate", 47)


def test_zeros_that_a_spreadsheet_dropped_are_matched_or_named(make_engine, tmp_path):
    names = ["0001.jpg", "002.jpg", "02.jpg", "0003.jpg", "4.jpg", "04.jpg"]
    folder = write_files(tmp_path / "scans", {name: jpeg(at) for at, name in enumerate(names)})
    (engine := make_engine()).import_path(folder, "c", ["roi"])
    found = engine.records.attach("c", b"file,n\n1,a\n2,b\n3.jpg,c\n4,d\n1.2E+15,e")
    assert [each.path for each in found.matches] == ["0001.jpg", "4.jpg"]
    assert found.notes[0].endswith("1 is 0001.jpg.")
    causes = ["With leading zeros, it fits 2", "0003.jpg has other leading zeros", "rounded"]
    assert all(cause in each.reason for cause, each in zip(causes, found.misses, strict=True))
