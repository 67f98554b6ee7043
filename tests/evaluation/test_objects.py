import csv
import io
import json
from collections import defaultdict

import numpy as np
import pytest
import pytrec_eval
from click.testing import CliRunner

from lookalike.engine import Engine, Example, Query
from lookalike.errors import InvalidInputError
from lookalike.evaluation.annotations import Annotation, Annotations
from lookalike.evaluation.judgements import read_objects
from lookalike.evaluation.matching import box_of
from lookalike.pictures import Box, Selection
from lookalike.settings import Settings
from tests.support import needs
from tests.support.drawing import album, write_files
from tests.support.looking import entries, paths
from webapp.cli import main

HEADINGS = "picture,class,left,top,right,bottom\n"
CUPS = HEADINGS + "".join(f"{n}.jpg,cup,0.25,0.25,0.5,0.75\n" for n in range(4))
SIDES = ("left", "top", "right", "bottom")


def figures(report):
    return {figure.name: figure.value for figure in report.figures}


@pytest.fixture(scope="module")
def rows():
    """The boxes of clocks and people in eight photos: four with a clock, and four without."""
    with (needs.data_set("coco") / "boxes.csv").open() as file:
        every = list(csv.DictReader(file))
    having = sorted({row["picture"] for row in every if row["class"] == "clock"})
    largest = {name: max(map(area, boxes_of(every, name, "clock"))) for name in having}
    clocks = sorted(having, key=largest.get)
    others = sorted({row["picture"] for row in every if row["class"] == "person"} - {*having})
    names = {clocks[0], *clocks[-3:], *others[:4]}
    return [row for row in every if row["picture"] in names and row["class"] in {"clock", "person"}]


@pytest.fixture(scope="module")
def coco(rows, tmp_path_factory):
    root, source = tmp_path_factory.mktemp("coco"), needs.data_set("coco") / "pictures"
    files = {row["picture"]: (source / row["picture"]).read_bytes() for row in rows}
    files = {f"{'ab'[n % 2]}/{name}": data for n, (name, data) in enumerate(files.items())}
    engine = Engine(Settings(data_dir=root / "data"))
    engine.import_path(write_files(root / "photos", files), "c", ["roi", "keypoints", "objects"])
    return engine


@pytest.fixture
def drawn(make_engine, tmp_path):
    (engine := make_engine()).import_path(album(tmp_path / "photos"), "c", ["global"])
    return engine


def boxes_of(rows, picture, label):
    own = (row for row in rows if (row["picture"], row["class"]) == (picture, label))
    return [[float(row[side]) for side in SIDES] for row in own]


def area(sides):
    return (sides[2] - sides[0]) * (sides[3] - sides[1])


def trec_map(truth, run):
    scores = pytrec_eval.RelevanceEvaluator(truth, {"map"}).evaluate(run).values()
    return np.mean([each["map"] for each in scores])


@pytest.mark.parametrize("method", ["objects", "auto", "roi"])
def test_the_figures_agree_with_real_searches_scored_by_trec_eval(coco, rows, method):
    file = HEADINGS + "".join(",".join(row.values()) + "\n" for row in rows)
    report = coco.evaluate("c", method, "objects", boxes=file.encode())
    pictures = {entry.name: entry for entry in entries(coco).values()}
    clocks = {name: found for name in pictures if (found := boxes_of(rows, name, "clock"))}
    largest = {name: max(boxes, key=area) for name, boxes in clocks.items()}
    large = {name for name in clocks if area(largest[name]) >= 0.05}
    assert 0 < len(large) < len(clocks)
    run, on_object = {}, defaultdict(list)
    for query in (name for name in clocks if area(largest[name]) >= 0.01):
        selection = Selection(Box(*largest[query]))
        page = coco.search("c", pictures[query], method=method, selection=selection)
        assert page.ranked_by == method.replace("auto", "objects")
        results = {each.picture.name: each for each in page.results if each.picture.name != query}
        run[query] = {name: -each.rank for name, each in results.items()}
        for name in clocks.keys() - {query}:
            region = results[name].region or Box(0, 0, 1, 1)
            x, y = region.left + region.width / 2, region.top + region.height / 2
            on_object[query].append(any(a <= x <= c and b <= y <= d for a, b, c, d in clocks[name]))
    truth = {query: dict.fromkeys(clocks.keys() - {query}, 1) for query in run}
    small_truth, small_run = (
        {query: {name: own[name] for name in own.keys() - large} for query, own in each.items()}
        for each in (truth, run)
    )
    assert report.queries == len(run)
    assert ("objects:" in report.notes[-1]) == (method != "roi")
    assert figures(report) == pytest.approx(
        {
            "mAP": trec_map(truth, run),
            "mAP, small objects": trec_map(small_truth, small_run),
            "Region on the object": np.mean(list(on_object.values())),
        }
    )
    qrels, ranked = (
        io.StringIO("".join(coco.evaluations.export(report.run_id, kind)))
        for kind in ("qrels", "run")
    )
    exported = trec_map(pytrec_eval.parse_qrel(qrels), pytrec_eval.parse_run(ranked))
    assert exported == pytest.approx(figures(report)["mAP"])


@pytest.mark.parametrize(
    ("method", "crop"), [("objects", None), ("auto", None), ("auto", Box(0.2, 0.1, 0.6, 0.5))]
)
def test_a_query_set_ranks_as_a_search_does(coco, method, crop):
    query, other = list(entries(coco).values())[:2]
    boxes = f"{query.path},{crop}".encode() if crop else None
    qrels = f"{query.path} 0 {other.path} 1".encode()
    report = coco.evaluate("c", method, qrels=qrels, boxes=boxes)
    lines = "".join(coco.evaluations.export(report.run_id, "run")).splitlines()
    asked = Query([Example.of_picture(query).selecting(Selection(crop))])
    shown = paths(coco.searches.preview(asked, "c", method=method))
    shown.remove(query.path)
    assert [coco.pictures.get(int(line.split()[2])).path for line in lines] == shown


def test_a_covered_picture_finds_its_source_by_regions(coco):
    report = coco.evaluate("c", "objects", "occlusion", queries=1, k=1)
    assert dict(report.tables[0].rows)["25% covered, masked"] == 1


def test_marks_rank_by_regions_as_a_refined_search_does(coco):
    scores = coco.evaluate("c", "objects", "feedback", queries=2, k=2).figures[0].scores
    assert len(scores) == 2
    for id, score in scores.items():
        query = coco.pictures.get(int(id))
        page = coco.search("c", query, method="objects")
        shown = [each.picture for each in page.results if each.picture != query][:2]
        good, bad = ([p.id for p in shown if (p.label == query.label) == side] for side in (1, 0))
        rest = [each.picture for each in coco.refine(page, good, bad).results]
        assert score == np.mean([each.label == query.label for each in rest if each != query][:2])


def test_coco_has_172_queries():
    text = (needs.data_set("coco") / "boxes.csv").read_text()
    found = [
        Annotation(int(name[:-4]), name, label, str(box_of(sides, None)))
        for _, name, label, sides in read_objects(text)
    ]
    assert len(Annotations(found).queries) == 172


def test_pixels_sizes_and_other_headings_give_the_same_snapshot(drawn):
    lines = "".join(f"{'Cup' if n else 'cup'};30;20,0;30;40;{n};x\n" for n in range(4))
    other = f"My objects\n\nCategory;x;y;Width;Height;File name;Notes\n{lines}".encode("utf-16")
    plain, typed = (
        drawn.evaluate("c", None, "objects", boxes=each) for each in (CUPS.encode(), other)
    )
    assert (typed.snapshot, typed.figures, typed.queries) == (plain.snapshot, plain.figures, 4)
    assert "The boxes were read as pixels." in typed.notes
    moved = drawn.evaluate("c", None, "objects", boxes=CUPS.replace("0.75", "0.8").encode())
    assert moved.snapshot != plain.snapshot
    assert drawn.evaluations.compare(plain, typed).differences[0].queries == 4
    worst = drawn.evaluations.worst_example(plain.run_id, 0)
    assert worst.selection.crop == Box(0.25, 0.25, 0.5, 0.75)


def test_a_picture_that_is_removed_during_the_run_still_counts(coco):
    names = [entry.name for entry in entries(coco).values()][:4]
    file = (HEADINGS + "".join(f"{name},cup,0.2,0.2,0.6,0.7\n" for name in names)).encode()
    before = coco.evaluate("c", "objects", "objects", boxes=file, queries=2)
    job = coco.evaluations.start("c", "objects", "objects", boxes=file, queries=2)
    coco.pictures.remove(before.worst[0].picture_id)
    try:
        assert coco.evaluations.report(coco.jobs.wait(job.id).id).figures == before.figures
    finally:
        coco.pictures.restore(coco.pictures.removed("c")[0].id)


def test_a_wrong_file_is_refused_with_the_cause(drawn):
    for file, message in {
        "": "lacks its headings",
        HEADINGS: "has no boxes",
        CUPS.removeprefix(HEADINGS): "lacks its headings. The columns are picture, class, left",
        CUPS.replace("class", "colour"): "lacks its headings",
        CUPS + "9.jpg,cup,0,0,1,1": r"'9.jpg' \(line 6\) is not in the collection",
        CUPS + "4.jpg,,0,0,1,1": "Line 6 of the boxes lacks a picture or a class",
        CUPS + "4.jpg,cup,0,0,1": "Line 6 of the boxes needs four numbers",
        CUPS + "4.jpg,cup,0,0,nan,1": "Line 6 .* overshoots",
        CUPS + "4.jpg,cup,0,0,5,1": "Line 6 .* overshoots the fractions",
        CUPS + "4.jpg,cup,0.5,0,0.2,1": "Line 6 .* left < right",
        CUPS.replace("0.75", "90"): "Line 2 .* overshoots its 120 × 80 pixels",
        CUPS.replace("cup", "Person"): "None of these boxes is a query",
        CUPS.replace("3.jpg", "2.jpg"): "None of these boxes is a query",
    }.items():
        with pytest.raises(InvalidInputError, match=message):
            drawn.evaluations.start("c", None, "objects", boxes=file.encode())
    with pytest.raises(InvalidInputError, match="needs a CSV file of boxes"):
        drawn.evaluations.start("c", None, "objects")
    with pytest.raises(InvalidInputError, match="add --protocol objects"):
        drawn.evaluations.start("c", boxes=CUPS.encode())
    assert drawn.evaluations.all() == []


@pytest.mark.thorough
def test_the_command_takes_the_file(drawn, tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_DATA_DIR", str(drawn.settings.data_dir))
    (file := tmp_path / "boxes.csv").write_text(CUPS)
    line = ["evaluate", "--collection=c", "--protocol=objects", f"--boxes={file}", "--json"]
    assert json.loads(CliRunner().invoke(main, line).stdout)["report"]["queries"] == 4
