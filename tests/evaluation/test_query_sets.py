import io

import numpy as np
import pytest
import pytrec_eval
from PIL import Image

from lookalike.charsets import decode
from lookalike.errors import InvalidInputError
from lookalike.evaluation.judgements import read_boxes, read_judgements
from tests.support.drawing import encoded, jpeg, scene, write_files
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
    assert judged(decode(file).text) == ([("q", "é.jpg", 2), ("q", "b c.jpg", -1)], "")


def judged(text):
    found, note = read_judgements(
        text, {"q", "p", "5", "7", "image", "query1", "image1"}.__contains__
    )
    return [each[1:] for each in found], note


@pytest.mark.parametrize(
    ("text", "has_note"),
    [
        ("query_image,gallery_image,is_match\nq,p,1", False),
        ("Query file name;Relevant image\nq;p", False),
        ("image,query,relevant\np,q,yes", False),
        ("query,match,notes,rank\nq,p,Sharp,3", False),
        ("query_id,query_image,image_id,image,grade,by\n5,q,7,p,1,me", False),
        (",query,picture\n0,q,p", False),
        ("Anfrage;Bild;Relevanz\nq;p;1", False),
        ("Exported,2024\nqid,docno\nq,p", False),
        ("image,match\nq,p", True),
        ("reference,image\np,q", True),
        ("image_a,image_b\nq,p", True),
        ("vraag,antwoord,cijfer\nq,p,1", True),
        ("query,picture,marks,by\nq,p,1,me", True),
    ],
)
def test_judgements_may_have_any_sensible_headings(text, has_note):
    found, note = judged(text)
    assert (found, bool(note)) == ([("q", "p", 1)], has_note)


def test_names_are_not_taken_for_headings_nor_a_table_for_qrels():
    assert judged("query1,image1\nq,image")[0] == [("query1", "image1", 1), ("q", "image", 1)]
    assert judged("query\tpicture\tgrade\trank\n5\t7\t0\t3\n7\t5\t1\t2")[0][0] == ("5", "7", 0)
    assert judged("query,picture,\nq,p,0")[0] == [("q", "p", 0)]


@pytest.mark.parametrize(
    "text",
    [
        "q 10 20 40 60",
        "image,x0,y0,x1,y1\nq,10,20,40,60",
        "y_min,x_min,y_max,x_max,Query image\n20,10,60,40,q",
        "file;x;y;width;height\nq;10;20;30,0;40",
    ],
)
def test_boxes_may_have_any_sensible_headings(text):
    assert [each[1:] for each in read_boxes(text)] == [("q", [10, 20, 40, 60])]


@pytest.mark.parametrize("name", ["a.jpg", "queries/a", "C:\\work\\queries\\a.jpg"])
def test_a_folder_and_its_upload_have_the_same_names_and_notes(lined_up, tmp_path, name):
    files = {"a.jpg": jpeg(1), "more/a.jpg": jpeg(2)}
    upload = [(f"queries/{path}", io.BytesIO(data)) for path, data in files.items()]
    for query_set in (write_files(tmp_path / "queries", files), upload):
        report = lined_up.evaluate("c", "global", qrels=qrels({1: 1}, name), query_set=query_set)
        assert list(report.figures[0].scores) == ["a.jpg"]
        assert "Queries without judgements, which are left out: more/a.jpg." in report.notes


def test_a_guessed_encoding_and_dropped_zeros_are_noted_or_named(lined_up, tmp_path):
    files = {"Naïve £.jpg": jpeg(1), "Łódź.jpg": jpeg(2), "007.jpg": jpeg(3)}
    setup = {"query_set": write_files(tmp_path / "queries", files)}
    western = "query,picture\nNaïve £.jpg,1\n7,3".encode("cp1252")
    notes = " ".join(lined_up.evaluate("c", "global", qrels=western, **setup).notes)
    assert "read as Western European" in notes
    assert "7 is 007.jpg" in notes
    setup["qrels"] = "query,picture\nŁódź.jpg,2".encode("cp1250")
    with pytest.raises(InvalidInputError, match=r"is not in.*choose its encoding"):
        lined_up.evaluate("c", "global", **setup)
    assert lined_up.evaluate("c", "global", encoding="cp1250", **setup).queries == 1


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"0 0 1 1\n0 0 nowhere 1", r"'nowhere' \(line 2\) is not in the collection"),
        (b"0 0 1 1\n0 0 1 0", "Line 2 gives 1 a second grade"),
        (b"0,1,0.5", "Line 1 has the grade '0.5'"),
        (b"0 0 1 1\n0 0 2 1\n0 3", "Line 3 isn't of the form"),
        (b"query,picture,box\n0,1,310", "no heading 'relevance'"),
        (b"query,match1,match2\n0,1,2", "several columns of pictures"),
        (b"lost,gone,easy\n0,1,easy", "'lost' .line 1. is not in"),
        (b"0,01.jpg", "1.jpg has other leading zeros"),
        (b"query,relevance\n0,1", "no heading 'picture'"),
        (b"query,picture,relevance", "no judgements"),
    ],
)
def test_unclear_judgements_are_refused_with_the_cause(lined_up, file, cause):
    with pytest.raises(InvalidInputError, match=cause):
        lined_up.evaluations.start("c", "global", qrels=file)
    assert lined_up.evaluations.all() == []


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        (b"0,0,0,60,90", "overshoots its 120 × 80"),
        (b"1,0,0,9,9", "no such query"),
        (b"0,0,0,9,9\n0,0,0,8,8", "a second box"),
        (b"", "has no boxes"),
    ],
)
def test_a_box_that_cannot_be_meant_is_refused(lined_up, box, cause):
    with pytest.raises(InvalidInputError, match=cause):
        lined_up.evaluations.start("c", "global", qrels=qrels({1: 1}), boxes=box)


def test_a_report_counts_the_pictures_that_have_no_vector(lined_up, tmp_path):
    lined_up.import_path(write_files(tmp_path / "photos", {"new.png": encoded(scene(50))}), "c")
    report = lined_up.evaluate("c", "line", qrels=qrels({1: 1, "new": 1}))
    assert (figures(report)["mAP"], report.notes[1][-14:]) == (0.5, "never find: 1.")
