"""Tests what a notebook uses: the example, named plots, tables and progress."""

import html
import io
import json
import re
import runpy
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import nbformat
import plotly.graph_objects as go
import pytest
from IPython.core.formatters import DisplayFormatter

import gssl
from gssl.api.progress import watching
from gssl.jobs.job import Progress
from gssl.views import plots
from tests.conftest import random_graph

EXAMPLE = Path(__file__).parents[1] / "examples" / "own_model.ipynb"
MARKUP = "<img src=x> & $y$"


def shown(value):
    return DisplayFormatter().format(value)[0]["text/html"]


def test_the_example_notebook_runs_and_writes_its_files(tmp_path, monkeypatch, inline_jobs, two_repeats, capsys):
    notebook = nbformat.read(EXAMPLE, as_version=4)
    nbformat.validate(notebook)
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    for usual, cheap in {"EPOCHS = 50": "EPOCHS = 2", "SEEDS = 3": "SEEDS = 1", "nodes=300": "nodes=100"}.items():
        assert usual in code
        code = code.replace(usual, cheap)
    script = tmp_path / "cells.py"
    script.write_text(code)
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(str(script), run_name="__main__")

    results = names["results"]
    assert [row["status"] for row in json.loads(json.dumps(results))] == ["done"] * 3
    assert list(results.to_pandas()["scores.accuracy"]) == [row["scores"]["accuracy"] for row in results]
    assert f"{100 * results[0]['scores']['accuracy']:.1f}" in shown(results)
    assert (tmp_path / "table.tex").read_text() == results.to_latex()
    assert "Denoiser" in results.to_latex()
    assert all((tmp_path / name).read_bytes().startswith(b"%PDF") for name in ("scores.pdf", "projection.pdf"))
    assert capsys.readouterr() == ("", "")


def test_every_plot_is_a_valid_figure_with_a_look_of_its_own(two_repeats):
    result = gssl.train("dgmae", "words:nodes=60,features=20,degree=4", epochs=2, width=8)
    drawn = set()
    for name in plots.plots():
        try:
            figure = result.plot(name)
        except gssl.GsslError:  # a chart of another method
            continue
        drawn.add(name)
        assert isinstance(figure, go.Figure) and figure.data, name
        assert (figure.layout.paper_bgcolor, figure.layout.font.color) == ("white", "#22232E")
    assert {"projection", "similarity", "curves", "confusion", "compatibility", "simrank-lists"} <= drawn

    curve = result.plot("curves").data[0]
    assert list(curve.y) == list(result.run.history().losses[curve.name][:, 1])
    raw = gssl.train("raw", result.run.spec.graph.name)
    both = result.plot("projection", raw, colour="error", dimensions=3, epoch=0)
    assert [re.sub("<br>", " · ", note.text).split(" · ")[0] for note in both.layout.annotations] == [
        "<b>DGMAE</b>",
        "<b>Raw features</b>",
    ]
    assert "epoch 0" in both.layout.annotations[0].text
    assert sum(len(trace.z) for trace in both.data) == 2 * 60

    refusals = {
        "Choose from: accuracy, .*projection": lambda: result.plot("nothing"),
        "Did you mean 'colour'": lambda: result.plot("projection", color="class"),
        "from 0 to 2": lambda: result.plot("projection", epoch=3),
        "needs a method that trains": lambda: raw.plot("curves"),
        "cannot show other runs": lambda: result.plot("curves", raw),
        "Only other results on": lambda: result.plot("projection", "umap"),
    }
    for message, call in refusals.items():
        with pytest.raises(gssl.GsslError, match=message):
            call()


def test_tables_keep_names_as_text_and_convert_to_data_frames(inline_jobs, two_repeats):
    graph = replace(random_graph(0, nodes=60, edges=200), name=MARKUP)
    statistics, result = gssl.stats(graph), gssl.train("raw", graph)
    results = gssl.sweep({"methods": "raw", "graphs": graph})
    for value in (statistics, result, results):
        assert "&lt;img src=x&gt; &amp; $y$" in shown(value) and "<img" not in shown(value)
    assert json.loads(json.dumps(statistics))["nodes"] == 60
    assert statistics.to_pandas().loc["adjusted", "value"] == statistics["homophily"]["adjusted"]
    scores = result.to_pandas().query("embedding == 'trained'").set_index("score")["mean"]
    assert scores.to_dict() == result.scores

    verdict = gssl.verdict(graph.to_pyg(), "dgi:epochs=1", seeds=2)
    assert {"graph", "training"} <= set(verdict)
    assert html.escape(verdict["graph"]["sentence"]) in shown(verdict)
    assert "Raw features" in set(verdict.to_pandas()["candidate"])


def test_progress_shows_in_a_notebook_and_on_a_terminal_but_not_in_a_pipe(monkeypatch, capsys):
    def work():
        with watching() as watch:
            watch(Progress(message=MARKUP, fraction=0.5))

    monkeypatch.delenv("FORCE_COLOR", raising=False)
    work()
    assert capsys.readouterr() == ("", "")

    with monkeypatch.context() as patch:
        terminal = io.StringIO()
        terminal.isatty = lambda: True
        patch.setattr(sys, "stderr", terminal)
        patch.setenv("TERM", "xterm")
        work()
    assert MARKUP in terminal.getvalue()

    outputs = []
    handle = SimpleNamespace(update=lambda bundle, raw: outputs.append(bundle["text/html"]))
    monkeypatch.setattr("IPython.get_ipython", lambda: SimpleNamespace(kernel=None))
    monkeypatch.setattr("IPython.display.display", lambda bundle, **_: handle.update(bundle, True) or handle)
    work()
    assert outputs == ['<progress value="0.500"></progress> &lt;img src=x&gt; &amp; $y$', ""]
