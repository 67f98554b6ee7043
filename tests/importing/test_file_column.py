import pytest

from lookalike.errors import InvalidInputError
from lookalike.library import file_column
from lookalike.library.file_names import File, FileNames
from lookalike.spreadsheets import read_lines

PATHS = ["1", "2", "7", "0041", "0042", "dawn", "dusk", "image", "title", "object", "2024"]


def layout(text):
    names = FileNames(File(at, f"{stem}.jpg") for at, stem in enumerate(PATHS))
    return file_column.find(read_lines(text), names)


@pytest.mark.parametrize(
    ("text", "heading"),
    [
        ("image,title\ndawn,A\ndusk,B", "image"),
        ("object,title\ndawn.jpg,A", "object"),
        ("title,image\nDawn,dusk.jpg", "image"),
        ("title,Aufnahme\nA,dawn.jpg\nB,gone.jpg", "Aufnahme"),
        ("what,which\nA,dawn\nB,dusk", "which"),
        ("what,which\nA,0041\nB,0042", "which"),
        ("what,File name\nA,41\nB,42", "File name"),
        ("id,file\n1,dawn.jpg\n2,gone.jpg", "file"),
        ("image_id,file_name\n1,dawn.jpg\n2,dusk.jpg", "file_name"),
        ("no,Aufnahme\n41,dawn.jpg\n42,dusk.jpg", "Aufnahme"),
        ("no,what\n41,A\n42,B", "no"),
        ("thumbnail,file\nsmall.jpg,dawn.jpg", "file"),
        ("original,image\ndawn.jpg,dusk.jpg", "original"),
        ("file,image\n1,dawn.jpg\n2,dusk.jpg", "file"),
        ("no,photos\n0041,1\ndawn,1", "no"),
        ("file,stars\ngone.jpg,1\nlost.jpg,2", "file"),
        ("what,file\nA,gone.jpg", "file"),
        ("Exported,2024\nwhat,file\nA,dawn.jpg", "file"),
        ("Exported,today,by me\nfile,what\ndawn.jpg,A", "file"),
    ],
)
def test_the_column_that_names_the_files_is_found(text, heading):
    found = layout(text)
    assert (found.heading.cells[found.key], found.notes) == (heading, [])


def test_a_first_column_of_bare_names_counts_and_its_rival_is_named():
    found = layout("no,see also\n7,dawn.jpg\n1,dusk.jpg")
    assert (found.key, "'see also'" in found.notes[0]) == (0, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("what,front,back\nA,dawn.jpg,dusk.jpg", "'front' and 'back' name different"),
        ("row,Aufnahme\n1,dawn.jpg\n2,dusk.jpg", "'row' and 'Aufnahme' name different"),
        ("what,stars\nA,1\nB,2", "No column names pictures"),
        ("what,stars\n041,A", "0041.jpg has other leading zeros"),
        ("A,dawn.jpg\nB,dusk.jpg", "names its columns"),
        ("title,image", "rows below it"),
        ("41,A\n42,B", "names its columns"),
    ],
)
def test_an_unclear_layout_is_refused_with_the_cause(text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        layout(text)
