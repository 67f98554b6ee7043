import re
import subprocess

from lookalike.evaluation import latex
from lookalike.evaluation.report import Table
from tests.support import needs

NAMES = ["Пляж", "鳥", "$a_1$ & 100% {b} \\input", "[x]", "café", "W" * 60, "a long name " * 8]


def test_every_row_is_typeset_inside_the_page(lined_up, tmp_path):
    labels = [*NAMES, *(f"class {n}" for n in range(70))]
    rows = [[label, *[n / 1000 + 7] * 14] for n, label in enumerate(labels)]
    wide = Table(title="Wide", note="", columns=["Class", *NAMES, *NAMES], rows=rows)
    runs = [lined_up.evaluate("c", name) for name in ("global", "line")]
    occluded = lined_up.evaluate("c", "global", "occlusion", queries=2)
    parts = [
        latex.document("Пляж", [wide], ["The last note."]),
        *lined_up.evaluations.export(occluded.run_id, "tex"),
        lined_up.evaluations.export_comparison(lined_up.evaluations.compare(*runs), "tex"),
    ]
    source = "\n".join([r"\documentclass{article}\begin{document}", *parts, r"\end{document}"])
    (tmp_path / "paper.tex").write_text(source)
    hint = "apt install texlive-latex-base poppler-utils"
    for command in (["pdflatex", "-halt-on-error", "paper.tex"], ["pdftotext", "paper.pdf"]):
        needs.program(command[0], hint=hint)
        subprocess.run(command, cwd=tmp_path, check=True, stdin=subprocess.DEVNULL)
    log, text = ((tmp_path / f"paper.{kind}").read_text("latin-1") for kind in ("log", "txt"))
    assert re.findall("Overfull.*|Float too large.*", log) == []
    assert {text.count(f"{row[1]:.3f}") for row in rows} == {14}
    assert "Plyazh" in text
    assert "The last note." in text
