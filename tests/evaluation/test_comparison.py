import pytest
from scipy import stats

from lookalike.evaluation.comparison import holm


def test_differences_agree_with_scipy(wang):
    reports = [wang.evaluate("c", name, queries=50) for name in ("roi", "global", "legendre")]
    found = [
        each for each in wang.evaluations.compare(*reports).differences if each.figure == "mAP"
    ]
    ours, theirs = (
        next(list(each.scores.values()) for each in report.figures if each.name == "mAP")
        for report in reports[:2]
    )
    expected, first = stats.ttest_rel(ours, theirs), found[0]
    assert (first.p, first.low, first.high) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )
    assert first.wins == sum(a > b for a, b in zip(ours, theirs, strict=True))
    assert first.largest_wins[0].query.startswith("image.orig/")
    assert [each.p_corrected for each in found] == holm([each.p for each in found])
    assert not any("published" in name for each in reports[0].tables for name in each.columns)


def test_holms_correction():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_only_like_is_set_beside_like(lined_up):
    five, twenty = (lined_up.evaluate("c", "global", k=k) for k in (5, 20))
    compared = lined_up.evaluations.compare(five, twenty)
    assert {each.figure for each in compared.differences} == {"mAP", "nDCG", "MRR", "Bull's-eye"}
    assert not [each for each in compared.charts if "P@" in each.y_label and len(each.series) > 1]
    lined_up.pictures.remove(1)
    compared = lined_up.evaluations.compare(five, lined_up.evaluate("c", "global", k=5))
    assert compared.differences == []
    assert compared.notes[0] in lined_up.evaluations.export_comparison(compared, "csv")
    assert "changed between them" in compared.notes[0]
