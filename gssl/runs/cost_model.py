"""Predicts a typical method's time and memory on two CPU cores, from the graph's size and the run's settings.

It reads only settings with common names, such as `width` and `layers`, so it also serves a method that it has never
seen. The coefficients are seconds or bytes per element, fitted to all built-in methods together.
"""

from typing import ClassVar, NamedTuple

from gssl.data.checks import SPARSE_BELOW
from gssl.data.hops import KEPT_PAIRS, KEPT_PER_NODE, two_step_paths
from gssl.data.splits import load_splits
from gssl.data.stored import GraphRef
from gssl.jobs.job import Getter, Job, Watcher
from gssl.runs.graph_jobs import GraphProfile
from gssl.runs.spec import RunSpec
from gssl.training.schedule import snapshot_epochs

SPARSE_COST = 12  # what a nonzero of a sparse matrix costs, in dense entries
SNAPSHOT_NODES = 8000  # about the most nodes that a snapshot holds
DISCOVERY_SPLITS = 5
SMALLEST_SIZE = 8


class Cost(NamedTuple):
    """A typical method's cost for a run."""

    epochs: float  # over all splits
    epoch_seconds: float
    other_seconds: float  # snapshots, embedding and clustering
    memory: float  # bytes


class CountSplitsAndPaths(Job[dict[str, float]]):
    """Counts a graph's splits of one name, and its paths of two edges."""

    activity: ClassVar[str] = "Estimating the run's cost"
    graph: GraphRef
    split_name: str | None

    def compute(self, report: Watcher) -> dict[str, float]:
        graph = self.graph.open()
        splits = len(load_splits(graph, self.split_name)) if self.split_name else 1
        return {"splits": splits, "paths": float(two_step_paths(graph).sum())}


def typical_cost(spec: RunSpec, get: Getter) -> Cost:
    """Returns what a run would cost with a typical method."""

    def setting(name: str, default: float = 0) -> float:
        value = spec.settings.get(name, default)
        return default if isinstance(value, str) else value

    # The graph and the model
    profile = get(GraphProfile.for_task(spec.graph, spec.task))
    counts = get(CountSplitsAndPaths(graph=spec.graph, split_name=spec.task.split))
    nodes, edges, features = profile["nodes"], 2 * profile["edges"], profile["features"]
    is_sparse = profile["density"] < SPARSE_BELOW and not spec.dense_features
    input_size = SPARSE_COST * profile["density"] * features if is_sparse else features  # of one node
    # A plain module names its hidden size as it likes. A small number so named counts layers, or is a rate.
    sizes = [setting(name) for name in spec.settings if "hid" in name and setting(name) >= SMALLEST_SIZE]
    hidden, layers = setting("width", sizes[0] if sizes else 128), setting("layers", setting("num_layers", 2))
    two_hop_pairs = min(counts["paths"], nodes**2, max(KEPT_PAIRS, KEPT_PER_NODE * nodes))

    # A method that uses labels trains once for each split, and stops early.
    trials = len(spec.task.levels) or min(counts["splits"], DISCOVERY_SPLITS if spec.task.known else counts["splits"])
    epochs = min(spec.epochs, 2 * setting("patience", spec.epochs)) if spec.task.uses_labels else spec.epochs

    # One step. Random walks favour hubs, so a sampled subgraph has more edges than uniform nodes would give it.
    sampled_share = min((setting("sample_nodes") or nodes) / nodes, 1)
    step_nodes = sampled_share * nodes
    step_edges = step_nodes + sampled_share**1.25 * edges
    steps_per_epoch = max(profile["graphs"] / setting("graphs_per_step", 64), 1)
    contrasted_pairs = (2 * min(setting("batch_size"), step_nodes)) ** 2
    decoded_edges = 6 * min(setting("most_pairs"), step_edges / 3) + step_edges / 2 / setting("refresh_every", 1)

    epoch_seconds = (
        4.2e-3 * steps_per_epoch  # Python's and the optimiser's overhead
        + 3.6e-11 * step_nodes * input_size * (hidden + 100)  # the first layer
        + 4e-11 * step_nodes * layers * hidden * (hidden + 200)  # the hidden layers
        + 1.5e-10 * step_edges * layers * (hidden + 100)  # message passing
        + 5.7e-11 * contrasted_pairs * (hidden + 50)  # a contrastive loss
    )
    if "mask_rate" in spec.settings:  # a decoder that reconstructs features
        epoch_seconds += 2.6e-11 * step_nodes * hidden * min(features, 2 * hidden)
    if decoder_size := setting("decoder_width"):  # a decoder that scores edges
        epoch_seconds += 8.5e-12 * decoded_edges * layers**2 * hidden * (decoder_size + 100)
    filters_features = setting("filter_dropout") or ("order" in spec.settings and setting("batch_norm"))
    if filters_features:  # a polynomial filter of the dense features, which cannot follow the first layer
        epoch_seconds += nodes * features * (1.5e-10 * hidden + 4e-9 * setting("order"))

    snapshots = len(snapshot_epochs(spec.epochs, spec.graph.nodes))
    snapshot_seconds = 0.013 + 2.6e-8 * min(nodes, SNAPSHOT_NODES) * hidden
    embedding_seconds = 1e-11 * hidden * (nodes * (input_size + layers * (hidden + 200)) + 10 * (nodes + edges))
    other_seconds = snapshots * snapshot_seconds + (snapshots + 2 * trials) * embedding_seconds

    memory = (
        30 * hidden * (features + layers * hidden)  # weights, gradients and Adam's moments
        + 9 * nodes * input_size  # features
        + 90 * (nodes + edges + setting("top") * nodes)  # the adjacency, and each node's most similar nodes
        + 11 * two_hop_pairs
        + 22 * nodes * hidden  # embeddings
    )
    if spec.epochs:
        memory += 54 * step_nodes * layers * hidden + 120 * step_edges + 5.2 * contrasted_pairs  # activations
    if filters_features:
        memory += 200 * nodes * features
    if spec.task.name == "discovery":
        other_seconds += 5e-7 * trials * step_nodes * setting("width", input_size)  # k-means
        memory += 24 * min(nodes * features, 1e7)  # diagnostics hold features densely
    return Cost(trials * epochs, epoch_seconds, other_seconds, memory)
