"""Lists the inspector's parts for a node: each is a finished section, or a job with the wording of its result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from gssl.jobs.job import Job
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.predict import Predict, refusal
from gssl.runs.run import Run
from gssl.runs.simrank_jobs import DECAY
from gssl.views.inspector import sections
from gssl.views.inspector.jobs import LISTED, DescribeNode, NearestByCosine, NearestBySimRank, PredictNode
from gssl.views.inspector.sections import Node, Section


@dataclass(frozen=True)
class Pending:
    """Stands for the sections that `word` makes of a job's result."""

    title: str
    job: Job[Any]
    word: Callable[[Any], list[Section]]


Part = Section | Pending


def parts_of(node: Node, run: Run | None, training: bool) -> Iterator[Part]:
    """Yields the parts from top to bottom. `training` tells whether the run is still under way."""
    graph, finished = node.graph, run if run and run.finished else None
    facts = DescribeNode(graph=graph, node=node.position)
    yield Pending("Attributes", facts, partial(sections.attributes, node))
    yield Section("Prediction", reason) if (reason := refusal(graph)) else _prediction(node, None)
    yield Pending("Neighbours", facts, partial(sections.neighbours, node))
    if graph.features:
        yield _by_cosine(node, "Nearest by features", EmbeddingRef(graph))
    yield _by_simrank(node)
    if graph.graphs:  # whose runs embed whole graphs
        return
    title = "Nearest by embedding"
    if finished:
        yield _by_cosine(node, f"{title} · {finished.spec.title}", EmbeddingRef(graph, finished, finished.last_epoch))
        if _predicts_cheaply(node, finished):
            yield _prediction(node, finished)
    elif run and training:
        yield Section(title, f"They appear when {run.spec.title} has finished training.")
    else:
        yield Section(title, "They need a finished run. The Train page makes one.")


def _prediction(node: Node, run: Run | None) -> Part:
    """Stands for the prediction by a run or, without one, by the mixer."""
    title = f"Prediction · {run.label if run else 'Mixer'}"
    job = PredictNode(graph=node.graph, run=run.spec if run else None, node=node.position)
    return Pending(title, job, partial(sections.prediction, node, title))


def _predicts_cheaply(node: Node, run: Run) -> bool:
    """Tells whether a run has other predictions than the plain mixer's, and no network has to be trained for them."""
    if refusal(node.graph, run.spec):
        return False
    job = Predict.of(node.graph, run.spec)
    return job.spec is not None and (job.done or not job.trains)


def _by_cosine(node: Node, title: str, embedding: EmbeddingRef) -> Part:
    job = NearestByCosine.of(embedding, node=node.position)
    none = "No other node has a positive cosine with it."
    note = "The run was trained on labels." if job.run and job.run.task.uses_labels else ""
    return Pending(title, job, partial(sections.nearest, node, title, none, note=note))


def _by_simrank(node: Node) -> Part:
    title, none = "Nearest by SimRank", "Its SimRank with every other node is 0."
    if not node.table.degrees[node.position]:
        return Section(title, none)
    job = NearestBySimRank(graph=node.graph, node=node.position, decay=float(DECAY.default), top=LISTED)
    word = partial(
        sections.nearest, node, title, none, note="Edge weights play no part." if node.graph.weighted else ""
    )
    return Pending(title, job, lambda found: word(dict(zip(found.nodes, found.scores, strict=True))))
