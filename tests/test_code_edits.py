"""A run is named by all the code that trains it, and editing that code breaks nothing that is under way."""

import json
import os
import random
import shutil
import subprocess
import sys

import numpy as np
import pytest

import gssl
from gssl import sources
from gssl.jobs.job import Job
from gssl.methods import imports, registry
from gssl.runs import versions
from gssl.runs.cards import cards_and_faults
from gssl.store.paths import ASSETS
from gssl.tasks.spec import TaskSpec

pytestmark = pytest.mark.usefixtures("two_repeats")
EXAMPLE = (ASSETS / "plugins/neighbour_guess.py").read_text()


def plugin(folder, header="", scale="1"):
    """Adds the example plugin with its loss multiplied by `scale`, and returns a function that trains it."""
    folder.mkdir(exist_ok=True)
    text = EXAMPLE.replace("loss.backward()", f"(loss * {scale}).backward()")
    (folder / f"{folder.name}.py").write_text(f"{header}\n{text}")
    gssl.add_plugin(folder / f"{folder.name}.py")
    return lambda **options: gssl.train(folder.name, "karate", epochs=3, **options)


def training_code(code):
    return versions.training_code(code, TaskSpec(name="links"))


def edited(path):
    code = sources.Sources(sources.STARTED.stamps)
    code.hashes = sources.STARTED.hashes | {path: "edited"}
    return code


def test_every_file_that_training_can_import_is_part_of_a_runs_id():
    def find(module):
        return imports.source_file(module) if module.startswith("gssl.") and "importing" not in module else None

    start = sources.PACKAGE / "training/loop.py"
    files = {*imports.closure("gssl.training.loop", start, find, lambda path: path.read_bytes()).values()}
    paths = {path.relative_to(sources.PACKAGE).as_posix() for path in files} - {"errors.py", "sources.py"}
    paths |= {"methods/fields.py", "nn/losses.py", "tasks/links.py", "runs/train.py"}
    assert [path for path in paths if training_code(edited(path)) == training_code(sources.STARTED)] == []
    for path in (
        "methods/dgmae.py",
        "methods/dgmae.toml",
        "tasks/nodes.py",
        "tasks/new.py",
        "ui/chart.py",
        "figures/theme.py",
    ):
        assert training_code(edited(path)) == training_code(sources.STARTED)


def test_a_method_is_named_by_the_method_files_that_it_imports(tmp_path):
    assert {"grace", "caligcl"} == registry.load("caligcl")[1].sources.keys()
    plugin(tmp_path / "mine", "def later():\n    from gssl.methods import cca_ssg")
    assert registry.load("mine")[1].sources.keys() == {"mine", "cca-ssg"}


def test_editing_what_a_plugin_imports_outdates_its_runs(tmp_path):
    train = plugin(tmp_path / "mine", "from parts.outer import scale", "scale()")
    (parts := tmp_path / "mine/parts").mkdir()
    (parts / "outer.py").write_text("def scale():\n    from .inner import SCALE\n    return SCALE")
    (parts / "inner.py").write_text("SCALE = +1")
    first = train()
    (parts / "unused.py").write_text("")
    assert train().cached and not first.run.outdated
    (parts / "inner.py").write_text("SCALE = -1")
    assert first.run.outdated and not np.allclose(train().embedding, first.embedding)


def test_each_plugin_gets_its_own_neighbour_of_one_name(tmp_path):
    embeddings = []
    for name, scale in (("one", 1), ("other", -1)):
        train = plugin(tmp_path / name, "import my_helpers", "my_helpers.SCALE")
        (tmp_path / name / "my_helpers.py").write_text(f"SCALE = {scale}")
        embeddings.append(train().embedding)
    assert not np.allclose(*embeddings)


def test_a_plugins_import_error_clears_with_its_cause(tmp_path, monkeypatch):
    plugin(tmp_path / "mine", "import os\nfrom my_parts import SCALE\nos.environ['MY_KEY']")
    steps = {"": "No module named", "1 / 0": "my_parts.py, line 1", "OTHER = 1": "cannot import", "SCALE = 1": "MY_KEY"}
    for text, fault in steps.items():
        if text:
            (tmp_path / "mine/my_parts.py").write_text(text)
        assert fault in cards_and_faults(Job.get)[1]["mine"]
    monkeypatch.setenv("MY_KEY", "1")
    assert "mine" in cards_and_faults(Job.get)[0]


def test_the_seed_fixes_numpy_and_random_and_leaves_the_callers_alone(tmp_path, home):
    train = plugin(tmp_path / "mine", "import random, numpy", "(random.gauss() + numpy.random.randn())")
    before = random.getstate(), np.random.get_state()[1].tolist()
    first = train().embedding
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    random.random(), np.random.rand(), shutil.rmtree(home / "runs")
    np.testing.assert_array_equal(train().embedding, first)


UNDER_A_SERVER = """
import json, pathlib
from gssl.jobs.job import Job
from gssl.runs.loading import find_graph
from gssl.jobs.manager import JobManager
from gssl.runs.spec import plan
from gssl.runs.train import Train

def edit(path, text):
    file = pathlib.Path("gssl", path)
    file.write_text(file.read_text() + text)

def request(method):
    return Train(spec=plan(method, graph, Job.get, settings={"epochs": 2}, device="cpu"))

def finish(job):
    ticket = manager.submit(job, "ann")
    ticket.ended.wait()
    assert job.done, ticket.failure
    return job.result()

manager, graph = JobManager(), find_graph("karate", Job.get)
first, waiting = finish(request("dgi")), request("cca-ssg")
edit("methods/cca_ssg.py", "half a line")  # which the worker has yet to import
edit("methods/fields.py", "import torch; torch.manual_seed = lambda seed, real=torch.manual_seed: real(seed + 1)")
old, new = finish(waiting), finish(request("dgi"))  # planning it here goes through workers too
changed = bool((first.embedding() != new.embedding()).any())
print(json.dumps([first.outdated, old.outdated, new.outdated, changed]))
"""


def test_editing_gssl_under_a_server_finishes_waiting_runs_and_trains_new_ones_anew(tmp_path):
    shutil.copytree(sources.PACKAGE, tmp_path / "copy/gssl")
    environment = os.environ | {"PYTHONPATH": ""}
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_SERVER], cwd=tmp_path / "copy", env=environment, capture_output=True, text=True
    )
    if done.returncode:
        pytest.fail(done.stderr)
    assert json.loads(done.stdout) == [True, True, False, True]
