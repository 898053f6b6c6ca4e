"""Rewrites the generated files that ship with gssl: `python -m scripts.refresh [map] [golden] [start]`.

Tests check those files against the code.
"""

import os
import sys
import tempfile
from typing import Any

import numpy as np

import gssl
from gssl.data import catalogue, download
from gssl.methods import registry
from gssl.store.files import read_json, write_json
from gssl.store.paths import APP
from gssl.views.graph import dataset_map
from gssl.views.start import example
from scripts import start_example

GOLDEN = APP / "tests" / "golden.json"
GOLDEN_TOLERANCE = 2e-3  # processors round differently
_PLATONOV = "as published in yandex-research/heterophilous-graphs"
PUBLISHED_PLACES = {
    "roman-empire": dataset_map.Place(adjusted=-0.05, informativeness=0.11, source=_PLATONOV),
    "amazon-ratings": dataset_map.Place(adjusted=0.14, informativeness=0.04, source=_PLATONOV),
    "questions": dataset_map.Place(adjusted=0.02, informativeness=0.0, source=_PLATONOV),
}


def golden_output(method: str) -> list[float]:
    """Returns a few numbers from a short run on sparse features and one on dense ones."""
    card, values = registry.load(method)[1], []
    settings = {setting.name: 5 for setting in card.settings if setting.name == "epochs"}
    for graph in ("words:nodes=120,homophily=0.1", "synthetic:nodes=120,homophily=0.9"):
        embedding = gssl.train(method, graph, settings=settings, device="cpu").embedding.astype(float)
        values += (embedding[:3] @ embedding[3:6].T / np.square(embedding).sum(axis=1).mean()).ravel().round(5).tolist()
    return values


def places() -> dict[str, dict[str, Any]]:
    """Returns each graph's place on the map: measured if it is at hand, else as published, else as recorded."""
    found = {name: place.model_dump() for name, place in PUBLISHED_PLACES.items()} | (read_json(dataset_map.FILE) or {})
    for name in catalogue.listings():
        if not catalogue.has_options(name) and not download.missing(catalogue.recipe(name)):
            measures = gssl.stats(name)["homophily"]
            if measures["adjusted"] is not None:
                adjusted, informativeness = (round(measures[key], 4) for key in ("adjusted", "label_informativeness"))
                found[name] = dataset_map.Place(adjusted=adjusted, informativeness=informativeness).model_dump()
    return {name: found[name] for name in catalogue.listings() if name in found}


def write_map() -> None:
    write_json(dataset_map.FILE, places())


def write_golden() -> None:
    write_json(GOLDEN, {method: golden_output(method) for method in registry.built_in()})


def write_start() -> None:
    results = example.StartExample(slider=start_example.slider(), ablation=start_example.ablation())
    example.FILE.write_text(results.model_dump_json() + "\n", encoding="utf-8")


WRITERS = {"map": write_map, "golden": write_golden, "start": write_start}

if __name__ == "__main__":
    names = sys.argv[1:] or list(WRITERS)
    if not set(names) <= set(WRITERS):
        sys.exit(f"Name any of {', '.join(WRITERS)}, or nothing for all of them.")
    with tempfile.TemporaryDirectory() as home:
        os.environ["GSSL_HOME"] = home  # nothing may come from an earlier run
        for name in names:
            WRITERS[name]()
