"""A plugin runs with exactly the files that its runs are named after, however it imports them."""

import sys

import pytest

import gssl
from gssl.errors import GsslError
from gssl.jobs.job import Job
from gssl.methods import registry
from gssl.runs.cards import DescribeMethod
from gssl.runs.loading import find_graph
from gssl.runs.spec import plan
from gssl.runs.train import Train
from gssl.store.paths import ASSETS

EXAMPLE = (ASSETS / "plugins/neighbour_guess.py").read_text()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def plugin(folder, header):
    """Gives a function that loads the plugin, and returns the `VALUE` that its header set and its card's sources."""
    write(folder, {f"{folder.name}.py": f"{header}\n{EXAMPLE}"})
    gssl.add_plugin(folder / f"{folder.name}.py")

    def load():
        method, card = registry.load(folder.name)
        return sys.modules[method.__module__].VALUE, card.sources

    return load


def test_an_edit_is_run_in_a_folder_without_an_init_file(tmp_path):
    load = plugin(tmp_path / "mine", "from loose_parts import inner\nVALUE = inner.VALUE")
    for value in (1, 22):
        write(tmp_path / "mine", {"loose_parts/inner.py": f"VALUE = {value}"})
        assert load()[0] == value


def test_a_neighbour_counts_from_when_it_appears_until_it_is_gone(tmp_path):
    load = plugin(tmp_path / "mine", "try:\n    from tuning import VALUE\nexcept ImportError:\n    VALUE = 0")
    without = load()
    write(tmp_path / "mine", {"tuning.py": "VALUE = 1"})
    value, sources = load()
    assert value == 1 and "mine/tuning.py" in sources
    (tmp_path / "mine/tuning.py").unlink()
    assert load() == without


def test_a_plugin_never_gets_another_plugins_neighbour(tmp_path):
    write(tmp_path / "one", {"only_here.py": "VALUE = 1"})
    assert plugin(tmp_path / "one", "from only_here import VALUE")()[0] == 1
    with pytest.raises(GsslError, match="No module named 'only_here'"):
        plugin(tmp_path / "other", "from only_here import VALUE")()


def test_a_file_that_is_saved_during_the_import_is_not_taken_for_the_one_that_ran(tmp_path):
    write(tmp_path / "mine", {"slow.py": "VALUE = 1"})
    saving = "pathlib.Path(slow.__file__).write_text('VALUE = 22')"
    load = plugin(tmp_path / "mine", f"import pathlib, slow\nVALUE = slow.VALUE\n{saving}")
    first, second = load(), load()
    assert (first[0], second[0]) == (1, 22) and first[1] != second[1]


def test_a_plugin_may_put_its_project_on_the_path_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    load = plugin(tmp_path / "mine", f"import sys\nsys.path.append({str(tmp_path / 'src')!r})\nfrom far import VALUE")
    for value in (1, 22):
        write(tmp_path, {"src/far.py": f"VALUE = {value}"})
        found, sources = load()
        assert found == value and "mine/../src/far.py" in sources


def test_a_library_of_another_environment_is_not_imported_twice(tmp_path, monkeypatch):
    write(tmp_path, {"cluster/site-packages/compiled.py": ""})
    monkeypatch.syspath_prepend(tmp_path / "cluster/site-packages")
    library = __import__("compiled")
    value, sources = plugin(tmp_path / "mine", "import compiled as VALUE")()
    assert value is library and list(sources) == ["mine"]


def test_a_card_is_not_shared_between_two_import_paths(tmp_path, monkeypatch):
    plugin(tmp_path / "mine", "")
    first = DescribeMethod.of("mine").entry
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert DescribeMethod.of("mine").entry != first


def test_a_run_can_be_trained_where_the_plugin_lies_elsewhere_as_on_a_cluster(tmp_path, monkeypatch):
    write(tmp_path, {"lab/lab_code.py": "VALUE = 1"})
    monkeypatch.syspath_prepend(tmp_path / "lab")
    plugin(tmp_path / "mine", "from lab_code import VALUE")
    job = Train(spec=plan("mine", find_graph("karate", Job.get), Job.get, settings={"epochs": 1}, device="cpu"))
    plugin(tmp_path / "worker/mine", "from lab_code import VALUE")
    assert job.get().finished
