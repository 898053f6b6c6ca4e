"""These tests check what all figures share: a method's colour, the values behind a drawing and equal points."""

import numpy as np
import plotly.graph_objects as go
import pytest
from scipy.spatial import KDTree

from gssl.analysis.pairs import BIN_EDGES
from gssl.figures import marks
from gssl.figures.marks import Colouring
from gssl.figures.matrix import CLASSES_UP_TO, class_matrices
from gssl.figures.projection import ScatterPlot, SelectedNode, scatter_plots
from gssl.figures.theme import NEUTRAL, RAW, series_colours
from gssl.methods.registry import descriptions
from gssl.views.compare import figures as compare_figures
from gssl.views.graph import map_figure
from gssl.views.graph.dataset_map import shipped_places

TITLES = [about.title for about in descriptions().values()]


def records(figure):
    """Returns the rows that the traces give to the CSV. Building the figure again makes Plotly validate it."""
    rows = []
    for trace in go.Figure(figure.data, figure.layout).data:
        columns = {name: trace[cells] if isinstance(cells, str) else cells for name, cells in trace.meta["columns"]}
        rows += [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return rows


def test_a_method_keeps_its_colour_whatever_stands_beside_it():
    generator, every = np.random.default_rng(0), [*TITLES, "My plugin"]
    own = {title: series_colours([title])[0] for title in every}
    assert len(set(own.values())) == len(every) and own[RAW] == NEUTRAL
    for _ in range(50):
        titles = generator.permutation(every)[:5].tolist()
        names = [title + generator.choice(["", " (paper, seed 1)", " · 1a2b3c", ": rank 4"]) for title in titles]
        assert series_colours(names) == [own[title] for title in titles]


def test_runs_of_one_method_are_told_apart_and_take_no_other_method_s_colour():
    names = [*(f"DGMAE (seed {seed})" for seed in range(8)), "DGMAE", "GraphMAE", "Mine", "Yours"]
    colours = series_colours(names)
    assert len(set(colours)) == len(names)
    assert colours[8:] == [series_colours([name])[0] for name in names[8:]]


def test_the_csv_holds_values_where_square_roots_are_drawn():
    places = shipped_places()
    rows = records(map_figure.graph_map(places, {}))
    assert [(row["Adjusted homophily"], row["Label informativeness"]) for row in rows] == [
        (place.adjusted, place.informativeness) for place in places.values()
    ]
    counts = np.zeros((3, len(BIN_EDGES) - 1), int)
    counts[1, -2:] = 1, 3
    rows = records(compare_figures.linked_histograms([{RAW: counts}], {RAW: NEUTRAL}))
    assert rows[-1] == {"Cosine from": BIN_EDGES[-2], "Cosine to": 1, "Share of pairs": 0.75}


def test_the_csv_holds_each_node_once_at_its_own_place():
    points, labels = np.array([[0, 0], [0, 0], [1, 1], [9, -9]], np.float32), np.array([0, 1, 0, 1])
    plot = ScatterPlot(
        "",
        points,
        Colouring.by_class(labels, "ab"),
        ["w", "x", "y", "z"],
        axis_limit=2,
        edges=(np.array([[0], [2]]), labels),
        selected=SelectedNode("w", 0, np.array([2])),
    )
    rows = sorted(tuple(row.values()) for row in records(scatter_plots([plot], 1)))
    assert rows == [(node, *point) for node, point in zip("wxyz", points.tolist(), strict=True)]


@pytest.mark.parametrize("dimensions", [2, 3])
def test_points_that_share_a_place_are_drawn_apart_and_among_their_own_class(dimensions):
    generator = np.random.default_rng(0)
    places = generator.normal(size=(9, dimensions)).astype(np.float32)
    home, labels = np.append(generator.integers(7, size=3000), [7, 8]), (generator.random(3002) < 0.2).astype(int)
    drawn = marks.jittered(places[home] + generator.normal(0, 1e-7, (3002, dimensions)), labels)
    assert np.allclose(drawn[-2:], places[-2:], atol=1e-5)
    assert (KDTree(places).query(drawn)[1] == home).all()
    distances, nearest = KDTree(drawn).query(drawn, k=2)
    assert distances[:, 1].min() > 1e-4
    assert np.mean(labels[nearest[:, 1]] == labels) > 0.9  # a shuffle would give 0.68
    assert marks.jittered(places, labels[:9]) is places
    assert len(np.unique(marks.jittered(np.zeros((50, dimensions)), labels[:50]), axis=0)) == 50


def test_a_node_outside_the_sample_is_ringed_at_its_own_place_and_in_view():
    plot = ScatterPlot(
        "", np.eye(2), Colouring.by_class(np.arange(2), "ab"), ["a", "b"], selected=SelectedNode("c", np.full(2, 7.0))
    )
    figure = scatter_plots([plot], 1)
    assert (figure.data[-1].x[0], figure.data[-1].y[0]) == (7, 7) and figure.layout.xaxis.range[1] > 7


def test_figures_of_a_thousand_classes_stay_small_and_name_each_node_s_class():
    labels, names = np.arange(2000) % 1000, [f"class {label}" for label in range(1000)]
    points = np.random.default_rng(0).normal(size=(2000, 2))
    figure = scatter_plots([ScatterPlot("", points, Colouring.by_class(labels, names), np.arange(2000))], 1)
    assert len(figure.data) <= 60
    assert {int(row["Node"]): row["Series"] for row in records(figure)} == dict(enumerate(names * 2))
    matrix = class_matrices({"Links": np.eye(1000)}, names, "From", "To", "share")
    assert len(matrix.data[0].z) == CLASSES_UP_TO and "of 1,000 classes" in matrix.layout.annotations[0].text
