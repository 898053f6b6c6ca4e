"""A run's size, as amounts of the kinds of work and memory that methods have in common.

Only settings' names say what a method does, so this also serves one that it has never seen.
"""

from typing import ClassVar, NamedTuple

from gssl.data.graph import SPARSE_BELOW
from gssl.data.hops import AFFORDABLE_PATHS, KEPT_PAIRS, KEPT_PER_NODE, two_step_paths
from gssl.data.splits import folds
from gssl.data.stored import GraphRef
from gssl.jobs.job import Getter, Job, Watcher
from gssl.runs.graph_jobs import GraphProfile
from gssl.runs.spec import RunSpec
from gssl.store.entry import Entry
from gssl.training.schedule import frame_epochs

SPARSE_COST = 12  # a sparse product's multiplication, in dense ones
SHOWN = 8000  # about the most nodes that a frame holds


class GraphExtent(Job[dict[str, float]]):
    activity: ClassVar[str] = "Sizing up the run"
    graph: GraphRef
    split: str | None

    def make(self, entry: Entry, report: Watcher) -> None:
        graph = self.graph.open()
        count = len(folds(graph, self.split)) if self.split else 1
        entry.write_json("extent", {"folds": count, "paths": float(two_step_paths(graph).sum())})

    def result(self) -> dict[str, float]:
        return self.entry.read_json("extent")


class Workload(NamedTuple):
    """Amounts are scaled to be near seconds and bytes; `costs.json` has each method's factor for each."""

    epochs: float  # over all trials
    epoch: dict[str, float]
    rest: dict[str, float]  # setting up, and snapshots
    memory: dict[str, float]


def workload(spec: RunSpec, get: Getter) -> Workload:
    def setting(name: str, default: float = 0) -> float:
        value = spec.settings.get(name, default)
        return default if isinstance(value, str) else value

    facts = get(GraphProfile.for_task(spec.graph, spec.task))
    facts = facts | get(GraphExtent(graph=spec.graph, split=spec.task.split))
    nodes, entries, features = facts["nodes"], 2 * facts["edges"] + facts["nodes"], facts["features"]
    width, layers = setting("width", 128), setting("layers", 2)
    trials = len(spec.task.levels) or (min(facts["folds"], 5) if spec.task.known else facts["folds"])
    epochs = min(spec.epochs, 2 * setting("patience", spec.epochs)) if spec.task.split else spec.epochs
    sparse = facts["density"] < SPARSE_BELOW
    row_cost, row_bytes = (features * facts["density"] * k if sparse else features for k in (SPARSE_COST, 10))

    # What one step sees. Walks favour hubs, so a sample keeps more edges than uniform nodes would.
    share = min((setting("sample_nodes") or nodes) / nodes, 1)
    n, m = share * nodes, share * nodes + share**1.25 * 2 * facts["edges"]
    batch = 2 * min(setting("batch_size"), n)
    crossed = layers**2 * width * (setting("decoder_width") + 100) if setting("decoder_width") else 0
    pairs = 3 * min(setting("most_pairs"), m / 3) * 2 + m / 2 / setting("refresh_every", 1)
    rebuilt = n * width * min(features, 2 * width) if "mask_rate" in spec.settings else 0
    top, two_steps = setting("top"), min(facts["paths"], nodes**2, max(KEPT_PAIRS, KEPT_PER_NODE * nodes))
    epoch = {
        "steps": 3e-3 * max(facts["graphs"] / setting("graphs_per_step", 64), 1),
        "weights": 3e-9 * width * (features + layers * width),
        "inputs": 3e-11 * n * row_cost * (width + 100),
        "nodes": 4e-11 * n * layers * width * (width + 200),
        "edges": 1e-10 * m * layers * (width + 100),
        "decoder": 3e-11 * rebuilt + 1e-11 * crossed * pairs,
        "contrast": 3e-11 * batch**2 * (width + 50),
        "sampling": (share < 1) * 1e-7 * m,
    }
    frames = len(frame_epochs(spec.epochs, spec.graph.nodes))
    embedding = nodes * (1e-11 * row_cost * width + 1e-11 * layers * width * (width + 200)) + 1e-10 * entries * width
    discovery = spec.task.name == "discovery"
    forecast = discovery * min(nodes * features, 1e7)  # values that its diagnostics hold densely
    rest = {
        "start": 0.05 * trials,
        "graph": trials * (1e-7 * entries + 2e-9 * nodes * row_cost),
        "frames": frames * (0.005 + 1e-8 * min(nodes, SHOWN) * width),
        "embeddings": (frames + 2 * trials) * embedding,
        "clusters": discovery * trials * 1e-6 * n * setting("width", row_cost),
        "forecast": 1e-7 * forecast,
        "two steps": 2e-9 * min(facts["paths"], AFFORDABLE_PATHS) + 1e-8 * two_steps,
        "similarity": bool(top) * (min(4e-9 * nodes * entries, 1e-5 * entries)),
    }
    memory = {
        "start": 3e7,
        "weights": 30 * width * (features + layers * width),
        "inputs": 8 * nodes * row_bytes,
        "graph": 60 * entries + 60 * top * nodes,
        "embeddings": 20 * nodes * width,
        "nodes": 30 * n * layers * width,
        "edges": 100 * m,
        "decoder": 10 * rebuilt / width,
        "contrast": 4 * batch**2,
        "forecast": 20 * forecast,
        "two steps": 10 * two_steps,
    }
    return Workload(trials * epochs, epoch, rest, memory)
