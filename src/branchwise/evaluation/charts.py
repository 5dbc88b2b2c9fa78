"""The report's charts, as Plotly figures."""

from html import escape
from typing import Any

from branchwise.evaluation.breakdown import Breakdown
from branchwise.labels.taxonomy import format_path

Figure = dict[str, Any]

_BLUE, _GREY = "#1f5fa8", "#8a94a0"
_F1_COLOURS = [[0, "#c8553d"], [0.5, "#f6e3b4"], [1, "#3b7fc4"]]


def automation_chart(breakdown: Breakdown, figures: dict[str, Any]) -> Figure:
    shares, errors = breakdown.automation()
    line = {"x": shares.tolist(), "y": errors.tolist(), "mode": "lines", "line": {"color": _BLUE}}
    traces = [line | {"hovertemplate": "%{x:.1%} accepted, %{y:.1%} error<extra></extra>"}]
    error = figures.get("complete_path_error", figures.get("complete_error"))
    if error is not None:
        point = {"x": [figures["complete_share"]], "y": [error], "text": ["complete answers  "], "hoverinfo": "skip"}
        traces.append(point | {"mode": "markers+text", "textposition": "top left", "marker": {"size": 11}})
    return _plot(traces, "Share of rows accepted, surest first", "Error among them")


def reliability_chart(breakdown: Breakdown) -> Figure:
    confidences, right, rows = (values.tolist() for values in breakdown.reliability())
    ideal = {"x": [0, 1], "y": [0, 1], "mode": "lines", "line": {"color": _GREY, "dash": "dot"}, "hoverinfo": "skip"}
    seen = {"x": confidences, "y": right, "customdata": rows, "mode": "lines+markers", "line": {"color": _BLUE}}
    seen["hovertemplate"] = "%{customdata:,} rows: %{x:.1%} confident, %{y:.1%} right<extra></extra>"
    return _plot([ideal, seen], "Confidence", "Share that is right")


def taxonomy_map(breakdown: Breakdown) -> Figure:
    """Plotly reads tags in its texts, so names are escaped for it."""
    board = breakdown.board
    rows = board.hit + board.missed
    number = {path: str(index) for index, path in enumerate(sorted(rows))}
    areas = rows.copy()  # the area of a node beyond its children's
    for path, count in rows.items():
        areas[path[:-1]] -= count
    trace = {
        "type": "treemap",
        "ids": ["all", *number.values()],
        "parents": ["", *(number.get(path[:-1], "all") for path in number)],
        "labels": ["All", *(escape(path[-1], quote=False) for path in number)],
        "values": [0, *(max(0, areas[path]) for path in number)],
        "hovertext": [
            f"{board.rows:,} rows",
            *(f"{escape(format_path(p), quote=False)}<br>F1 {board.f1(p):.0%}, {rows[p]:,} rows" for p in number),
        ],
        "hoverinfo": "text",
        "maxdepth": 3,
        "marker": {
            "colors": [board.figures()["micro_f1"], *map(board.f1, number)],
            "colorscale": _F1_COLOURS,
            "cmin": 0,
            "cmax": 1,
            "showscale": True,
            "colorbar": {"title": {"text": "F1"}, "tickformat": ".0%", "thickness": 14},
        },
    }
    return {"data": [trace], "layout": {"height": 560, "margin": {"l": 0, "r": 0, "t": 24, "b": 0}}}


def _plot(traces: list[Any], across: str, up: str) -> Figure:
    axis = {"rangemode": "tozero", "fixedrange": True, "tickformat": ".3~%"}
    layout = {"xaxis": axis | {"title": {"text": across}}, "yaxis": axis | {"title": {"text": up}}}
    return {
        "data": traces,
        "layout": {**layout, "height": 340, "showlegend": False, "margin": {"t": 10, "r": 20, "b": 50}},
    }
