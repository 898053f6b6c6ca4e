"""Lists the methods on offer. Reading most methods' settings imports torch, so a worker does it, once."""

import os
from functools import lru_cache
from typing import ClassVar

from gssl import sources
from gssl.errors import GsslError, choose
from gssl.jobs.job import Getter, Job, Watcher
from gssl.methods import plugins, registry
from gssl.methods.card import Card
from gssl.methods.own import classes
from gssl.sources import Stamp, stamp
from gssl.tasks.choice import with_suited_tasks


class DescribeBuiltIns(Job[dict[str, Card]]):
    """Gives the cards of all built-in methods. It runs once for each version of gssl."""

    lane: ClassVar[str] = "methods"
    ends_worker: ClassVar[bool] = True  # which frees the memory that torch took
    activity: ClassVar[str] = "Reading the methods"

    def compute(self, report: Watcher) -> dict[str, Card]:
        return {name: registry.load(name)[1] for name in [*registry.built_in(), registry.ADDED]}

    def result(self) -> dict[str, Card]:
        return _read_once(self)


@lru_cache(maxsize=1)
def _read_once(job: DescribeBuiltIns) -> dict[str, Card]:
    """Keeps the cards in memory, since a page asks for them many times in each rerun."""
    return Job.result(job)


class DescribeMethod(Job[Card]):
    """Gives one method's card. A fault is never stored, since its cause may lie anywhere."""

    name: str
    files: dict[str, Stamp]  # a plugin's and those beside it, so that mending one makes a new request at once
    import_path: str  # which decides what else it imports

    @classmethod
    def of(cls, name: str) -> "DescribeMethod":
        plugin = plugins.files().get(name)
        nearby = plugin.parent.glob("[!.]*.py") if plugin else ()
        files = {str(path): stamp(path.stat()) for path in nearby if path.is_file()}
        return cls(name=name, files=files, import_path=os.environ.get("PYTHONPATH", ""))

    @property
    def activity(self) -> str:
        return f"Reading the method {self.name}"

    @property
    def done(self) -> bool:
        return self.entry.complete and registry.unchanged(self.result().sources, sources.current())

    def compute(self, report: Watcher) -> Card:
        return registry.load(self.name)[1]


def described(name: str, get: Getter) -> Card:
    """Gives a method's card, with every task that it can do."""
    if name in classes.names():  # whoever handed it over has imported torch already
        return with_suited_tasks(registry.load(name)[1])
    built_ins = DescribeBuiltIns()
    card = built_ins.result().get(name) if built_ins.done else None
    return with_suited_tasks(card or get(DescribeMethod.of(name)))


def cards_and_faults(get: Getter) -> tuple[dict[str, Card], dict[str, str]]:
    """Gives every working method by name, in the order for lists, and what is wrong with each broken plugin."""
    cards = [with_suited_tasks(card) for name, card in get(DescribeBuiltIns()).items() if name != registry.ADDED]
    faults = {}
    for name, file in plugins.files().items():
        if name in registry.built_in() or name == registry.ADDED:
            faults[file.name] = f"{name} is a built-in method. Rename the file."
        elif not file.is_file():
            faults[name] = f"{file.name} is not there."
        else:
            try:
                cards.append(described(name, get))
            except GsslError as error:
                faults[name] = str(error)
    return {card.name: card for card in sorted(cards, key=lambda card: (card.order, card.name))}, faults


def method_card(name: str, get: Getter) -> Card:
    """Gives the card of the method that a user has named."""
    return described(choose("method", name, registry.names()), get)
