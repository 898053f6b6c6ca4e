"""A method that trains no network is described, run, scored and reused without the slowest imports."""

import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import gssl
from gssl.analysis.mixer.ridge import Ridge
from gssl.runs.method_checks import variant
from gssl.runs.transfer import embed

GRAPH = "words:nodes=120"
SCRIPT = f"""
import contextlib, sys
import gssl
from gssl.cli.main import main
from gssl.runs.transfer import embed

def loaded():
    return [name for name in ("torch", "sklearn", "pandas") if name in sys.modules]

sys.argv = ["gssl", "train", "mixer", "{GRAPH}"]
with contextlib.suppress(SystemExit):
    main()
print("after the mixer:", loaded())
gssl.train("raw", "{GRAPH}", task="links")
run = gssl.train("propagated", "{GRAPH}", task="links", components=8).run
print("rows:", len(embed(run, gssl.load("{GRAPH}"))[1]), loaded())
"""
PLUGIN = """
from gssl.methods.card import About
from gssl.methods.contract import BaseMethod
from gssl.settings import Record

class Options(Record):
    {setting}: int = 2

class Hops(BaseMethod):
    about = About(title="Hops", idea="Sums the neighbours' features.")
    Settings = Options

    def embed(self):
        return self.given.graph.adjacency @ self.given.graph.inputs
"""


def test_the_mixers_command_and_the_baselines_import_no_torch(tmp_path, monkeypatch):
    monkeypatch.setenv("GSSL_HOME", str(tmp_path))
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert "Validation accuracy" in done.stdout
    assert done.stdout.splitlines()[-2:] == ["after the mixer: []", "rows: 120 []"]


def test_the_mixer_keeps_to_one_blas_thread_and_gives_the_others_back(monkeypatch):
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen, build = [], Ridge.__init__
    monkeypatch.setattr(Ridge, "__init__", lambda *given: seen.append(counts()) or build(*given))
    with threadpool_limits(2, "blas"):
        before = counts()
        gssl.train("mixer", "words:nodes=60,seed=5")
        assert seen[0] == {1} and counts() == before


def test_the_mixer_reports_its_splits_so_that_it_can_be_cancelled():
    reports = []
    gssl.train("mixer", "words:nodes=60,seed=6", progress=reports.append)
    assert [report.fraction for report in reports if report.message == "Split 6 of 10"] == [0.5]


def test_raw_features_have_the_scores_of_the_run_beside_them():
    mixed, raw = gssl.train("mixer", GRAPH), gssl.train("raw", GRAPH)
    assert mixed.baselines["raw"] == {key: raw.scores[key] for key in mixed.scores}
    assert "nmi" in raw.scores


def test_a_plugin_without_a_network_trains_and_embeds_but_has_no_epochs(tmp_path, monkeypatch):
    monkeypatch.setenv("GSSL_PLUGINS", "")
    for name, setting in (("hops", "steps"), ("looping", "epochs")):
        (tmp_path / f"{name}.py").write_text(PLUGIN.format(setting=setting))
        gssl.add_plugin(tmp_path / f"{name}.py")
    graph = variant()
    result = gssl.train("hops", graph)
    expected = (graph.adjacency @ graph.inputs).toarray()
    np.testing.assert_allclose(result.embedding, expected, rtol=1e-5)
    np.testing.assert_allclose(embed(result.run, graph)[1], expected, rtol=1e-5)
    with pytest.raises(gssl.GsslError, match="has the setting epochs, so it must be a subclass of Method"):
        gssl.train("looping", graph)
