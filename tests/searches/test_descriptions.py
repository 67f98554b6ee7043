"""Words are weighed with pictures and things to avoid, and a line ends the likely matches."""

import numpy as np
import pytest
from PIL import Image

from lookalike.engine import Engine, Example, Query
from lookalike.errors import InvalidInputError
from lookalike.methods import Method
from lookalike.retrieval import fusion
from lookalike.searches import prepared
from lookalike.settings import Settings
from tests.support.looking import entries, paths

LEVELS = range(0, 250, 50)
NAMES = [f"{red}-{green}-{blue}.png" for red in LEVELS for green in LEVELS for blue in (0, 200)]


class Colours(Method):
    """Pictures are compared by their red. Words name a channel, and their distances hardly vary."""

    name, shape = "colours", (4,)

    def describe(self, picture):
        return [*picture.rgb[0, 0] / 250, 0]

    def describe_text(self, text):
        return [0.4 * (text == "green"), 1 + (text == "blue"), 0, 1 + (text == "ultraviolet")]

    def distances(self, query, features):
        if not query[3]:
            return np.abs(features[:, 0] - query[0])
        return query[3] - 0.01 * features[:, int(query[1])]

    def text_limit(self, nearest, count):
        return 0.995


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("colours")
    for name in NAMES:
        Image.new("RGB", (16, 16), colour(name)).save(folder / name)
    engine = Engine(Settings(data_dir=tmp_path_factory.mktemp("data")), methods=[Colours])
    engine.import_path(folder, "c", ["colours"])
    yield engine
    engine.close()


def colour(name):
    return tuple(map(int, name.removesuffix(".png").split("-")))


def search(engine, *names, top=50, **query):
    examples = [Example.of_picture(entries(engine)[name]) for name in names]
    return engine.searches.start(Query(examples, **query), "c", method="auto", top=top)


def test_a_picture_with_words_heeds_both_by_their_weights(engine):
    def best(**query):
        return [colour(e)[:2] for e in paths(search(engine, "50-0-0.png", text="green", **query))]

    assert best()[:2] == [(50, 200)] * 2
    assert {red for red, _ in best(text_weight=0.1)[:10]} == {50}
    assert {green for _, green in best(text_weight=0.9)[:10]} == {200}
    assert {green for _, green in best(text_weight=1)[:10]} == {200}


def test_the_fused_order_is_that_of_the_standardised_sum(engine, monkeypatch):
    page = search(engine, "100-0-0.png", text="green")
    red, green, _ = np.array([colour(each) for each in paths(page)], float).T
    expected = abs(red - 100) / abs(red - 100).std() - green / green.std()
    assert np.corrcoef(expected, [each.distance for each in page.results])[0, 1] > 0.9999
    assert not any(each.tier for each in page.results)
    monkeypatch.setattr(fusion, "_CANDIDATES", 10)
    monkeypatch.setattr(prepared, "MIN_RANKED", 2)
    assert paths(search(engine, "100-0-0.png", text="green", top=2)) == paths(page)[:2]


@pytest.mark.parametrize("query", [{"text": "green"}, {}])
def test_things_to_avoid_sink_in_every_round(engine, query):
    page = search(engine, *([] if query else ["50-0-0.png"]), avoid=" blue ,, blue", **query)
    assert {colour(each)[2] for each in paths(page)[:5]} == {0}
    again = engine.searches.revise(page.search.id, folder=None, top=50)
    assert paths(again) == paths(page)
    blue = [entries(engine)[f"{red}-200-200.png"].id for red in (0, 50)]
    assert {colour(each)[2] for each in paths(engine.refine(page, blue, top=20))} == {0}
    if query:  # The pictures without it are as likely as before.
        assert len(page.tiers["likely matches"]) == 10


def test_a_line_ends_the_likely_matches_even_on_a_later_page(engine, monkeypatch):
    monkeypatch.setattr(prepared, "MIN_RANKED", 4)
    first = search(engine, text="green", top=4)
    assert (list(first.tiers), first.is_poor) == (["likely matches"], False)
    tiers = engine.searches.page(first.search.id, top=50).tiers
    greens = {name: {colour(e.picture.name)[1] for e in each} for name, each in tiers.items()}
    assert greens == {"likely matches": {150, 200}, "less likely": {0, 50, 100}}


def test_nothing_fits_what_is_not_there(engine):
    page = search(engine, text="ultraviolet")
    assert (list(page.tiers), page.is_poor, page.total) == (["less likely"], True, len(NAMES))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"text": "a", "text_weight": 1.5}, "from 0 to 1"),
        ({"text": "a", "text_weight": float("nan")}, "from 0 to 1"),
        ({"text": "a", "avoid": ",".join("abcdefghi")}, "at most 8"),
        ({"avoid": "a"}, "Give a picture"),
    ],
)
def test_bad_queries_are_refused(query, message):
    with pytest.raises(InvalidInputError, match=message):
        Query(**query)
