import io

import numpy as np
import pytest
import pytrec_eval

from lookalike.engine import Engine
from lookalike.errors import ConflictError
from lookalike.evaluation import PROTOCOLS, charts, metrics, runs
from lookalike.jobs import queue
from lookalike.jobs.kinds import Kind
from lookalike.settings import Settings
from tests.support import needs
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, like
from tests.support.marks import chiefly_on, thorough


def figures(report):
    return {figure.name: figure.value for figure in report.figures}


def test_metrics_agree_with_trec_eval_on_the_exported_files(wang):
    report = wang.evaluate("c", "roi", queries=200)
    with wang.backend.reading() as db:
        (job,) = queue.of_kind(db, Kind.EVALUATION, limit=1)
    qrels, run = (
        io.StringIO("".join(runs.trec_file(wang.backend, job, qrels=kind)))
        for kind in (True, False)
    )
    evaluator = pytrec_eval.RelevanceEvaluator(
        pytrec_eval.parse_qrel(qrels), {"map", "P.20", "recall.20", "iprec_at_recall"}
    )
    scores = evaluator.evaluate(pytrec_eval.parse_run(run)).values()
    names = {"map": "mAP", "P_20": "P@20, query left out", "recall_20": "Recall@20, query left out"}
    assert len(scores) == 200
    for theirs, ours in names.items():
        assert figures(report)[ours] == pytest.approx(np.mean([each[theirs] for each in scores]))
    curve = [
        np.mean([each[f"iprec_at_recall_{level / 10:.2f}"] for each in scores])
        for level in range(11)
    ]
    assert report.charts[0].series["All queries"] == pytest.approx(curve, abs=0.004)


def test_small_cases_by_hand():
    hits = np.array([1, 0, 1, 0, 0, 0, 1], bool)
    assert metrics.bulls_eye(hits, 3) == pytest.approx(2 / 3)
    assert metrics.average_precision(hits, 4) == pytest.approx((1 + 2 / 3 + 3 / 7) / 4)
    assert metrics.confidence_half_width([1, 2, 3]) == pytest.approx(4.302653 / 3**0.5)


def test_roi_reaches_the_papers_table(wang):
    report = wang.evaluate("c", "roi")
    assert figures(report)["P@20, query counted"] >= 0.665
    beside = report.tables[-1]
    assert beside.rows[-1][beside.columns.index("Vimina and Jacob (published)")] == 0.6568
    assert np.mean([abs(row[-1]) for row in beside.rows[:10]]) <= 0.04


@pytest.mark.parametrize("queries", [100, thorough(400)])
def test_regions_beat_the_baseline_on_parts_and_masks_help(wang, queries):
    roi, baseline = (
        figures(wang.evaluate("c", name, "occlusion", queries=queries))
        for name in ("roi", "global")
    )
    for part in ("P@20: Half", "P@20: Quarter"):
        assert roi[part] - baseline[part] >= 0.05
    assert roi["P@20: 25% covered, masked"] >= 0.60
    assert roi["P@20: 50% covered, masked"] >= 0.52


@pytest.mark.parametrize("queries", [100, thorough(300)])
def test_feedback_beats_paging_on(wang, queries):
    found = figures(wang.evaluate("c", "roi", "feedback", queries=queries))
    assert found["P@20 after one round"] >= 0.80 > 0.6 > found["P@20 by paging on"]


@pytest.mark.parametrize("relevant", [True, False], ids=["only relevant", "only irrelevant"])
def test_one_kind_of_mark_alone_helps(wang, relevant):
    refined, paged = [], []
    for number in range(3, 1000, 10):
        first = like(wang, f"image.orig/{number}.jpg", top=60)
        label = first.results[0].picture.label
        marked = [
            each.picture.id
            for each in first.results[:20]
            if (each.picture.label == label) == relevant
        ]
        again = wang.refine(first, *((marked, []) if relevant else ([], marked)), top=60)
        seen = {each.picture.id for each in first.results[:20]}
        for scores, page in ((refined, again), (paged, first)):
            fresh = [each.picture for each in page.results if each.picture.id not in seen]
            scores.extend(picture.label == label for picture in fresh[:20])
    assert np.mean(refined) > np.mean(paged) + 0.02


@pytest.fixture(scope="module")
def mpeg7(tmp_path_factory):
    engine = Engine(Settings(data_dir=tmp_path_factory.mktemp("mpeg7")))
    engine.import_path(needs.data_set("mpeg7"), "c", ["legendre", "contour"])
    return engine


def test_legendre_tells_the_shapes_of_mpeg7_apart(mpeg7):
    assert figures(mpeg7.evaluate("c", "legendre", queries=420))["Bull's-eye"] >= 0.74


@pytest.mark.thorough
def test_legendre_finds_turned_and_inverted_copies_in_mpeg7(mpeg7):
    report = mpeg7.evaluate("c", "legendre", "invariance", queries=280)
    assert figures(report)["Rotated, resized, shifted and inverted"] >= 0.97
    rows = report.tables[0].rows
    assert len(rows) == 4 * 2 * 2 * 6
    assert {row[4] for row in rows if row[2:4] == ["without", 100]} == {60}


@pytest.mark.parametrize("protocol", [name for name in PROTOCOLS if name != "judged"])
def test_runs_repeat_and_every_report_can_be_drawn_and_exported(make_engine, tmp_path, protocol):
    files = {
        f"{label}/{n}.jpg": jpeg(10 * at + n)
        for at, label in enumerate(["$a_1$ & 鳥", "=b"])
        for n in range(4)
    }
    engine = make_engine()
    engine.import_path(write_files(tmp_path / "photos", files), "c", ["global"])
    count = 32 if protocol == "originals" else 4
    setup = {"queries": 4, "k": 2}
    if protocol == "objects":
        lines = [f"{path},{path[:-6]},0,0,0.5,0.5" for path in files]
        setup["boxes"] = "\n".join(["picture,class,left,top,right,bottom", *lines]).encode()
    first, again = (engine.evaluate("c", "global", protocol, **setup) for _ in range(2))
    assert (first.figures, first.charts, first.queries) == (again.figures, again.charts, count)
    assert all(b"<svg" in charts.to_svg(chart) for chart in first.charts)
    csv, tex = ("".join(engine.evaluations.export(first.run_id, kind)) for kind in ("csv", "tex"))
    assert (",=b" in csv, "$a_1$" in tex) == (False, False)
    assert first.snapshot in csv


@chiefly_on("sqlite")
def test_unlabelled_pictures_small_classes_and_copies_are_handled_and_explained(engine, tmp_path):
    extras = {"loose.jpg": jpeg(50), "alone/1.jpg": jpeg(51), "a/twin.jpg": jpeg(0)}
    engine.import_path(write_files(album(tmp_path / "photos"), extras), "c", ["global"])
    report = engine.evaluate("c", "global")
    assert report.queries == 7
    assert figures(report)["P@20, query counted"] == pytest.approx((4 * 4 + 3 * 3) / 7 / 20)
    assert [note.rpartition(": ")[2] for note in report.notes[:-1]] == ["1.", "1.", "2."]
    assert {each.picture_id for each in report.worst} < {
        each.id for each in entries(engine).values()
    }


def test_a_collection_without_classes_is_told_so(make_engine, tmp_path):
    (engine := make_engine()).import_path(
        write_files(tmp_path / "p", {"1.jpg": jpeg(1)}), "c", ["global"]
    )
    with pytest.raises(ConflictError, match="needs classes"):
        engine.evaluate("c", "global")


@pytest.mark.parametrize("queries", [70, thorough(140)])
def test_contour_leads_on_the_shape_benchmarks(mpeg7, make_engine, queries):
    assert figures(mpeg7.evaluate("c", "contour", queries=queries))["Bull's-eye"] >= 0.945
    assert (
        figures(mpeg7.evaluate("c", "legendre", queries=2 * queries, rerank=True))["Bull's-eye"]
        >= 0.82
    )
    (engine := make_engine()).import_path(needs.data_set("kimia99"), "c", ["contour"])
    assert figures(engine.evaluate("c", "contour"))["Bull's-eye"] >= 0.995


def test_reranking_helps_large_groups_and_does_not_harm_small_ones(wang, make_engine):
    plain, reranked = (wang.evaluate("c", "roi", queries=60, rerank=each) for each in (False, True))
    assert figures(reranked)["P@20, query counted"] >= figures(plain)["P@20, query counted"] + 0.03
    (engine := make_engine()).import_path(needs.data_set("ukbench"), "c", ["roi"])
    plain, reranked = (engine.evaluate("c", "roi", rerank=each) for each in (False, True))
    assert figures(reranked)["mAP"] >= figures(plain)["mAP"]
