"""Gives Python the SimRank page's charts. Without a `node`, they show a typical one."""

import plotly.graph_objects as go

from gssl.errors import GsslError
from gssl.runs.simrank_jobs import DECAY, TOP
from gssl.views.plots import Plot, Source
from gssl.views.simrank import figures, overlap_figures
from gssl.views.simrank.jobs import ExplainSimilarity, Explanation, NodeRankings, RankNodes, SurveyRankings
from gssl.views.simrank.overlap import TrackMeanOverlap, TrackNode, typical_node
from gssl.views.simrank.rankings import MAX_TOP, Survey


def drawing(source: Source, *, node: object = None, top: int = 10, decay: float = 0.6) -> go.Figure:
    """Draws the node with its neighbours and its top SimRank nodes."""
    return figures.ring_drawing(_rankings(source, node, decay), _top(top), source.graph.class_names())


def lists(source: Source, *, node: object = None, top: int = 10, decay: float = 0.6) -> go.Figure:
    """Lists the node's most similar nodes by each measure."""
    return figures.ranked_lists(_rankings(source, node, decay), _top(top), source.graph.class_names())


def reasons(source: Source, *, node: object = None, other: object = None, decay: float = 0.6) -> go.Figure:
    """Draws the neighbours that make the node similar to an `other`, by default its most similar one."""
    return figures.explanation_drawing(_explanation(source, node, other, decay)[0], source.graph.class_names())


def terms(source: Source, *, node: object = None, other: object = None, decay: float = 0.6) -> go.Figure:
    """Draws what each pair of neighbours adds to the SimRank of the node and an `other`."""
    return figures.explanation_bars(*_explanation(source, node, other, decay))


def shares(source: Source, *, top: int = 10, decay: float = 0.6) -> go.Figure:
    """Draws how often each measure's top nodes share a node's class."""
    return figures.share_curves(_survey(source, decay), _top(top))


def scores(source: Source, *, decay: float = 0.6) -> go.Figure:
    """Draws the distribution of SimRank within and across classes."""
    return figures.score_histogram(_survey(source, decay))


def ranks(source: Source, *, node: object = None, top: int = 10, decay: float = 0.6) -> go.Figure:
    """Draws where the embedding ranks the node's top SimRank nodes, by epoch."""
    tracked = source.get(TrackNode.of(source.embedding, node=_recorded(source, node), decay=DECAY.parse(decay)))
    return overlap_figures.rank_curves(
        tracked, source.embedding, source.table, _top(top), len(source.run.sample().nodes)
    )


def overlap(source: Source, *, node: object = None, top: int = 10, decay: float = 0.6) -> go.Figure:
    """Draws the overlap of SimRank's and the embedding's top nodes, by epoch."""
    embedding, position = source.embedding, _recorded(source, node)
    own = source.get(TrackNode.of(embedding, node=position, decay=DECAY.parse(decay)))
    mean = source.get(TrackMeanOverlap.of(embedding, decay=DECAY.parse(decay)))
    return overlap_figures.overlap_curves(str(source.table.ids[position]), own, mean, embedding, _top(top))


def _top(top: int) -> int:
    if (count := int(TOP.parse(top))) > MAX_TOP:
        raise GsslError(f"top must be at most {MAX_TOP} in a plot, not {count}.")
    return count


def _fields(source: Source, decay: float) -> dict[str, object]:
    if not source.embedding.final:
        raise GsslError("This plot shows only the last epoch.")
    return {"graph": source.graph, "run": source.run.spec, "decay": DECAY.parse(decay)}


def _rankings(source: Source, node: object, decay: float) -> NodeRankings:
    position = source.table.typical if node is None else source.position(node)
    return source.get(RankNodes.model_validate(_fields(source, decay) | {"node": position}))


def _survey(source: Source, decay: float) -> Survey:
    return source.get(SurveyRankings.model_validate(_fields(source, decay)))


def _explanation(source: Source, node: object, other: object, decay: float) -> tuple[Explanation, float]:
    found = _rankings(source, node, decay)
    first, similar = found.subgraph.nodes[0], found.subgraph.nodes[found.top("simrank", MAX_TOP)].tolist()
    second = next(iter(similar), None) if other is None else source.position(other)
    if second is None or second not in similar:
        which = "No node is" if other is None else f"Node {other} is not"
        raise GsslError(f"{which} among the top SimRank nodes of node {found.subgraph.ids[0]}.")
    job = ExplainSimilarity(graph=source.graph, nodes=(int(first), second), decay=float(DECAY.parse(decay)))
    return source.get(job), float(found.rankings["simrank"].scores[similar.index(second)])


def _recorded(source: Source, node: object) -> int:
    recorded, position = source.run.sample().nodes, source.position(node)
    if position is not None and position not in recorded:
        raise GsslError(f"During training a run records {len(recorded):,} nodes, and node {node} is not one of them.")
    return typical_node(source.table, recorded) if position is None else position


PLOTS = {
    "simrank-drawing": Plot(drawing, 480, needs_edges=True),
    "simrank-lists": Plot(lists, needs_edges=True),
    "simrank-reasons": Plot(reasons, needs_edges=True),
    "simrank-terms": Plot(terms, needs_edges=True),
    "simrank-shares": Plot(shares, needs_classes=True, needs_edges=True),
    "simrank-scores": Plot(scores, needs_edges=True),
    "simrank-ranks": Plot(ranks, needs_edges=True, needs_epochs=True),
    "simrank-overlap": Plot(overlap, needs_edges=True, needs_epochs=True),
}
