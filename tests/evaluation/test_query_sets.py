import io

import numpy as np
import pytest
import pytrec_eval
from PIL import Image

from lookalike.errors import InvalidInputError
from lookalike.evaluation.judgements import read_judgements
from tests.support.drawing import encoded, scene, write_files
from tests.support.looking import paths


def figures(report):
    return {figure.name: figure.value for figure in report.figures}


def qrels(grades, query=0):
    return "".join(f"{query} 0 {name} {grade}\n" for name, grade in grades.items()).encode()


def test_graded_figures_agree_with_trec_eval(lined_up):
    random = np.random.default_rng(0)
    truth = {
        f"{query}.jpg": {f"{n}.jpg": int(random.integers(4)) for n in range(12) if n != query}
        for query in range(6)
    }
    file = b"".join(qrels(grades, query) for query, grades in truth.items())
    report = lined_up.evaluate("c", "global", qrels=file, k=5)
    run = {}
    for query in truth:
        stored = next((lined_up.settings.data_dir.parent / "photos").rglob(query))
        names = [path[2:] for path in paths(lined_up.search("c", stored, method="global"))]
        run[query] = {name: -rank for rank, name in enumerate(names) if name != query}
    exported = (
        io.StringIO("".join(lined_up.evaluations.export(report.run_id, kind)))
        for kind in ("qrels", "run")
    )
    both = [
        (truth, run),
        (pytrec_eval.parse_qrel(next(exported)), pytrec_eval.parse_run(next(exported))),
    ]
    names = {"map": "mAP", "ndcg": "nDCG", "ndcg_cut_5": "nDCG@5", "recip_rank": "MRR"}
    names |= {"P_5": "P@5", "recall_5": "Recall@5"}
    for judged, ranked in both:
        scores = pytrec_eval.RelevanceEvaluator(judged, set(names)).evaluate(ranked).values()
        expected = {ours: np.mean([each[key] for each in scores]) for key, ours in names.items()}
        assert figures(report) == pytest.approx(expected)


def trapezoids(ranks):
    """As in Philbin's compute_ap, for ranks from 0."""
    sides = (((n / rank if rank else 1) + (n + 1) / (rank + 1)) for n, rank in enumerate(ranks))
    return sum(sides) / 2 / len(ranks)


@pytest.mark.parametrize(
    ("convention", "grades", "expected"),
    [
        ("trec", {1: "junk", 2: -2, 4: 1}, {"MRR": 1 / 2}),
        ("trec", {0: 1, 4: 1}, {"mAP": (1 + 2 / 5) / 2}),
        ("holidays", {0: 1, 2: 1, 5: 1}, {"mAP, Holidays": trapezoids([1, 4])}),
        ("ukbench", {1: 1, 3: 1, 4: 1}, {"N-S score": 3}),
        (
            "oxford",
            {1: "junk", 2: "hard", 4: "easy", 6: "hard"},
            {
                "mAP, Easy": trapezoids([1]),
                "mAP, Medium": trapezoids([0, 2, 4]),
                "mAP, Hard": trapezoids([0, 3]),
                "mP@10, Hard": 2 / 4,
                "mP@1, Easy": 0,
            },
        ),
    ],
)
def test_each_benchmark_is_scored_its_own_way(lined_up, convention, grades, expected):
    found = figures(lined_up.evaluate("c", "line", qrels=qrels(grades), convention=convention))
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("box", ["120,0,240,80", "0.5,0,1,1"])
def test_a_box_crops_a_query_from_a_folder(lined_up, tmp_path, box):
    pair = Image.fromarray(np.hstack([scene(3), scene(8)]))
    folder = write_files(tmp_path / "queries", {"pair.png": encoded(pair)})
    boxes = f"query,left,top,right,bottom\npair,{box}".encode()
    job = lined_up.evaluations.start(
        "c", "global", qrels=qrels({8: 1}, "pair"), query_set=folder, boxes=boxes
    )
    (folder / "pair.png").unlink()
    assert figures(lined_up.evaluations.report(lined_up.jobs.wait(job.id).id))["MRR"] == 1
    assert Image.open(io.BytesIO(lined_up.evaluations.worst_thumbnail(job.id, 0))).size == (120, 80)


@pytest.mark.parametrize(
    "file",
    [
        "q 0 é.jpg 2\r\n\r\nq\t0\tb c.jpg\t-1\r\n".encode("utf-16"),
        "query,picture,relevance\nq,é.jpg,2\nq,b c.jpg,junk".encode("utf-8-sig"),
        "My truth;;\n;;\nGrade;Query ID;Image\n2,0;q;é.jpg\n-1;q;b c.jpg\n;;".encode("cp1252"),
        "q,0,é.jpg,2\nq,0,b c.jpg,-1".encode(),
        "q\té.jpg\tEasy\nq\tb c.jpg\tJunk".encode(),
    ],
)
def test_judgements_as_people_save_them(file):
    assert [each[1:] for each in read_judgements(file)] == [("q", "é.jpg", 2), ("q", "b c.jpg", -1)]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"0 0 1 1\n0 0 nowhere 1", r"'nowhere' \(line 2\) is not in the collection"),
        (b"0 0 1 1\n0 0 1 0", "Line 2 gives 1 a second grade"),
        (b"0,1,0.5", "Line 1 has the grade '0.5'"),
        (b"0 0 1 1\n0 0 2 1\n0 3", "Line 3 isn't of the form"),
        (b"query,picture,marks\n0,1,0", "no heading 'relevance'"),
        (b"query,relevance\n0,1", "no heading 'picture'"),
        (b"query,picture,relevance", "no judgements"),
    ],
)
def test_unclear_judgements_are_refused_with_the_cause(lined_up, file, cause):
    with pytest.raises(InvalidInputError, match=cause):
        lined_up.evaluations.start("c", "global", qrels=file)
    assert lined_up.evaluations.all() == []


@pytest.mark.parametrize(
    ("box", "cause"), [(b"0,0,0,60,90", "overshoots its 120 × 80"), (b"1,0,0,9,9", "no such query")]
)
def test_a_box_that_cannot_be_meant_is_refused(lined_up, box, cause):
    with pytest.raises(InvalidInputError, match=cause):
        lined_up.evaluations.start("c", "global", qrels=qrels({1: 1}), boxes=box)


def test_a_report_counts_the_pictures_that_have_no_vector(lined_up, tmp_path):
    lined_up.import_path(write_files(tmp_path / "photos", {"new.png": encoded(scene(50))}), "c")
    report = lined_up.evaluate("c", "line", qrels=qrels({1: 1, "new": 1}))
    assert (figures(report)["mAP"], report.notes[1][-14:]) == (0.5, "never find: 1.")
