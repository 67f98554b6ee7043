import io
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.errors import InvalidInputError
from lookalike.library.filtering import browsing, postings
from tests.support.drawing import jpeg, write_files
from tests.support.looking import entries, paths
from tests.support.marks import chiefly_on
from tests.support.tagging import ARCHIVE, shot, xmp

D25, D27, CAFE, HARBOUR, _, SCAN, LOOSE = ARCHIVE


@pytest.fixture
def archive(engine, tmp_path):
    engine.import_path(folder := write_files(tmp_path / "photos", ARCHIVE), "c", ["roi"])
    return folder


def found(engine, name="c", **filters):
    return {each.path for each in engine.pictures.browse(name, **filters)}


def test_each_filter_narrows_browsing_and_searching_alike(engine, archive):
    for filters, expected in [
        ({"taken_from": "2008", "taken_to": "2008"}, {D25, D27, CAFE}),
        ({"taken_to": "2008-10-22"}, {D25, CAFE}),
        ({"taken_from": "2008-10-23"}, {D27, HARBOUR}),
        ({"taken_to": "1970"}, set()),
        ({"folder": "2008"}, {D25, D27, CAFE}),
        ({"label": "2008/home"}, {CAFE}),
        ({"camera": "canon eos 5d"}, {CAFE}),
        ({"camera": "Canon"}, {CAFE, HARBOUR}),
        ({"camera": "%"}, set()),
        ({"camera": "Canon", "taken_from": "2009", "q": "img"}, {HARBOUR}),
        *(({"q": words}, {D25}) for words in ("DSCN0025", "dscn0025.JPG", "25", "italy 0025")),
        *(({"q": words}, {HARBOUR}) for words in ("harb", "boats dusk", "海", "Trieste", "bour")),
        *(({"place": name}, {D25}) for name in ("rome", "Italy", "Rome, Italy", "Italy/Lazio")),
        ({"place": "Trieste"}, {HARBOUR}),
        ({"place": "Rome, France"}, set()),
        ({"q": "cafe"}, {CAFE}),
        *(({"q": words}, set()) for words in ('" OR * NOT', "':* | !", "%")),
    ]:
        assert found(engine, **filters) == expected, filters
        assert set(paths(engine.search("c", archive / LOOSE, **filters))) == expected, filters
    for filters in ({"taken_from": "2008-13"}, {"taken_from": "2009", "taken_to": "2008"}):
        with pytest.raises(InvalidInputError, match="date"):
            found(engine, **filters)


def test_paging_agrees_with_plain_sorting(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(browsing, "_PAGES_TRIED", (1,))
    monkeypatch.setattr(browsing, "_FEW", 2)
    monkeypatch.setattr(postings, "_BLOCK_BITS", 3)
    folders = ["a/", "b/", "a b/", "b/e\u0301/", "b/f/", ""]
    files = {
        f"{folders[n % 6]}{n % 7}{'/-'[n % 4 == 0]}{n}.jpg": shot(
            n, n % 5 and f"200{n % 4}:0{n % 3}:0{n % 7 % 3} 00:00:00", f"C{n % 2}"
        )
        for n in range(90)
    }
    engine.import_path(folder := write_files(tmp_path / "photos", files), "c", ["global"])
    engine.import_path(folder / "a", "d", ["global"])
    every = [*entries(engine).values(), *entries(engine, "d").values()]
    tests = {
        "folder": ("b", lambda each: each.path.startswith("b/")),
        "taken_from": ("2002", lambda each: (each.taken or "") >= "2002"),
        "camera": ("C1", lambda each: each.camera == "C1"),
        "q": ("3", lambda each: re.search(r"\b3", each.path)),
    }

    @given(st.sets(st.sampled_from(list(tests))), st.booleans(), st.integers(1, 6))
    def check(names, newest, size):
        expected = sorted(
            (each for each in every if all(tests[name][1](each) for name in names)),
            key=lambda each: ((each.taken or "") * newest, each.path, each.id),
            reverse=newest,
        )
        filters = {name: tests[name][0] for name in names}
        how = filters | {"order": "newest" if newest else "path"}
        listed = []
        while page := engine.pictures.browse(
            None, size, after=listed[-1].id if listed else None, **how
        ):
            listed += page
        assert listed == expected
        assert engine.pictures.count(None, **filters) == len(expected)
        for facet, parents in engine.pictures.listing(
            None, 1, ["folder", "camera"], filters=filters
        ).counts.items():
            for name, count in (each for level in parents.values() for each in level.items()):
                assert 0 < count == engine.pictures.count(None, **filters | {facet: name})
        if listed:
            assert (
                engine.pictures.browse(None, size, before=listed[-1].id, **how)
                == listed[:-1][-size:]
            )

    check()


def test_counts_and_words_follow_renames_sidecars_and_removals(engine, archive):
    counts = engine.pictures.counts
    assert counts("c", "folder") == {"2008": 3, "2008b": 1, "scans": 1}
    assert counts("c", "date", "2008") == {"2008-01": 1, "2008-10": 2}
    page = engine.search("c", archive / LOOSE, taken_from="2009")

    (archive / "2008/italy").rename(archive / "2008/rome")
    (archive / "2008b/IMG_1.xmp").unlink()
    write_files(archive, {f"{SCAN}.xmp": xmp("Granny", photoshop_DateCreated="2011")})
    engine.import_path(archive, "c")
    engine.pictures.remove(entries(engine)[CAFE].id)
    assert counts("c", "folder", "2008") == {"2008/rome": 2}
    assert counts("c", "date") == {"2008": 2, "2009": 1, "2011": 1}
    assert [len(found(engine, q=each)) for each in ("home", "2008 rome", "dusk", "granny")] == [
        0,
        2,
        0,
        1,
    ]
    assert set(paths(engine.searches.revise(page.search.id))) == {HARBOUR, SCAN}
    assert engine.searches.revise(page.search.id, taken_from=None).total == 5
    engine.pictures.restore(engine.pictures.removed("c")[0].id)
    assert found(engine, camera="Canon EOS 5D") == {CAFE}
    assert list(engine.maintenance.check()) == []


@chiefly_on("sqlite")
def test_sidecars_count_in_archives_and_uploads(engine, archive, tmp_path):
    engine.import_path(shutil.make_archive(tmp_path / "all", "zip", archive), "zip", ["roi"])
    assert found(engine, "zip", q="harbour") == {HARBOUR}
    for seed, title in enumerate(["First", "Second"], 50):
        files = [("a.xmp", io.BytesIO(xmp(title))), ("a.jpg", io.BytesIO(jpeg(seed)))]
        engine.jobs.wait(engine.imports.from_files(files, "c").id)
    assert [entries(engine)[name].title for name in ("a.jpg", "a (2).jpg")] == ["First", "Second"]


@pytest.mark.parametrize("place", ["rome", "Rome, Italy", "Lazio", "Italy/Lazio"])
def test_a_place_opens_the_levels_above_it(engine, archive, place):
    levels = engine.pictures.listing("c", 1, ["place"], filters={"place": place}).counts["place"]
    assert list(levels) == ["", "Italy", "Italy/Lazio"]
