"""Which task a run is for: its name and options, whether it fits, and the task itself."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gssl.data.graph import Graph
from gssl.data.links import FEWEST_EDGES, TEST_SHARE, VALIDATION_SHARE
from gssl.data.splits import RANDOM_SPLITS
from gssl.data.stored import GraphRef
from gssl.errors import GsslError, choose
from gssl.methods.card import Card
from gssl.settings import Record

if TYPE_CHECKING:
    from gssl.tasks.base import Task

TASKS = {"nodes": "Node classes", "links": "Missing links", "discovery": "New classes", "graphs": "Graph classes"}
DIFFICULTIES = ("easiest", "easy", "medium", "hard", "hardest")
FEWEST_DISCOVERY_CLASSES = 4
# Difficulties or class names, as a list or with commas.
Known = str | Sequence[object] | None


class TaskSpec(Record):
    """All that training sees of a task."""

    name: str = "nodes"
    split: str | None = None  # for methods that use labels
    known: tuple[int, ...] = ()  # discovery: the classes that the user picked, or else
    levels: tuple[int, ...] = ()  # positions in DIFFICULTIES
    edge_seed: int = 0  # links: which edges are held out

    @property
    def chosen_levels(self) -> list[str]:
        """Their names, unless they are all of them."""
        return [DIFFICULTIES[level] for level in self.levels] if len(self.levels) < len(DIFFICULTIES) else []

    def make(self, graph: Graph) -> "Task":
        from gssl.tasks import discovery, links, nodes

        if self.name == "links":
            return links.LinkTask(graph, self.edge_seed)
        if self.split is None:
            return nodes.GraphTask(graph) if self.name == "graphs" else nodes.NodeTask(graph)
        if self.name == "discovery":
            return discovery.DiscoveryTask(graph, self.split, self.known, self.levels)
        return nodes.SupervisedTask(graph, self.split)


def misfit(card: Card, task: str, graph: GraphRef) -> str | None:
    """Why this method cannot do this task on this graph."""
    edges = round(graph.edges * (1 - VALIDATION_SHARE - TEST_SHARE)) if task == "links" else graph.edges
    reasons = (
        (task not in card.tasks, f"{card.title} does not do the task {task}; it does {', '.join(card.tasks)}."),
        (
            graph.graphs and task != "graphs",
            f"{graph.name} is a collection of graphs, which only suits the task graphs, not {task}.",
        ),
        (
            not graph.graphs and task == "graphs",
            f"The task graphs needs a collection, such as mutag; {graph.name} is one graph.",
        ),
        (
            task == "links" and graph.edges < FEWEST_EDGES,
            f"Link prediction needs {FEWEST_EDGES} edges; {graph.name} has {graph.edges}.",
        ),
        (
            task == "discovery" and graph.classes < FEWEST_DISCOVERY_CLASSES,
            f"Category discovery needs {FEWEST_DISCOVERY_CLASSES} classes; {graph.name} has {graph.classes}.",
        ),
        (
            card.uses_labels and graph.classes < 2,
            f"{card.title} learns from labels and needs 2 classes; {graph.name} has {graph.classes}.",
        ),
        (
            edges < card.fewest_edges,
            f"{card.title} learns from edges and needs {card.fewest_edges}; {graph.name} has {edges}.",
        ),
    )
    return next((reason for holds, reason in reasons if holds), None)


def fitting_tasks(card: Card, graph: GraphRef) -> list[str]:
    return [task for task in card.tasks if not misfit(card, task, graph)]


def default_split(task: str, graph: GraphRef) -> str:
    """Discovery is scored with more labels than a probe, as in the papers."""
    return "random-60" if task == "discovery" and graph.splits[0] in RANDOM_SPLITS else graph.splits[0]


def choose_task(card: Card, graph: GraphRef, task: str | None, split: str | None, known: Known, seed: int) -> TaskSpec:
    """Without a `task`, the method's first that fits. `known` lists difficulties, or else classes."""
    task = choose("task", task, TASKS) if task else next(iter(fitting_tasks(card, graph)), card.tasks[0])
    if reason := misfit(card, task, graph):
        raise GsslError(reason)
    if known and task != "discovery":
        raise GsslError(f"Known classes belong to the task discovery, not {task}.")
    if split and task in ("links", "graphs"):
        raise GsslError(f"The task {task} makes its own split, so none can be named.")
    if not card.uses_labels:
        return TaskSpec(name=task, edge_seed=seed if task == "links" else 0)
    split = choose("split", split or default_split(task, graph), graph.splits)
    if task != "discovery":
        return TaskSpec(name=task, split=split)
    names, given = graph.class_names(), known.split(",") if isinstance(known, str) else known or ()
    cut = [name for name in names if "," in name and isinstance(known, str) and name in known]
    if cut and not all(str(word).strip() in names for word in given):
        raise GsslError(
            f"The class {cut[0]!r} has a comma in its name. Give the classes one by one: "
            "repeat --known, or use a list in Python or a sweep."
        )
    words = [text for word in given if (text := str(word).strip())] or list(DIFFICULTIES)
    if not set(words) <= set(names) and all(word.lower() in DIFFICULTIES for word in words):
        return TaskSpec(
            name=task, split=split, levels=tuple(sorted({DIFFICULTIES.index(word.lower()) for word in words}))
        )
    short = {name.rpartition(" ")[2]: name for name in names if name[-1:].isdecimal()} | {name: name for name in names}
    picked = {names.index(short.get(word) or choose("class", word, names)) for word in words}  # "3" means "class 3"
    if not 2 <= len(picked) < len(names):
        raise GsslError(
            f"Pick from 2 to {len(names) - 1} known classes, not {len(picked)}: with one, "
            "calling everything known would win."
        )
    return TaskSpec(name=task, split=split, known=tuple(sorted(picked)))
