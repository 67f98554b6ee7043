import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.library.filtering import terms, word_matching, words
from lookalike.library.filtering.phrases import Wanted
from tests.support.drawing import jpeg, write_files
from tests.support.looking import entries
from tests.support.marks import chiefly_on
from tests.support.tagging import ROME, shot, xmp

FOUND_BY = {
    "我们在北京的长城上": ["北京", "长城", "北京的长城", "们"],
    "东京北部的城市很长": ["城市"],
    "東京タワーの夜景": ["東京", "ﾀﾜｰ"],
    "京都の東寺": ["京都"],
    "ガラスの花瓶": ["ガラス", "カ\u3099ラス"],
    "カラスが飛ぶ": ["カラス"],
    "เที่ยวทะเลกับครอบครัว": ["ทะเล"],
    "ข้าว": ["ข้าว"],
    "ข่าว": ["ข่าว"],
    "केला": ["केला"],
    "कला": ["कला"],
    "제주도에서 가족여행": ["여행", "제주"],
    "Weihnachtsmarkt in der Hauptstraße": ["markt", "STRASSE", "weihnachtsmarkt"],
    "رحلة إلى القَاهِرة": ["قاهرة", "الى", "قاهره", "الي"],
    "مدرسه علي": ["مدرسة", "على"],
    "Новый ёжик": ["ежик", "новый"],
    "Łódź": ["lodz"],
    "Gate B7, 9.00": ["b7", "9.00"],
    "Bahru 07, 19 00": ["bahru"],
    "O'Brien owes 1,249.50": ["obrien", "brien", "1249", "1249.50", "1,249"],
    "Call 020 7946 0958": ["02079460958", "7946"],
}


def titled(engine, tmp_path, titles):
    files = {f"{n}.jpg": jpeg(n, xmp=xmp(title)) for n, title in enumerate(titles)}
    engine.import_path(write_files(tmp_path / "photos", files), "c", ["global"])
    return lambda words: {each.title for each in engine.pictures.browse("c", q=words)}


def test_words_of_any_script_find_just_their_picture(engine, tmp_path):
    found = titled(engine, tmp_path, FOUND_BY)
    for title, queries in FOUND_BY.items():
        assert {each: found(each) for each in queries} == {each: {title} for each in queries}
    assert found("новыи") == found("北京长城") == found("kt") == set()


def test_any_stretch_of_a_long_word_is_found_as_a_plain_search_finds_it(engine, tmp_path):
    alphabet = "山川海空森花鳥風月雪"
    titles = ["".join(alphabet[n**3 // step % 10] for n in range(70)) for step in (7, 11, 13, 17)]
    found = titled(engine, tmp_path, titles)

    @given(st.sampled_from(titles), st.integers(0, 69), st.integers(1, 70))
    def check(title, start, length):
        stretch = title[start : start + length]
        assert found(stretch) == {each for each in titles if stretch in each}

    check()
    for each in entries(engine).values():
        engine.pictures.remove(each.id)
    assert list(engine.maintenance.check()) == [], "a removed picture's words stay"


@chiefly_on("sqlite")
def test_a_visitor_learns_no_place_and_no_name(engine, tmp_path):
    named = b'{"photoTakenTime": {"timestamp": "1"}, "people": [{"name": "Mirela"}]}'
    files = {"a.jpg": shot(0, gps=ROME), "a.jpg.json": named, "b.jpg": jpeg(1)}
    engine.import_path(folder := write_files(tmp_path / "photos", files), "c", ["global"])
    engine.collections.publish("c")
    visitor = engine.for_visitors()
    for filters in ({"place": "Rome"}, *({"q": each} for each in ("lazio", "azi", "la", "mirela"))):
        assert (engine.pictures.count(**filters), visitor.pictures.count(**filters)) == (1, 0)
        assert visitor.search("c", folder / "b.jpg", **filters).results == []
        with pytest.raises(NotFoundError):
            visitor.searches.page(engine.search("c", folder / "b.jpg", **filters).search.id)
    assert visitor.searches.page(engine.search("c", folder / "b.jpg", q="jpg").search.id).total == 2
    assert engine.pictures.counts("c", "place", "Italy") == {"Italy/Lazio": 1}
    assert visitor.pictures.counts("c", "place") == {}
    assert visitor.pictures.browse()[0].metadata.keys() == {"taken", "date_source", "is_utc"}


@chiefly_on("sqlite")
def test_stars_are_a_least_number(engine, tmp_path):
    files = {f"{n}.jpg": jpeg(n + 1, xmp=xmp(xmp_Rating=n)) for n in (-1, 0, 2, 4)}
    engine.import_path(write_files(tmp_path / "photos", files), "c", ["global"])
    assert engine.pictures.counts("c", "rating") == {"-1": 1, "1": 2, "2": 2, "3": 1, "4": 1}
    assert [each.path for each in engine.pictures.browse(rating=2)] == ["2.jpg", "4.jpg"]
    assert [engine.pictures.count(rating=each) for each in (-1, 0, "0", 5)] == [1, 4, 4, 0]


@chiefly_on("sqlite")
def test_a_visitor_gets_no_keyword_from_the_branches_of_people_and_places(engine, tmp_path):
    tree = "".join(f"<rdf:li>{each}</rdf:li>" for each in ("People|Anna", "Animals|Heron"))
    tree = f'<lr:hierarchicalSubject xmlns:lr="http://ns.adobe.com/lightroom/1.0/"><rdf:Bag>{tree}'
    tree += "</rdf:Bag></lr:hierarchicalSubject></rdf:Description>"
    files = {"a.jpg": jpeg(0), "a.xmp": xmp().replace(b"</rdf:Description>", tree.encode())}
    engine.import_path(write_files(tmp_path / "photos", files), "c", ["global"])
    engine.collections.publish("c")
    visitor = engine.for_visitors().pictures
    assert (engine.pictures.count(q="anna"), visitor.count(q="anna")) == (1, 0)
    assert visitor.browse(q="heron")[0].metadata == {"keywords": ["Animals", "Heron"]}


def test_a_name_is_private_even_as_a_plain_keyword_or_when_a_sidecar_knows_it(engine, tmp_path):
    tree = "".join(f"<rdf:li>{each}</rdf:li>" for each in ("People|Anna", "Mine|Places|Elba"))
    tree = f'<lr:hierarchicalSubject xmlns:lr="http://ns.adobe.com/lightroom/1.0/"><rdf:Bag>{tree}'
    tree += "</rdf:Bag></lr:hierarchicalSubject></rdf:Description>"
    private = ["Anna", "People", "Elba", "Places", "mirela", "People|Bruno", "Pisa"]
    tags = xmp(keywords=[*private, "Heron"], photoshop_City="Pisa")
    files = {
        "a.jpg": jpeg(0, xmp=tags.replace(b"</rdf:Description>", tree.encode())),
        "a.jpg.json": b'{"photoTakenTime": {"timestamp": "1"}, "people": [{"name": "Mirela"}]}',
    }
    engine.import_path(write_files(tmp_path / "photos", files), "c", ["global"])
    engine.collections.publish("c")
    visitor = engine.for_visitors().pictures
    for name in private:
        assert (engine.pictures.count(q=name), visitor.count(q=name)) == (1, 0), name
    assert visitor.browse(q="heron")[0].metadata["keywords"] == ["Heron", "Mine"]


def test_quotation_marks_ask_for_whole_words_in_their_order(engine, tmp_path):
    titles = [
        "A red bus, Café-Noir",
        "The bus is red",
        "Red buses 0025",
        "我们在北京的长城上",
        "长城 北京的",
    ]
    found = titled(engine, tmp_path, titles)
    for q, numbers in {
        '"red bus"': [0],
        "„RED BUS“ noir": [0],
        "«bus cafe noir»": [0],
        '"bus red"': [],
        '"bus"': [0, 1],
        '"ed bus"': [],
        '"red bus': [0, 1, 2],
        '"is red" "the bus"': [1],
        '"" buses': [2],
        '"25"': [],
        '"buses 0025"': [2],
        '"jpg a red"': [],
        "「北京的长城」": [3],
    }.items():
        assert found(q) == {titles[each] for each in numbers}, q


@chiefly_on("sqlite")
def test_a_visitors_phrase_reads_no_private_text_and_only_so_many_pictures(
    engine, tmp_path, monkeypatch
):
    named = b'{"photoTakenTime": {"timestamp": "1"}, "people": [{"name": "Mirela Rose"}]}'
    files = {"rose and mirela.jpg": jpeg(0), "rose and mirela.jpg.json": named}
    engine.import_path(write_files(tmp_path / "photos", files), "c", ["global"])
    engine.collections.publish("c")
    both = engine.pictures, engine.for_visitors().pictures
    assert [each.count(q='"mirela rose"') for each in both] == [1, 0]
    monkeypatch.setattr(word_matching, "MAX_READ_FOR_VISITOR", 0)
    assert both[0].count(q='"rose and"') == 1
    with pytest.raises(InvalidInputError, match="rarer word"):
        both[1].count(q='"rose and"')


@pytest.mark.parametrize(
    ("text", "q", "marked"),
    [
        ("Große Straße 7", "strasse", ["Straße"]),
        ("THANKYOU, thank\nyou", '"thank you"', ["THANKYOU", "thank\nyou"]),
        ("9.00 900", '"9 00"', ["9.00"]),
        ("more infor-\nmation", '"information"', ["infor-\nmation"]),
        ("FlightLH4417leaves", "lh4417", ["LH4417"]),
        ("on YouTube", '"youtube"', ["YouTube"]),
        ("into Tokyo", "to", ["To"]),
        ("在北\n京的", "北京", ["北\n京"]),
    ],
)
def test_matches_in_recognised_text_are_marked_and_indexed(text, q, marked):
    assert [text[start:stop] for start, stop in Wanted.parse(q).spans_in(text)] == marked
    indexed = terms.words_of("", "", None, None, recognised=text)
    assert all("#" * words.is_short(each) + each in indexed for each in words.to_look_up(q))


def test_a_word_is_marked_across_its_separators():
    assert Wanted.parse("1249 obrien").spans_in("O'Brien 1,249") == [(0, 7), (8, 13)]
