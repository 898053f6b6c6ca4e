"""A class from a notebook or script names its runs by what it computes, and other processes cope without it."""

import json
import pickle
import runpy
import subprocess
import sys
from types import ModuleType

import pytest

import gssl
from gssl.errors import GsslError
from gssl.jobs.job import Job
from gssl.methods import registry
from gssl.methods.own.version import Version
from gssl.runs.train import Train
from tests.pages import labelled, texts, visit
from tests.test_own_modules import forget as forget
from tests.test_plugin_imports import write

pytestmark = pytest.mark.usefixtures("two_repeats")
CELLS = [
    "import torch\nfrom torch_geometric.nn import MessagePassing",
    "SCALE, LOG = {'by': 2, 'of': {'a', 'b', 'c'}}, []",
    "@torch.no_grad()\ndef target(x):\n    return torch.tanh(x[:, :1]) * SCALE['by']",
    """
class Mean(MessagePassing):
    def forward(self, x, edge_index):
        return self.propagate(edge_index, x=x) + x
""",
    """
class Model(torch.nn.Module):
    def __init__(self, features, hidden=4):
        super().__init__()
        self.linear, self.mean = torch.nn.Linear(features, hidden), Mean()

    def forward(self, x, edge_index):
        return self.mean(self.linear(x), edge_index)

    def loss(self, x, edge_index):
        LOG.append(len(x))
        return (self(x, edge_index) - target(x)).square().mean()
""",
]
TEXT = "\n".join(CELLS)


def defined(text):
    exec(text, names := {"__name__": "__main__"})
    return names["Model"]


def train(kind):
    return gssl.train(kind, "karate", epochs=2)


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        (
            "    def loss(self, x, edge_index):\n",
            '    # why\n    def loss(self, x, edge_index):\n\n        "Words."\n',
            True,
        ),
        ("import torch\n", "import torch\nUNUSED = 1\n", True),
        ("square", "abs", False),
        ("hidden=4", "hidden=5", False),
        ("'by': 2", "'by': 3", False),
        ("tanh", "sigmoid", False),
        ("x=x) + x", "x=x) - x", False),
        ("@torch.no_grad()\n", "", False),
    ],
)
def test_the_version_follows_all_that_the_class_uses_and_nothing_else(old, new, same):
    assert (Version(defined(TEXT), {}).hash == Version(defined(TEXT.replace(old, new)), {}).hash) == same


def test_a_notebook_and_its_restart(home, tmp_path, monkeypatch):
    """Runs real IPython, whose classes have no source file, with another seed for the order of sets."""
    again = "again = gssl.train(Model, 'karate', epochs=2); seen.append([again.cached, first.run.outdated])"
    cells = [*CELLS, "import gssl; seen = []; first = gssl.train(Model, 'karate', epochs=2)"]
    cells += [again, CELLS[-1], again, CELLS[2].replace("tanh", "cos"), again, "print(seen)"]
    here = train(defined(TEXT))
    shell = (
        "import json, sys; from IPython.core.interactiveshell import InteractiveShell\n"
        "for cell in json.load(sys.stdin): InteractiveShell.instance().run_cell(cell).raise_error()"
    )
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    ran = subprocess.run([sys.executable, "-c", shell], input=json.dumps(cells), capture_output=True, text=True)
    assert ran.stdout.strip() == "[[True, False], [True, False], [False, True]]", ran.stdout + ran.stderr
    assert here.run.outdated and len(list((home / "runs").iterdir())) == 2


def test_a_scripts_class_is_found_again_without_running_the_script(tmp_path, monkeypatch, forget):
    script = tmp_path / "script.py"
    script.write_text(f"{TEXT}\nimport gssl\nx = result = gssl.train(Model, 'karate', epochs=2)")
    run = runpy.run_path(str(script), run_name="__main__")["result"].run
    forget()
    monkeypatch.setattr(sys, "path", sys.path.copy())
    script.write_text(f"import json\n{TEXT}\nx = 1 / 0")
    assert registry.load(run.spec.method, run.spec.code)[1].sources == run.spec.code and not run.outdated
    forget()
    script.write_text(TEXT.replace("tanh", "cos"))
    assert run.outdated
    with pytest.raises(GsslError, match="differs from when"):
        registry.load(run.spec.method, run.spec.code)


def test_two_scripts_each_keep_their_own_model(tmp_path, monkeypatch, forget):
    def run_of(name, text):
        (tmp_path / name).write_text(f"{text}\nimport gssl\nresult = gssl.train(Model, 'karate', epochs=2)")
        return runpy.run_path(str(tmp_path / name), run_name="__main__")["result"].run

    first, copied = run_of("first.py", TEXT), run_of("second.py", TEXT)
    second = run_of("second.py", TEXT.replace("tanh", "cos"))
    assert first.id == copied.id and not first.outdated and not second.outdated
    forget()
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for spec in (first.spec, second.spec):
        assert registry.load(spec.method, spec.code)[1].sources == spec.code
    (tmp_path / "first.py").unlink()
    assert first.outdated and not second.outdated


def test_an_edit_to_a_helper_in_another_file_outdates_a_run_at_once(tmp_path, monkeypatch):
    parts = "\n".join(CELLS[:-1])
    write(tmp_path, {"helping.py": parts})
    monkeypatch.syspath_prepend(tmp_path)
    run = train(defined(f"from helping import *\n{CELLS[-1]}")).run
    del sys.modules["helping"]
    for text, outdated in [(f"{parts}\nUNUSED = 1", False), (parts.replace("tanh", "cos"), True), (parts, False)]:
        write(tmp_path, {"helping.py": text})
        assert run.outdated == outdated


def test_two_notebooks_each_keep_their_own_model(monkeypatch):
    def run_of(notebook, function):
        monkeypatch.setenv("JPY_SESSION_NAME", notebook)
        return train(defined(TEXT.replace("tanh", function))).run

    runs = [run_of("a.ipynb", "tanh"), run_of("b.ipynb", "cos"), run_of("b.ipynb", "sin")]
    assert [run.outdated for run in runs] == [False, True, False]


def test_a_notebooks_class_is_asked_for_and_may_come_as_a_plugin(tmp_path, forget):
    spec = train(defined(TEXT)).run.spec
    forget()
    with pytest.raises(GsslError, match="needs the class Model"):
        registry.load(spec.method, spec.code)
    write(tmp_path, {"copied.py": TEXT})
    gssl.add_plugin(tmp_path / "copied.py")
    assert registry.load(spec.method, spec.code)[1].sources == spec.code


def test_a_plugin_with_neighbours_is_remembered_where_it_is_not_named(tmp_path, monkeypatch):
    write(tmp_path, {"my_parts.py": "\n".join(CELLS[:-1]), "mine.py": f"from my_parts import *\n{CELLS[-1]}"})
    gssl.add_plugin(tmp_path / "mine.py")
    run = train("mine").run
    monkeypatch.setenv("GSSL_PLUGINS", "")
    assert not run.outdated
    write(tmp_path, {"my_parts.py": "\n".join(CELLS[:-1]).replace("tanh", "cos")})
    assert run.outdated


def test_a_request_carries_the_class_and_the_store_holds_no_pickle(home, forget, monkeypatch):
    monkeypatch.setitem(sys.modules, "only_here", module := ModuleType("only_here"))
    exec(TEXT, vars(module))
    spec = train(module.Model).run.spec
    assert module.LOG and train(module.Model).cached  # what it logs is no edit
    request = json.dumps(Train(spec=spec.model_copy(update={"seed": 1})).request())
    forget()
    del sys.modules["only_here"]
    assert Job.of_request(json.loads(request)).get().finished
    starts = {path.read_bytes()[:2] for path in home.rglob("*") if path.suffix not in ("", ".safetensors")}
    assert starts and not starts & {pickle.dumps(0, protocol)[:2] for protocol in (4, 5)}


def test_the_pages_show_a_run_whose_class_they_lack(figures, forget):
    run = train(defined(TEXT)).run
    forget()
    assert "has changed" not in texts(visit("train", graph="karate", run=run.id))
    assert labelled(visit("embeddings", graph="karate", run=run.id).multiselect, "Runs").value == [run.id]
    assert "Model (quick, epochs=2) on karate was trained outside" in texts(visit("compare", first="karate"))
    assert visit("library", view="Runs").dataframe[0].value["Run"].tolist() == [run.id]
