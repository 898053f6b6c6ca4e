"""Decides which tasks a method can do on a graph, and checks a request for one."""

from gssl.data.stored import GraphRef
from gssl.errors import GsslError, choose
from gssl.methods.card import Card
from gssl.tasks.base import Known
from gssl.tasks.spec import TaskSpec, all_tasks


def task_titles() -> dict[str, str]:
    """Maps each task's name to its title."""
    return {name: task.title for name, task in all_tasks().items()}


def with_suited_tasks(card: Card) -> Card:
    """Adds to a method's own tasks those that declare that they suit it."""
    suited = [name for name, task in all_tasks().items() if name not in card.tasks and task.suits(card)]
    return card.model_copy(update={"tasks": (*card.tasks, *suited)})


def refusal(card: Card, name: str, graph: GraphRef) -> str | None:
    """Says why a method cannot do a task on a graph, or returns None if it can."""
    if name not in card.tasks:
        return f"{card.title} does not do the task {name}; it does {', '.join(card.tasks)}."
    task = all_tasks()[choose("task", name, all_tasks())]
    if graph.graphs and not task.on_collections:
        return f"{graph.name} is a collection of graphs, which only suits the task graphs, not {name}."
    if task.on_collections and not graph.graphs:
        return f"The task {name} needs a collection, such as mutag; {graph.name} is one graph."
    if reason := task.refusal(card, graph):
        return reason
    if card.uses_labels and not card.mixes and graph.classes < 2:
        return f"{card.title} learns from labels and needs 2 classes; {graph.name} has {graph.classes}."
    if graph.edges < card.fewest_edges:
        return f"{card.title} learns from edges and needs {card.fewest_edges}; {graph.name} has {graph.edges}."
    return None


def fitting_tasks(card: Card, graph: GraphRef) -> list[str]:
    """Lists the tasks that a method can do on a graph, its usual one first."""
    return [name for name in card.tasks if name in all_tasks() and not refusal(card, name, graph)]


def default_split(name: str, graph: GraphRef) -> str | None:
    """Names the split that a task uses unless another is chosen, or returns None if it makes its own."""
    return next(iter(all_tasks()[name].split_names(graph)), None)


def choose_task(card: Card, graph: GraphRef, name: str | None, split: str | None, known: Known, seed: int) -> TaskSpec:
    """Checks a request and returns its stored form. Without a `name`, it takes the method's first task that fits."""
    name = choose("task", name, all_tasks()) if name else next(iter(fitting_tasks(card, graph)), card.tasks[0])
    if reason := refusal(card, name, graph):
        raise GsslError(reason)
    task = all_tasks()[name]
    if known and not task.known_choices(graph):
        raise GsslError(f"Known classes belong to the task discovery, not {name}.")
    split_names = task.split_names(graph)
    if split and not split_names:
        raise GsslError(f"The task {name} makes its own split, so none can be named.")
    # A label-free method never sees the split, so one run serves all of them.
    sees_labels = card.uses_labels and split_names and graph.classes > 1
    training_split = choose("split", split or split_names[0], split_names) if sees_labels else None
    return task.specify(graph, training_split, known, seed)
