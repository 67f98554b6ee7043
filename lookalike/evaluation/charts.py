"""This module draws a report's charts as SVG, with Matplotlib."""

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
_INCHES_A_NAME = 0.15


def side_by_side(reports: Mapping[str, Report]) -> list[Chart]:
    """Merge each chart that the reports share into one with a series for each report."""
    kinds = {_axes(chart): chart for report in reports.values() for chart in report.charts}
    merged = []
    for chart in kinds.values():
        series = {
            name: next(iter(other.series.values()))
            for name, report in reports.items()
            for other in report.charts
            if _axes(other) == _axes(chart) and other.series
        }
        if chart.kind != "matrix" and len(series) > 1:
            merged.append(chart.model_copy(update={"series": series}))
    return merged


def _axes(chart: Chart) -> tuple[object, ...]:
    """Return what a chart's labels say. Series may share a chart only if that is the same."""
    return chart.title, chart.note, chart.y_label, *chart.x


def _inches(chart: Chart) -> tuple[float, float]:
    """Return a chart's size, which grows with its classes so that their names stay legible."""
    if chart.kind == "lines":
        return 5.6, 4
    if chart.kind == "bars":
        return 5.6, max(4, 1 + len(chart.x) * max(_INCHES_A_NAME, 0.07 * len(chart.series) + 0.05))
    side = max(4, 1.5 + _INCHES_A_NAME * len(chart.x))
    return side + 1.2, side


def to_svg(chart: Chart) -> bytes:
    import matplotlib.style  # noqa: PLC0415  (slow to import, seldom needed)
    from matplotlib.figure import Figure  # noqa: PLC0415

    with (
        _drawing,
        matplotlib.style.context(["tableau-colorblind10", _STYLE]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=_inches(chart), layout="constrained")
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
        axes.barh(places - 0.4 + (number + 0.5) * width, values, width, label=name)
    axes.set(xlim=(0, 1), ylim=(len(places) - 0.5, -0.5), axisbelow=True)
    axes.set(xlabel=chart.y_label, ylabel=chart.x_label)
    axes.grid(alpha=0.25, axis="x")
    axes.set_yticks(places, _names(chart))


def _matrix(axes: Any, chart: Chart) -> None:
    values = list(chart.series.values())
    shading = axes.imshow(values, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    axes.figure.colorbar(shading, fraction=0.04, aspect=30)
    axes.set_xticks(range(len(chart.x)), _names(chart), rotation=90)
    axes.set_yticks(range(len(chart.x)), _names(chart))


def _names(chart: Chart) -> list[str]:
    return ["".join(filter(str.isprintable, str(name)))[-_LONGEST_LABEL:] for name in chart.x]
