"""Names what a graph's files hold that a method's predictions do not use."""

from gssl.library.imports import Library
from gssl.runs.spec import RunSpec


def unused(spec: RunSpec, library: Library) -> list[str]:
    """Returns a phrase for each thing that the import left out, and for edge weights that the method ignores."""
    graph = spec.graph
    imports = [item for item in library.items() if item.kind == "graph" and item.content in graph.imported_digests]
    named_first = sorted(imports, key=lambda item: item.name != graph.name.partition(":")[0])
    report = named_first[0].report if imports else None
    phrases = [str(one) for one in report.unused] if report else []
    if spec.edge_weights == "ignored":
        phrases.append(f"the edge weights: ignored by {spec.title}")
    return phrases


def unused_sentence(phrases: list[str]) -> str:
    return f"Not used: {'; '.join(phrases)}." if phrases else ""
