"""Defines the stored form of a task, and finds all tasks."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from gssl.data.graph import Graph
from gssl.settings import Record

if TYPE_CHECKING:
    from gssl.tasks.base import Task

DIFFICULTIES = ("easiest", "easy", "medium", "hard", "hardest")  # of category discovery


@cache
def all_tasks() -> dict[str, type["Task"]]:
    """Finds every task in this package, by name and in the order for lists."""
    files = (module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    modules = (import_module(f"{__package__}.{file}") for file in files)
    tasks = [module.TASK for module in modules if hasattr(module, "TASK")]
    return {task.name: task for task in sorted(tasks, key=lambda task: (task.order, task.name))}


class TaskSpec(Record):
    """Holds a task's name and the options that change what training sees. It is part of a run's id."""

    name: str = "nodes"
    split: str | None = None  # the split whose labels the method trains on, if it uses labels
    known: tuple[int, ...] = ()  # category discovery: the known classes, if the user picked them
    levels: tuple[int, ...] = ()  # category discovery otherwise: positions in DIFFICULTIES
    edge_seed: int = 0  # decides which edges are held out, if any are

    @property
    def kind(self) -> type["Task"]:
        """The task's class, which answers all that needs no opened graph."""
        return all_tasks()[self.name]

    @property
    def uses_labels(self) -> bool:
        return self.split is not None

    @property
    def chosen_levels(self) -> list[str]:
        """The names of the chosen difficulties, or none if all were chosen."""
        if len(self.levels) == len(DIFFICULTIES):
            return []
        return [DIFFICULTIES[level] for level in self.levels]

    def make(self, graph: Graph) -> "Task":
        """Sets the task up on a graph."""
        return self.kind.on(graph, self)
