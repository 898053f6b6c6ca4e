"""Where an embedding goes wrong, and how far its picture can be trusted."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from gssl.analysis import trust
from gssl.analysis.mistakes import HOMOPHILY_BANDS, Predicted, degree_bands, homophily_bands
from gssl.figures.marks import shortened
from gssl.figures.theme import Panels, plain, series_colours, spoken, titled, translucent
from gssl.runs.portrait_jobs import NodeTable

FEWEST_TO_JUDGE = 5  # test nodes in a band


def accuracy_bars(found: Mapping[str, Predicted], table: NodeTable, class_names: Sequence[str]) -> go.Figure:
    groupings = {
        "Local homophily, %": (homophily_bands(table.homophily), HOMOPHILY_BANDS),
        "Degree": degree_bands(table.degrees),
        "Class": (table.labels, class_names),
    }
    if not table.degrees.any():
        groupings = {"Class": groupings["Class"]}
    panels = Panels(1, len(groupings), column_gap=0.02)
    for index, (title, (groups, names)) in enumerate(groupings.items()):
        traces, places = [], list(range(len(names)))
        for (name, predicted), colour in zip(found.items(), series_colours(found), strict=True):
            shares, counts = predicted.accuracy_by(table.labels, groups, len(names))
            colours = [translucent(colour, 0.9 if count >= FEWEST_TO_JUDGE else 0.35) for count in counts]
            sizes = [f"{plain(band)}: {count:,} test nodes" for band, count in zip(names, counts, strict=True)]
            traces.append({
                "type": "bar",
                "name": plain(name),
                "x": places,
                "y": shares,
                "marker": {"color": colours},
                "hovertext": sizes,
                "hovertemplate": "%{y:.1%} right<br>%{hovertext}<extra></extra>",
            })  # fmt: skip
        ticks = places[:: 1 + len(names) // 16]
        x = {"title": {"text": title}, "tickvals": ticks, "ticktext": [plain(shortened(names[tick])) for tick in ticks]}
        y = {
            "range": [0, 1],
            "tickformat": ".0%",
            "showticklabels": not index,
            "title": {"text": "Test accuracy" * (not index)},
        }
        panels.add(f"<b>By {title.partition(',')[0].lower()}</b>", traces, x, y)
    return panels.figure()


def mistakes_sentence(name: str, predicted: Predicted, table: NodeTable) -> str:
    (overall,), _ = predicted.accuracy_by(table.labels, 0 * table.labels, 1)
    sides = np.where(np.isnan(table.homophily), -1, table.homophily > 0.5)
    (unlike, alike), counts = predicted.accuracy_by(table.labels, sides, 2)
    if counts.min() < FEWEST_TO_JUDGE:
        return f"With {spoken(name)}, {overall:.1%} of test nodes get the right class."
    return (
        f"With {spoken(name)}, {overall:.1%} of test nodes get the right class: "
        f"{alike:.0%} of those whose neighbours mostly share their "
        f"class, and {unlike:.0%} of the others."
    )


def _lines(series: Mapping[str, np.ndarray], mode: str, hover: str) -> list[dict[str, object]]:
    return [
        {
            "type": "scatter",
            "mode": mode,
            "name": plain(name),
            "x": x.copy(),
            "y": y.copy(),
            "line": {"color": colour},
            "hovertemplate": hover,
        }
        for (name, (x, y)), colour in zip(series.items(), series_colours(series), strict=True)
    ]


def preserved_curves(preserved: Mapping[str, np.ndarray], kind: str) -> go.Figure:
    lines = _lines(
        {name: found.T for name, found in preserved.items()}, "lines+markers", "%{y:.1%} of %{x}<extra></extra>"
    )
    x = {"type": "log", "tickvals": trust.SIZES, "title": {"text": "Nearest neighbours in the embedding"}}
    y = {"range": [0, 1], "tickformat": ".0%", "title": {"text": "Still nearest in the picture"}}
    return titled(f"<b>Neighbours that {kind} preserves</b>", lines, x, y)


def spectra(values: Mapping[str, np.ndarray]) -> go.Figure:
    series = {
        f"{name}: effective rank {trust.effective_rank(found):.0f}": np.array(
            [np.arange(1, len(found) + 1), found / max(found[0], 1e-30)]
        )
        for name, found in values.items()
    }
    x = {"type": "log", "title": {"text": "Dimension, strongest first"}, "dtick": "D2", "minorloglabels": "complete"}
    y = {"range": [0, 1.02], "title": {"text": "Singular value over the largest"}}
    return titled("<b>Dimensions in use</b>", _lines(series, "lines", "%{x}: %{y:.3f}<extra></extra>"), x, y)


def usual_share(preserved: np.ndarray) -> tuple[int, float]:
    size, share = preserved[np.abs(preserved[:, 0] - trust.USUAL_SIZE).argmin()]
    return int(size), float(share)


def trust_sentence(name: str, kind: str, preserved: np.ndarray, values: np.ndarray) -> str:
    size, share = usual_share(preserved)
    return (
        f"{kind} keeps {share:.0%} of each node's {size} nearest neighbours under {spoken(name)}, "
        f"which has an effective rank of {trust.effective_rank(values):.0f} out of a possible {len(values):,}."
    )
