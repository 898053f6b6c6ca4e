"""Tests that figures for papers are vectors of the right size, with readable text that nothing clips or covers."""

import itertools
import json
import re
from xml.etree import ElementTree

import matplotlib.style
import numpy as np
import pytest
from matplotlib.text import Text
from plotly.io.json import to_json_plotly

from gssl.analysis.pairs import BINS
from gssl.errors import GsslError
from gssl.figures import paper
from gssl.figures.marks import WEBGL_FROM, Colouring
from gssl.figures.matrix import class_matrices
from gssl.figures.paper import layout
from gssl.figures.paper.job import SaveFigure, SaveRequest
from gssl.figures.projection import ScatterPlot, scatter_plots
from gssl.figures.similarity import histograms_by_kind
from gssl.figures.standalone import standalone
from gssl.figures.theme import titled
from gssl.views.graph.dataset_map import shipped_places
from gssl.views.graph.map_figure import graph_map

NAMES = ["=1+1", "a_b & 5% $x$", "<b>x</b>", "A class whose name goes on and on and on and on and on and on and on"]
RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(WEBGL_FROM, 3))


def projection(dimensions=2, colouring=None):
    colouring = colouring or Colouring.by_class(np.arange(len(POINTS)) % 4, NAMES)
    plot = ScatterPlot("<b>The page's title</b>", POINTS[:, :dimensions], colouring, np.arange(len(POINTS)))
    return scatter_plots([plot], 1)


def arranged(figure, width=3.3):
    with matplotlib.style.context(["default", layout.STYLE]):  # in the bundled font, which is the widest
        drawing = layout.arranged(paper.decoded(to_json_plotly(figure.to_dict())), width, None)
        drawing.draw_without_rendering()
    return drawing


def svg_texts(content):
    return [text.text for text in ElementTree.fromstring(content).iterfind(".//{*}text")]


@pytest.mark.parametrize(
    "figure",
    [
        projection(),
        class_matrices(
            {"Crowded": RANDOM.random((10, 10)) - 0.5}, [f"A long name {n}" for n in range(10)], "a", "b", ""
        ),
        histograms_by_kind({name: RANDOM.integers(1, 9, (3, BINS)) for name in NAMES}, [0, 1], centred=False),
        graph_map(shipped_places(), {}),
    ],
)
def test_text_is_readable_whole_and_clear_of_other_text(figure, monkeypatch):
    drawn = []
    draw = Text.draw
    monkeypatch.setattr(Text, "draw", lambda text, renderer: (drawn.append(text), draw(text, renderer)))
    drawing = arranged(figure)
    texts = {text for text in drawn if text.get_visible() and text.get_text() and text.figure is drawing}
    assert len(texts) >= 4
    assert all(7 <= text.get_fontsize() <= 9 for text in texts)
    for text in texts:
        assert all(drawing.bbox.padded(1).contains(*corner) for corner in text.get_window_extent().corners()), text
    level = [text for text in texts if text.get_rotation() % 90 == 0]
    for first, second in itertools.combinations(level, 2):
        assert not first.get_window_extent().padded(-0.5).overlaps(second.get_window_extent()), (first, second)


def test_files_hold_vectors_and_their_fonts_at_the_column_s_width(tmp_path):
    standalone(projection(3, Colouring(POINTS[:, 0], title="degree"))).save(tmp_path / "scene.pdf", columns=2)
    pdf = (tmp_path / "scene.pdf").read_bytes()
    assert re.search(rb"/MediaBox \[ 0 0 496\.8 ", pdf)
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"/Subtype /Image" not in pdf

    standalone(projection()).save(tmp_path / "points.svg", height=3)
    svg = (tmp_path / "points.svg").read_text("utf-8")
    assert 'width="237.6pt" height="216pt"' in svg
    assert "<image" not in svg and "url(data:font/woff;base64," in svg
    assert " ".join(svg_texts(svg)) == " ".join(NAMES)  # and not the title


def test_bars_and_error_bars_stand_at_their_values():
    bars = [
        {"type": "bar", "name": name, "x": ["p", "q"], "y": heights, "error_y": {"array": [0.5, 0.25]}, "text": heights}
        for name, heights in (("a", [1, 2]), ("b", [3, 4]))
    ]

    def boxes(mode):
        (ax,) = arranged(titled("", bars, {}, {}, barmode=mode)).axes
        return ax, np.array([bar.get_bbox().extents for bar in ax.patches])

    ax, grouped = boxes("group")
    assert np.allclose(grouped, [[-0.4, 0, 0, 1], [0.6, 0, 1, 2], [0, 0, 0.4, 3], [1, 0, 1.4, 4]])
    assert np.allclose(ax.collections[0].get_segments(), [[[-0.2, 0.5], [-0.2, 1.5]], [[0.8, 1.75], [0.8, 2.25]]])
    ax, stacked = boxes("stack")
    assert np.allclose(stacked[2:], [[-0.4, 1, 0.4, 4], [0.6, 2, 1.4, 6]])
    for label, bar in zip(ax.texts, ax.patches, strict=True):
        assert label.get_text() == f"{bar.get_height():g}"
        assert all(bar.get_window_extent().contains(*corner) for corner in label.get_window_extent().corners())


def test_a_scene_is_saved_as_its_camera_sees_it():
    figure = standalone(projection(3))
    figure.update_scenes(camera={"eye": {"x": 0, "y": 0, "z": 2}, "up": {"x": 0, "y": 1, "z": 0}})
    assert np.allclose(arranged(figure).axes[0].collections[0].get_offsets(), POINTS[::4, :2])


def test_a_page_saves_the_zoom_and_the_traces_on_show():
    lines = [{"type": "scatter", "mode": "lines", "name": name, "x": [0, 1000], "y": [0, 1]} for name in "abc"]
    asked = SaveRequest(kind="svg", columns=1, ranges={"xaxis": (200, 300), "meta": (0, 1)}, cameras={}, hidden=[1])
    job = SaveFigure(figure=json.dumps(titled("", lines, {}, {}).to_dict()), asked=asked, token="t")
    texts = set(svg_texts(job.get().tobytes()))
    assert {"200", "300", "a", "c"} <= texts and not {"1,000", "b"} & texts


def test_what_cannot_be_saved_is_refused_and_leaves_no_file(tmp_path):
    figure, path = standalone(projection()), tmp_path / "figure.pdf"
    refusals = {
        "must end in .pdf, .svg": lambda: figure.save(tmp_path / "figure.png"),
        "columns must be 1 or 2": lambda: figure.save(path, columns=3),
        "width must be from 2 to 30 inches": lambda: figure.save(path, width=600),
        "but no violin": lambda: figure.add_violin(y=[1, 2]).save(path),
    }
    for message, call in refusals.items():
        with pytest.raises(GsslError, match=message):
            call()
    assert not list(tmp_path.glob("figure*"))
