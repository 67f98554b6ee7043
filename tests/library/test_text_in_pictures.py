"""What `ocr` reads is found by words, in the collections that have it and by those who may."""

import pytest
from sqlalchemy import update

from lookalike.errors import ConflictError, InvalidInputError, NotFoundError
from lookalike.library.tables import features
from lookalike.methods.ocr import Ocr
from lookalike.pictures import Position
from tests.support import filming, needs
from tests.support.drawing import encoded, jpeg, write_files
from tests.support.looking import entries
from tests.support.marks import chiefly_on
from tests.support.writing import written

METHODS = ["global", "ocr"]


@pytest.fixture
def folder(tmp_path):
    files = {"a.png": encoded(written("Flight LH4417\nleaves from Oslo")), "b.jpg": jpeg(1)}
    return write_files(tmp_path / "photos", files)


def found(engine, q, name=None):
    return [(each.collection, each.path) for each in engine.pictures.browse(name, q=q)]


def test_words_come_and_go_with_the_method_in_each_collection(engine, folder, monkeypatch):
    engine.import_path(folder, "c", METHODS)
    engine.import_path(folder, "other", ["global"])
    assert found(engine, "lh4417") == found(engine, '"4417 leaves"') == [("c", "a.png")]
    assert [each.text for each in engine.pictures.browse("c")] == [
        "Flight LH4417\nleaves from Oslo",
        None,
    ]
    assert [(e.method.name, e.indexed) for e in engine.collections.coverage("c")][-1] == ("ocr", 2)

    with monkeypatch.context() as patch:
        patch.setattr(Ocr, "describe", lambda *_: pytest.fail("It was read again."))
        engine.jobs.wait(engine.collections.add_method("other", "ocr")[0].id)
        engine.import_path(folder, "third", ["ocr"])
    engine.collections.drop_method("c", "ocr")
    assert found(engine, "oslo") == [("other", "a.png"), ("third", "a.png")]
    assert entries(engine)["a.png"].text is None
    assert engine.search("third", folder / "b.jpg").results[0].picture.path == "b.jpg"
    with pytest.raises(ConflictError, match="one method that ranks"):
        engine.collections.drop_method("other", "global")
    with pytest.raises(InvalidInputError, match="ranks nothing"):
        engine.search("other", folder / "b.jpg", method="ocr")
    with pytest.raises(InvalidInputError, match="ranks nothing"):
        engine.evaluations.start("other", "ocr")
    assert list(engine.maintenance.check()) == []

    with engine.backend.writing() as db:
        is_text = features.c.method_key == Ocr().key, features.c.vector != b""
        db.execute(update(features).where(*is_text).values(vector=b"damaged"))
    assert any(each.repaired for each in engine.maintenance.check(repair=True))
    engine.runner.drain()
    assert engine.pictures.text(entries(engine, "other")["a.png"].id) != []
    assert len(found(engine, "oslo")) == 2


@chiefly_on("sqlite")
def test_visitors_get_the_text_only_where_and_while_the_owner_allows_it(engine, folder):
    for name in ("c", "open"):
        engine.import_path(folder, name, METHODS)
        engine.collections.publish(name)
    engine.collections.publish_text("open")
    visitor, picture = engine.for_visitors(), entries(engine)["a.png"].id
    earlier = engine.search("c", folder / "b.jpg", q="oslo").search.id
    by_name = engine.search("c", folder / "b.jpg", q="png").search.id

    def learnt():
        return [
            *(visitor.pictures.count("c", q=q) for q in ("oslo", "os", '"oslo"', '"from oslo"')),
            visitor.search("c", folder / "b.jpg", q="oslo").total,
            visitor.pictures.get(picture).text,
            visitor.pictures.text(picture),
            visitor.pictures.passage(picture, "oslo").highlights,
        ]

    assert not any(learnt())
    assert found(visitor, "oslo") == found(visitor, '"from oslo"') == [("open", "a.png")]
    engine.collections.publish_text("c")
    assert all(learnt())
    owners = engine.search("c", folder / "b.jpg", q="oslo").search.id
    assert visitor.searches.page(owners).total == 1
    theirs = visitor.search("c", folder / "b.jpg", q="oslo").search.id
    engine.collections.publish_text("c", False)
    assert not any(learnt())
    engine.collections.drop_method("c", "ocr")  # The stored totals would still tell of its words.
    assert visitor.searches.page(by_name).total == 1
    for search in (earlier, owners, theirs):
        with pytest.raises(NotFoundError):
            visitor.searches.page(search)


@chiefly_on("postgresql")
def test_frames_pages_long_pictures_and_small_print_are_read(engine, tmp_path):
    slides = [written(text, filming.SIZE) for text in ("Quarterly figures", "Next steps")]
    talk = [each.copy() for each in slides for _ in range(3)]
    for number, frame in enumerate(talk):  # A speaker moves in the corner.
        frame.paste(filming.photo(600 + number, (90, 60)), (220, 125))
    pages = [
        written(text, (425, 550), height=16) for text in ("Dear Ms Okafor,", "Yours faithfully")
    ]
    files = {
        "talk.mp4": filming.video([f for each in talk for f in filming.held(each, 3, 2)], rate=2),
        "letter.pdf": filming.paged(pages),
        "typed.pdf": (needs.data_set("pdf") / "pdflatex-4-pages.pdf").read_bytes(),
        "long.png": encoded(written("The very end", (300, 3000), (20, 2040), 20)),
        "screen.png": encoded(written("Booking code QX7731", (1920, 1080), (900, 700), 12)),
    }
    engine.import_path(write_files(tmp_path / "files", files), "c", METHODS)
    ids, pictures = {path: each.id for path, each in entries(engine).items()}, engine.pictures
    for q, path in {
        "okafor": "letter.pdf",
        '"very end"': "long.png",
        "qx7731": "screen.png",
    }.items():
        assert found(engine, q) == [("c", path)]
    assert found(engine, '"okafor yours"') == []
    assert pictures.positions_with(ids["letter.pdf"], "faithfully") == [Position(page=2)]
    assert pictures.text(ids["letter.pdf"]) == ["Dear Ms Okafor,", "Yours faithfully"]

    assert len(pictures.positions(ids["talk.mp4"])) > 2
    assert pictures.text(ids["talk.mp4"]) == ["Quarterly figures", "Next steps"]
    (moment,) = pictures.positions_with(ids["talk.mp4"], "steps")
    assert moment.time == pytest.approx(9, abs=1)
    assert [
        len(pictures.passage(ids["talk.mp4"], "steps", time=t).highlights) for t in (4, 16)
    ] == [0, 1]

    typed = pictures.passage(ids["typed.pdf"], '"here is some text"', page=1)
    assert typed.spans
    assert typed.transcript.lines == ()
    engine.collections.publish("c")
    engine.collections.publish_text("c")
    assert found(engine, '"here is some text"') == [("c", "typed.pdf")]
    assert found(engine.for_visitors(), '"here is some text"') == []
    assert engine.for_visitors().pictures.passage(ids["typed.pdf"]).text == ""
