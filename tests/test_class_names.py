"""The catalogue's class names are for display: they change no digest, and class numbers keep working."""

import json
from dataclasses import replace

import pytest

import gssl
from gssl.data import catalogue, download, stored
from gssl.runs.run import Run
from gssl.tasks.discovery import CategoryDiscovery
from gssl.training.snapshot import GraphSample

pytestmark = pytest.mark.real_graphs
TEXAS = ("course", "staff", "project", "student", "faculty")


@pytest.mark.parametrize(
    ("name", "digest", "first_class"),  # the digests are those of stores written without the names
    [
        ("cora", "83ca3b02f45d3575", "Theory"),
        ("cornell", "92feedd8ccc751df", "course"),
        ("wisconsin", "f7ffee8bda9b24eb", "staff"),
        ("minesweeper", "f04ac3474c5e0386", "safe"),
        ("texas:homophily=0.3", "ce4d585c357cca80", "course"),
        ("texas:homophily=0.3,edges=shuffled", "9521cd58490083bf", "course"),
    ],
)
def test_names_change_no_digest_and_survive_storing(name, digest, first_class):
    graph = gssl.load(name)
    assert (graph.digest, graph.class_names[0]) == (digest, first_class)
    assert stored.store(graph).open().class_names == graph.class_names


def test_cora_is_named_without_its_extra_splits_but_other_labels_are_not():
    recipe = catalogue.recipe("cora")
    cora = recipe.make({name: path for name, path in download.local_files(recipe).items() if "_split_" not in name})
    assert stored.store(cora).class_names()[0] == "Theory"
    assert stored.store(replace(cora, labels=6 - cora.labels)).class_names()[0] == "class 0"


@pytest.mark.parametrize("known", ["0,2", "class 0,Class 2", "course, Project", [0, "project"]])
def test_known_classes_may_be_numbers_or_names(known):
    assert CategoryDiscovery.specify(stored.store(gssl.load("texas")), None, known, 0).known == (0, 2)


def test_a_run_that_was_stored_with_numbers_shows_names():
    run = gssl.train("ss-kmeans", "texas", known="0,3").run
    spec_file = run.entry.folder / "spec.json"
    spec_file.write_text(json.dumps(json.loads(spec_file.read_text()) | {"known_names": ["class 0", "class 3"]}))
    replace(run.sample(), class_names=run.spec.graph.open().stored_class_names).write(run.entry)
    assert GraphSample.read(run.entry).class_names[3] == "class 3"
    assert "known course + student" in Run.find(run.id).label
    assert run.sample().class_names == TEXAS
