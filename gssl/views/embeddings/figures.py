"""These functions make the colours, figures and sentences of the Embeddings page's three views."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from gssl.analysis import projection_quality
from gssl.analysis.pairs import class_indices, shown_classes
from gssl.figures.marks import LEGEND_UP_TO, Colouring, Trace, shortened
from gssl.figures.matrix import class_matrices
from gssl.figures.theme import (
    ACCENT,
    DIFFERENT,
    NEUTRAL,
    SERIES_COLOURS,
    Panels,
    class_marker,
    csv_columns,
    in_sentence,
    plain,
    series_colours,
    titled,
)
from gssl.figures.words import counted
from gssl.runs.node_table import NodeTable
from gssl.views.embeddings.jobs import Predictions

FEWEST_TEST_NODES = 5  # for a group's accuracy to mean something
HOMOPHILY_BINS = ("<20", "20–40", "40–60", "60–80", "≥80")
MOST_DEGREE_BINS = 6


# The projection


def colour_unknown(count: int) -> Colouring:
    return _colour_groups(np.zeros(count, np.int64), {0: ("not known", NEUTRAL)})


def colour_by_error(predictions: Predictions, nodes: np.ndarray, labels: np.ndarray) -> Colouring:
    """Colours `nodes`, which have these `labels`, by whether their held-out prediction is right."""
    wrong = np.where(predictions.held_out[nodes] & (labels >= 0), predictions.classes[nodes] != labels, -1)
    groups = {-1: ("never held out, or unlabelled", NEUTRAL), 0: ("right", ACCENT), 1: ("wrong", DIFFERENT)}
    return _colour_groups(wrong, groups)


def colour_by_split(predictions: Predictions, nodes: np.ndarray) -> Colouring:
    groups = zip(("unused", "training", "validation", "test"), (NEUTRAL, *SERIES_COLOURS[:3]), strict=True)
    return _colour_groups(predictions.roles[nodes], dict(enumerate(groups)))


def colour_by_cluster(clusters: np.ndarray) -> Colouring:
    return Colouring.by_class(clusters, [f"cluster {number}" for number in range(clusters.max() + 1)])


def colour_by_attribute(values: np.ndarray, name: str) -> Colouring:
    """Gives numbers a colour scale, and each of the commonest texts a colour."""
    if values.dtype.kind != "U":
        return Colouring(values.astype(float), title=name)
    texts, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    common = np.argsort(-counts, kind="stable")[: LEGEND_UP_TO - 1].tolist()
    groups = {code: (plain(texts[code]) or "(empty)", class_marker(rank)) for rank, code in enumerate(common)}
    others = {-1: ("other values", class_marker(-1))} if len(texts) > len(common) else {}
    return Colouring(np.where(np.isin(codes, common), codes, -1), others | groups)


def _colour_groups(values: np.ndarray, groups: dict[int, tuple[str, str]]) -> Colouring:
    return Colouring(values, {group: (name, {"color": colour}) for group, (name, colour) in groups.items()})


def projection_title(name: str, projection: str, epoch: str, preserved: np.ndarray | None) -> str:
    """Returns a panel's title, given the epoch's caption and `Projected.preserved` if that is known."""
    kept = "" if preserved is None else f"keeps {usually_preserved(preserved)[1]:.0%} of neighbours"
    return " · ".join(filter(None, [f"<b>{plain(name)}</b>", projection, epoch, kept]))


def projection_sentence(name: str, points: np.ndarray, labels: np.ndarray, noun: str) -> str:
    """Tells how often a point's nearest neighbour in the projection shares its class."""
    if not np.ptp(points, axis=0).any():
        return f"Under {in_sentence(name)} all {noun}s fall on one point."
    labelled = labels >= 0
    which = "points" if labelled.all() else "labelled points"
    points, labels = points[labelled], labels[labelled]
    if len(np.unique(labels)) < 2:
        return f"Each point is a {noun} under {in_sentence(name)}; without two classes there is nothing to tell apart."
    sizes = np.bincount(labels)
    chance = sizes @ (sizes - 1) / (len(labels) * (len(labels) - 1))
    share = projection_quality.nearest_in_class(points, labels)
    sentence = (
        f"In the projection of {in_sentence(name)}, {share:.0%} of {which} lie closest "
        f"to one of their own class; chance would give {chance:.0%}."
    )
    distinct = len(projection_quality.distinct_locations(points)[0])
    if 2 * distinct <= len(points):
        sentence += f" They fall on only {counted(distinct, 'place')}."
    return sentence


# Errors


def homophily_bins(homophily: np.ndarray) -> np.ndarray:
    """Returns the index in `HOMOPHILY_BINS` of each node's local homophily, or -1 for NaN."""
    inner_edges = np.linspace(0, 1, len(HOMOPHILY_BINS) + 1)[1:-1]
    return np.where(np.isnan(homophily), -1, np.searchsorted(inner_edges, homophily + 1e-9))


def degree_bins(degrees: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Returns each node's bin, and the bins' names. The bins hold about equally many nodes."""
    starts = np.unique(np.quantile(degrees, np.arange(MOST_DEGREE_BINS) / MOST_DEGREE_BINS, method="lower"))
    ends = [*(starts[1:] - 1), degrees.max()]
    names = [f"{start}" if start == end else f"{start}–{end}" for start, end in zip(starts, ends, strict=True)]
    return np.searchsorted(starts, degrees, side="right") - 1, names


def accuracy_bars(
    predictions: Mapping[str, Predictions], table: NodeTable, class_names: Sequence[str], noun: str
) -> go.Figure:
    """Draws each embedding's test accuracy by local homophily, by degree and by class."""
    groupings: dict[str, tuple[np.ndarray, Sequence[str]]] = {}
    if table.degrees.any():
        groupings["Local homophily, %"] = homophily_bins(table.homophily), HOMOPHILY_BINS
        groupings["Degree"] = degree_bins(table.degrees)
    classes = shown_classes(table.labels, len(class_names))
    groupings["Class"] = class_indices(table.labels, classes), [class_names[label] for label in classes]

    panels = Panels(1, len(groupings), column_gap=0.02)
    for index, (title, (groups, group_names)) in enumerate(groupings.items()):
        traces = [
            _accuracy_trace(name, colour, *own.accuracy_by(table.labels, groups, len(group_names)), group_names, noun)
            for (name, own), colour in zip(predictions.items(), series_colours(predictions), strict=True)
        ]
        ticks = list(range(0, len(group_names), 1 + len(group_names) // 16))
        x = {"title": {"text": title}, "tickvals": ticks, "ticktext": [plain(shortened(group_names[t])) for t in ticks]}
        x["whole_names"] = [group_names[tick] for tick in ticks]
        y_title = "Test accuracy" if index == 0 else ""
        y = {"range": [0, 1], "tickformat": ".0%", "showticklabels": index == 0, "title": {"text": y_title}}
        panels.add(f"<b>By {title.partition(',')[0].lower()}</b>", traces, x, y)
    return panels.figure()


def _accuracy_trace(
    name: str, colour: str, accuracies: np.ndarray, counts: np.ndarray, group_names: Sequence[str], noun: str
) -> Trace:
    sizes = [counted(count, f"test {noun}") for count in counts]
    return {
        "type": "bar",
        "name": plain(name),
        "x": list(range(len(group_names))),
        "y": accuracies,
        "marker": {"color": colour, "opacity": np.where(counts >= FEWEST_TEST_NODES, 0.9, 0.35)},
        "hovertext": [f"{plain(group)}: {size}" for group, size in zip(group_names, sizes, strict=True)],
        "hovertemplate": "%{y:.1%} right<br>%{hovertext}<extra></extra>",
    } | csv_columns({"Group": group_names, "Test accuracy": accuracies, f"Test {noun}s": counts})


def confusion_matrices(
    predictions: Mapping[str, Predictions], labels: np.ndarray, class_names: Sequence[str], classes: np.ndarray
) -> go.Figure:
    """Draws the rows and columns of `classes` in each embedding's confusion matrix."""
    matrices = {
        f"<b>Confusion</b> · {plain(name)}": own.confusion(labels, len(class_names))[np.ix_(classes, classes)]
        for name, own in predictions.items()
    }
    names = [class_names[label] for label in classes]
    return class_matrices(matrices, names, "True class", "Predicted class", "share")


def errors_sentence(name: str, predictions: Predictions, table: NodeTable, noun: str) -> str:
    """Gives the test accuracy overall, and for nodes of high and of low local homophily."""
    (overall,), _ = predictions.accuracy_by(table.labels, np.zeros_like(table.labels), 1)
    (low, high), counts = predictions.accuracy_by(table.labels, (table.homophily > 0.5).astype(np.int64), 2)
    start = f"With {in_sentence(name)}, {overall:.1%} of test {noun}s get the right class"
    majority = f"Always answering the commonest class gives {predictions.majority:.1%}."
    if counts.min() < FEWEST_TEST_NODES:
        return f"{start}. {majority}"
    split = f"{high:.0%} of those whose neighbours mostly share their class, and {low:.0%} of the others"
    return f"{start}: {split}. {majority}"


# Trust


def preserved_curves(preserved: Mapping[str, np.ndarray], projection_title: str) -> go.Figure:
    """Draws each embedding's `Projected.preserved`."""
    series = {name: own.T for name, own in preserved.items()}
    lines = _lines(series, "lines+markers", "%{y:.1%} of %{x}<extra></extra>")
    x = {"type": "log", "tickvals": projection_quality.SIZES, "title": {"text": "Nearest neighbours in the embedding"}}
    y = {"range": [0, 1], "tickformat": ".0%", "title": {"text": "Still nearest in the projection"}}
    return titled(f"<b>Neighbours that {projection_title} preserves</b>", lines, x, y)


def spectra(singular_values: Mapping[str, np.ndarray]) -> go.Figure:
    """Draws each embedding's singular values relative to its largest."""
    series = {}
    for name, values in singular_values.items():
        label = f"{name}: effective rank {projection_quality.effective_rank(values):.0f}"
        series[label] = np.array([np.arange(1, len(values) + 1), values / max(values[0], 1e-30)])
    x = {"type": "log", "title": {"text": "Dimension, strongest first"}, "dtick": "D2", "minorloglabels": "complete"}
    y = {"range": [0, 1.02], "title": {"text": "Singular value over the largest"}}
    return titled("<b>Dimensions in use</b>", _lines(series, "lines", "%{x}: %{y:.3f}<extra></extra>"), x, y)


def _lines(series: Mapping[str, np.ndarray], mode: str, hover: str) -> list[Trace]:
    return [
        {
            "type": "scatter",
            "mode": mode,
            "name": plain(name),
            "x": x.copy(),  # the JSON encoder needs contiguous arrays
            "y": y.copy(),
            "line": {"color": colour},
            "hovertemplate": hover,
        }
        for (name, (x, y)), colour in zip(series.items(), series_colours(series), strict=True)
    ]


def usually_preserved(preserved: np.ndarray) -> tuple[int, float]:
    """Returns the k of `Projected.preserved` that is nearest to the usual one, and the share preserved there."""
    size, share = preserved[np.abs(preserved[:, 0] - projection_quality.USUAL_SIZE).argmin()]
    return int(size), float(share)


def trust_sentence(
    name: str, projection_title: str, preserved: np.ndarray, singular_values: np.ndarray, noun: str
) -> str:
    """Gives the share of nearest neighbours that the projection preserves, and the embedding's effective rank."""
    if not singular_values.any():
        return f"Under {in_sentence(name)} all {noun}s share one vector, so there are no neighbourhoods to preserve."
    size, share = usually_preserved(preserved)
    rank = projection_quality.effective_rank(singular_values)
    return (
        f"Under {in_sentence(name)}, {projection_title} keeps on average {share:.0%} of a {noun}'s "
        f"{counted(size, 'nearest neighbour')}. "
        f"The effective rank is {rank:.0f} out of a possible {len(singular_values):,}."
    )
