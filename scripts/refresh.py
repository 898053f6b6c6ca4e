"""Rewrites the generated files that ship with gssl: `python -m scripts.refresh`. Tests check them against the code."""

import os
import tempfile
from typing import Any

import numpy as np

import gssl
from gssl.data import catalogue, download
from gssl.methods import registry
from gssl.store.files import read_json, write_json
from gssl.store.paths import APP
from gssl.views.embeddings.jobs import Umap
from gssl.views.graph import dataset_map
from gssl.views.start import example

GOLDEN = APP / "tests" / "golden.json"
GOLDEN_TOLERANCE = 2e-3  # processors round differently
_PLATONOV = "as published in yandex-research/heterophilous-graphs"
PUBLISHED_PLACES = {
    "roman-empire": dataset_map.Place(adjusted=-0.05, informativeness=0.11, source=_PLATONOV),
    "amazon-ratings": dataset_map.Place(adjusted=0.14, informativeness=0.04, source=_PLATONOV),
    "questions": dataset_map.Place(adjusted=0.02, informativeness=0.0, source=_PLATONOV),
}


def golden_output(method: str) -> list[float]:
    """A few numbers from a short run on sparse features and one on dense ones."""
    card, values = registry.load(method)[1], []
    settings = {setting.name: 5 for setting in card.settings if setting.name == "epochs"}
    for graph in ("words:nodes=120,homophily=0.1", "synthetic:nodes=120,homophily=0.9"):
        embedding = gssl.train(method, graph, settings=settings, device="cpu").embedding.astype(float)
        values += (embedding[:3] @ embedding[3:6].T / np.square(embedding).sum(axis=1).mean()).ravel().round(5).tolist()
    return values


def places() -> dict[str, dict[str, Any]]:
    """Measured where the graph is at hand, else as published, else as last recorded."""
    found = {name: place.model_dump() for name, place in PUBLISHED_PLACES.items()} | (read_json(dataset_map.FILE) or {})
    for name in catalogue.listings():
        if not catalogue.has_options(name) and not download.missing(catalogue.recipe(name)):
            measures = gssl.stats(name)["homophily"]
            if measures["adjusted"] is not None:
                adjusted, informativeness = (round(measures[key], 4) for key in ("adjusted", "label_informativeness"))
                found[name] = dataset_map.Place(adjusted=adjusted, informativeness=informativeness).model_dump()
    return {name: found[name] for name in catalogue.listings() if name in found}


def method_result(method: str, graph: str) -> example.MethodResult:
    result = gssl.train(method, graph, device="cpu")
    spec = result.run.spec
    points = Umap(graph=spec.graph, run=spec, epoch=result.run.outcome.frames[-1]).get().points.astype(float).round(2)
    return example.MethodResult(
        title=spec.title, accuracy=result.all_scores["trained"]["accuracy"], points=points.tolist()
    )


def start_page() -> example.StartExample:
    graphs = (example.HOMOPHILIC, example.HETEROPHILIC)
    nodes = gssl.load(graphs[0])  # the dial changes only the edges
    results = {graph: {method: method_result(method, graph) for method in example.METHODS} for graph in graphs}
    return example.StartExample(labels=nodes.labels.tolist(), class_names=nodes.class_names, results=results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["GSSL_HOME"] = home  # nothing may come from an earlier run
        write_json(dataset_map.FILE, places())
        write_json(GOLDEN, {method: golden_output(method) for method in registry.built_in()})
        example.FILE.write_text(start_page().model_dump_json() + "\n", encoding="utf-8")
