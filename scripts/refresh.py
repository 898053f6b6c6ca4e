"""Rewrites the generated files that ship with gssl: `python -m scripts.refresh`. Tests check them against the code."""

import gssl
from gssl.methods import registry
from gssl.runs import contrast
from gssl.store.files import write_json


def manifest() -> dict[str, object]:
    return {name: registry.load(name)[1].model_dump(mode="json") for name in registry.file_hashes()}


def corner(method: str, graph: str) -> contrast.Corner:
    result = gssl.train(method, graph, device="cpu")
    points = result.run.picture(result.run.outcome.frames[-1]).points.astype(float).round(2)
    return contrast.Corner(title=result.run.spec.title, accuracy=result.all_scores["trained"]["accuracy"], points=points.tolist())


def start_page() -> contrast.Contrast:
    graphs = (contrast.HOMOPHILIC, contrast.HETEROPHILIC)
    nodes = gssl.load(graphs[0])  # the dial changes only the edges
    corners = {graph: {method: corner(method, graph) for method in contrast.METHODS} for graph in graphs}
    return contrast.Contrast(labels=nodes.labels.tolist(), class_names=nodes.class_names, corners=corners)


if __name__ == "__main__":
    write_json(registry.MANIFEST, manifest())
    contrast.FILE.write_text(start_page().model_dump_json() + "\n", encoding="utf-8")
