"""`auto` is a plan: its explanations, options and evaluations come from its retrievers."""

import io
import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from lookalike.engine import Example, Query
from lookalike.errors import InvalidInputError
from tests.support.deployment import PASSWORD
from tests.support.drawing import encoded, photo, photos, write_files
from tests.support.looking import entries, paths
from webapp.app import create_app
from webapp.cli import main

PART = (40, 30, 280, 210)


@pytest.fixture
def engine(make_engine, tmp_path):
    engine = make_engine(admin_password=PASSWORD)
    engine.import_path(photos(tmp_path / "photos"), "c", ["keypoints"])
    return engine


def rank_by(engine, method):
    for job in engine.collections.add_method("c", method):
        engine.jobs.wait(job.id)


def test_each_result_is_explained_by_the_method_that_placed_it(engine):
    rank_by(engine, "roi")
    page = engine.search("c", photo(3).crop(PART))
    confirmed, similar = page.results[:2]
    assert (confirmed.tier, similar.tier) == ("same picture", "looks similar")
    for result, method in ((confirmed, "keypoints"), (similar, "roi")):
        why = engine.searches.explain(page.search.id, result.picture.id)
        assert (why.method, why.distance) == (method, pytest.approx(result.distance, abs=0.02))
    assert "confirmed to come from" in why.notes[0]
    alone = engine.search("c", confirmed.picture, method="roi")
    assert why.shares == engine.searches.explain(alone.search.id, similar.picture.id).shares


def test_auto_takes_the_options_of_the_method_that_ranks(engine, tmp_path):
    rank_by(engine, "legendre")
    options = {"threshold": 90, "margin": 30}
    auto, alone = (
        engine.search("c", photo(50), method=each, options=options) for each in ("auto", "legendre")
    )
    assert paths(auto) == paths(alone) != paths(engine.search("c", photo(50)))
    seen = [engine.searches.method_preview(each.search.id, 0, options) for each in (auto, alone)]
    assert np.array_equal(*seen)
    with pytest.raises(InvalidInputError, match="legendre has no option gain"):
        engine.search("c", photo(50), options={"gain": 1})

    write_files(tmp_path, {"q.png": encoded(photo(50))})
    command = ["search", str(tmp_path / "q.png"), "--threshold=90", "--margin=30", "--json"]
    environment = {"LOOKALIKE_DATA_DIR": str(engine.settings.data_dir)}
    answer = json.loads(CliRunner().invoke(main, command, env=environment).stdout)
    assert (answer["method"], [each["path"] for each in answer["results"]]) == ("auto", paths(auto))


def test_an_option_that_changes_the_query_holds_when_its_source_is_found(engine):
    rank_by(engine, "legendre")
    auto, alone = (
        engine.search(
            "c", photo(3).crop(PART), method=each, options={"threshold": 90, "margin": 100}
        )
        for each in ("auto", "legendre")
    )
    distances = {each.picture.id: each.distance for each in alone.results}
    assert auto.has_copy
    assert [each.distance for each in auto.results[1:]] == [
        distances[each.picture.id] for each in auto.results[1:]
    ]


def test_a_search_with_options_outlives_a_change_of_the_method_that_ranks(engine):
    rank_by(engine, "legendre")
    search = engine.search("c", photo(50), options={"margin": 30}).search
    rank_by(engine, "roi")
    assert engine.searches.revise(search.id).ranked_by == "legendre"
    assert engine.searches.compare(search.id)["auto"].ranked_by == "legendre"
    engine.collections.drop_method("c", "legendre")
    page = engine.searches.page(search.id)
    assert (page.ranked_by, page.total, page.search.query.options) == ("roi", 6, {})


def test_an_evaluation_ranks_as_a_search_does(engine, tmp_path):
    blurred = photo(7).resize((6, 4)).resize((320, 240), Image.Resampling.BICUBIC)
    folder = write_files(tmp_path / "photos", {"b/blurred.png": encoded(blurred)})
    engine.import_path(folder, "c", ["roi"])
    # A search confirms a picture's own file even if it has too little detail to verify.
    assert engine.evaluate("c", "keypoints", k=1).figures[0].value == 1
    run = engine.evaluate("c", "auto").run_id
    ranked = {}
    for line in "".join(engine.evaluations.export(run, "run")).splitlines():
        query, _, found, *_ = line.split()
        ranked.setdefault(int(query), []).append(int(found))
    pictures = {each.id: each for each in entries(engine).values()}
    assert ranked
    for query, found in ranked.items():
        page = engine.searches.preview(Query([Example.of_picture(pictures[query])]))
        assert [query, *found] == [each.picture.id for each in page.results]


def test_the_pages_and_the_api_follow_the_plan(engine):
    rank_by(engine, "legendre")
    owner = create_app(engine).test_client()
    owner.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {PASSWORD}"

    def post(address, **fields):
        image = io.BytesIO(encoded(photo(3).crop(PART))), "query.png"
        return owner.post(f"/api/v1/{address}", data={"image": image, **fields}).json

    assert post("previews", margin=0)["total"] < post("previews", margin=100)["total"]
    found = post("searches", margin=100)
    page = owner.get(found["url"]).text
    assert 'id="option-margin"' in page
    assert 'id="seen"' in page
    for result, method in zip(found["results"], ["keypoints", "legendre"], strict=False):
        assert (why := f"/searches/{found['id']}/why/{result['id']}?round=0") in page
        assert f"“{engine.methods[method].title}”" in owner.get(why).text
        answer = owner.get(f"/api/v1/searches/{found['id']}/explanations/{result['id']}").json
        assert answer["method"] == method
