"""This module has Vimina and Jacob's precision at 20 on Wang, in the order of its classes."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from lookalike.evaluation.dataset import Dataset
from lookalike.evaluation.protocol import Trial, by_class, mean
from lookalike.evaluation.report import Cell, Table
from lookalike.importing import wang

K = 20
Columns = Mapping[str, Sequence[float]]
"""Each has the ten classes, then the average as printed."""


def _columns(**printed: str) -> Columns:
    return {
        name.replace("_", " "): [int(digits) / 10_000 for digits in figures.split()]
        for name, figures in printed.items()
    }


WHOLE = _columns(
    Jhanwar_et_al="4525 3975 3735 7410 9145 3040 8515 5680 2925 3695 5264",
    Huang_and_Dai="4240 4455 4105 8515 5865 4255 8975 5890 2680 4265 5324",
    Vimina_and_Jacob="6747 3655 4645 8445 9830 6030 8565 8750 3005 6005 6568",
)
HALVES = _columns(
    Global_baseline="8608 4090 4200 6675 9675 3525 9900 6295 2795 4000 5977",
    Vimina_and_Jacob="8204 3045 6175 8350 9525 3975 8750 8550 3022 5850 6545",
)
QUARTERS = _columns(
    Global_baseline="5337 2750 4162 5537 9225 2000 8962 4987 1587 3400 4795",
    Vimina_and_Jacob="7625 2475 4950 7887 8800 2862 7900 6212 2175 4525 5541",
)


def beside(
    dataset: Dataset, trials: Sequence[Trial], key: str, title: str, columns: Columns
) -> list[Table]:
    """Return a table beside the paper's, but only if all of Wang were queries, at k = 20."""
    groups = by_class(trials)
    is_wang = list(groups) == sorted(wang.CLASSES, key=str.casefold) == dataset.class_names
    is_whole = len(trials) == len(wang.CLASSES) * wang.CLASS_SIZE
    if (
        not (is_wang and is_whole)
        or dataset.setup.k != K
        or (dataset.class_sizes != wang.CLASS_SIZE).any()
    ):
        return []
    ours = [mean(groups[name], key) for name in wang.CLASSES]
    ours.append(fmean(ours))
    rows: list[list[Cell]] = [
        [
            name,
            measured,
            *(cell for column in columns.values() for cell in (column[at], measured - column[at])),
        ]
        for at, (name, measured) in enumerate(zip([*wang.CLASSES, "Average"], ours, strict=True))
    ]
    headings = [text for name in columns for text in (f"{name} (published)", f"Ours − {name}")]
    own_heading = "Ours (measured, with rerank)" if dataset.setup.rerank else "Ours (measured)"
    note = (
        f"P@{K}, query counted. Columns marked published are copied from Vimina and Jacob's "
        "paper, not measured here."
    )
    return [Table(title=title, note=note, columns=["Class", own_heading, *headings], rows=rows)]
