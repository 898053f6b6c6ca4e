"""Where an embedding goes wrong, and how far its picture can be trusted."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from gssl.analysis import projection_quality
from gssl.analysis.pairs import class_places, shown_classes
from gssl.figures.marks import shortened
from gssl.figures.theme import Panels, csv_columns, plain, series_colours, spoken, titled
from gssl.figures.words import counted
from gssl.runs.node_table import NodeTable
from gssl.views.embeddings.predictions import HOMOPHILY_BANDS, Predicted, degree_bands, homophily_bands

FEWEST_TO_JUDGE = 5  # test nodes in a band


def accuracy_bars(found: Mapping[str, Predicted], table: NodeTable, class_names: Sequence[str], noun: str) -> go.Figure:
    classes = shown_classes(table.labels, len(class_names))
    groupings = {
        "Local homophily, %": (homophily_bands(table.homophily), HOMOPHILY_BANDS),
        "Degree": degree_bands(table.degrees),
        "Class": (class_places(table.labels, classes), [class_names[label] for label in classes]),
    }
    if not table.degrees.any():
        groupings = {"Class": groupings["Class"]}
    panels = Panels(1, len(groupings), column_gap=0.02)
    for index, (title, (groups, names)) in enumerate(groupings.items()):
        traces, places = [], list(range(len(names)))
        for (name, predicted), colour in zip(found.items(), series_colours(found), strict=True):
            shares, counts = predicted.accuracy_by(table.labels, groups, len(names))
            opacities = np.where(counts >= FEWEST_TO_JUDGE, 0.9, 0.35)
            sizes = [
                f"{plain(band)}: {counted(count, f'test {noun}')}" for band, count in zip(names, counts, strict=True)
            ]
            columns = {"Group": names, "Test accuracy": shares, f"Test {noun}s": counts}
            traces.append(csv_columns(columns) | {
                "type": "bar",
                "name": plain(name),
                "x": places,
                "y": shares,
                "marker": {"color": colour, "opacity": opacities},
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


def mistakes_sentence(name: str, predicted: Predicted, table: NodeTable, noun: str) -> str:
    (overall,), _ = predicted.accuracy_by(table.labels, 0 * table.labels, 1)
    (others, alike), counts = predicted.accuracy_by(table.labels, (table.homophily > 0.5).astype(np.int64), 2)
    whole = f"With {spoken(name)}, {overall:.1%} of test {noun}s get the right class"
    if counts.min() < FEWEST_TO_JUDGE:
        return f"{whole}."
    return f"{whole}: {alike:.0%} of those whose neighbours mostly share their class, and {others:.0%} of the others."


def picture_sentence(name: str, points: np.ndarray, labels: np.ndarray, noun: str) -> str:
    if not np.ptp(points, axis=0).any():
        return f"Under {spoken(name)} all {noun}s fall on one point."
    which = "points" if (labels >= 0).all() else "labelled points"
    points, labels = points[labels >= 0], labels[labels >= 0]
    if len(np.unique(labels)) < 2:
        return f"Each point is a {noun} under {spoken(name)}; without two classes there is nothing to tell apart."
    sizes, places = np.bincount(labels), projection_quality.distinct_places(points)[0]
    chance = sizes @ (sizes - 1) / (len(labels) * (len(labels) - 1))
    crowded = f" They fall on only {counted(len(places), 'place')}." if 2 * len(places) <= len(points) else ""
    share = projection_quality.nearest_in_class(points, labels)
    return (
        f"In the picture of {spoken(name)}, {share:.0%} of {which} lie closest "
        f"to one of their own class; chance would give {chance:.0%}.{crowded}"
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
    x = {"type": "log", "tickvals": projection_quality.SIZES, "title": {"text": "Nearest neighbours in the embedding"}}
    y = {"range": [0, 1], "tickformat": ".0%", "title": {"text": "Still nearest in the picture"}}
    return titled(f"<b>Neighbours that {kind} preserves</b>", lines, x, y)


def spectra(values: Mapping[str, np.ndarray]) -> go.Figure:
    series = {
        f"{name}: effective rank {projection_quality.effective_rank(found):.0f}": np.array(
            [np.arange(1, len(found) + 1), found / max(found[0], 1e-30)]
        )
        for name, found in values.items()
    }
    x = {"type": "log", "title": {"text": "Dimension, strongest first"}, "dtick": "D2", "minorloglabels": "complete"}
    y = {"range": [0, 1.02], "title": {"text": "Singular value over the largest"}}
    return titled("<b>Dimensions in use</b>", _lines(series, "lines", "%{x}: %{y:.3f}<extra></extra>"), x, y)


def usual_share(preserved: np.ndarray) -> tuple[int, float]:
    size, share = preserved[np.abs(preserved[:, 0] - projection_quality.USUAL_SIZE).argmin()]
    return int(size), float(share)


def trust_sentence(name: str, kind: str, preserved: np.ndarray, values: np.ndarray, noun: str) -> str:
    if not values.any():
        return f"Under {spoken(name)} all {noun}s share one vector, so there are no neighbourhoods to preserve."
    size, share = usual_share(preserved)
    return (
        f"Under {spoken(name)}, {kind} keeps on average {share:.0%} of a {noun}'s "
        f"{counted(size, 'nearest neighbour')}. "
        f"The effective rank is {projection_quality.effective_rank(values):.0f} out of a possible {len(values):,}."
    )
