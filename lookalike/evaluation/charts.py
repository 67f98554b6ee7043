"""A report's charts as SVG, drawn by Matplotlib."""

import io
import threading
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from lookalike.evaluation.report import Chart, Report

# Matplotlib's settings are global, so charts are drawn one at a time.
_drawing = threading.Lock()
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # The browser has fonts for class names in any script.
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_LONGEST_LABEL = 28


def side_by_side(reports: Mapping[str, Report]) -> list[Chart]:
    """For each chart that the reports share, one with a series for each report."""
    first = next(iter(reports.values()))
    merged = []
    for chart in first.charts:
        series = {
            name: next(iter(own.series.values()))
            for name, report in reports.items()
            for own in report.charts
            if (own.title, own.x) == (chart.title, chart.x) and own.series
        }
        if chart.kind != "matrix" and len(series) > 1:
            merged.append(chart.model_copy(update={"series": series}))
    return merged


def to_svg(chart: Chart) -> bytes:
    import matplotlib.style  # noqa: PLC0415  (slow to import, seldom needed)
    from matplotlib.figure import Figure  # noqa: PLC0415

    with (
        _drawing,
        matplotlib.style.context(["tableau-colorblind10", _STYLE]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(5.6, 4), layout="constrained")
        axes = figure.add_subplot(xlabel=chart.x_label, ylabel=chart.y_label)
        {"lines": _lines, "bars": _bars, "matrix": _matrix}[chart.kind](axes, chart)
        if chart.kind != "matrix" and len(chart.series) > 1:
            figure.legend(loc="outside upper center", ncols=2)
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    return svg.getvalue()


def _lines(axes: Any, chart: Chart) -> None:
    for name, values in chart.series.items():
        axes.plot(chart.x, values, marker="o", markersize=4, label=name, clip_on=False)
    axes.set(ylim=(0, 1), xticks=chart.x)
    axes.grid(alpha=0.25)


def _bars(axes: Any, chart: Chart) -> None:
    places, width = np.arange(len(chart.x)), 0.8 / len(chart.series)
    for number, (name, values) in enumerate(chart.series.items()):
        axes.bar(places - 0.4 + (number + 0.5) * width, values, width, label=name)
    axes.set(ylim=(0, 1), axisbelow=True)
    axes.grid(alpha=0.25, axis="y")
    _name_ticks(axes.xaxis, chart, slanted=True)


def _matrix(axes: Any, chart: Chart) -> None:
    shading = axes.pcolormesh(
        *[range(len(chart.x))] * 2, list(chart.series.values()), cmap="Blues", vmin=0, vmax=1
    )
    axes.invert_yaxis()
    axes.figure.colorbar(shading)
    _name_ticks(axes.xaxis, chart, slanted=True)
    _name_ticks(axes.yaxis, chart, slanted=False)


def _name_ticks(axis: Any, chart: Chart, *, slanted: bool) -> None:
    names = ["".join(filter(str.isprintable, str(name)))[-_LONGEST_LABEL:] for name in chart.x]
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axis.set_ticks(range(len(names)), names, fontsize=min(9, 220 / len(names)), **slant)
