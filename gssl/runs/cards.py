"""The methods on offer. Describing one takes torch, so a worker does it and the answer is stored."""

import os

from gssl import sources
from gssl.errors import GsslError, choose
from gssl.jobs.job import Getter, Job, Watcher
from gssl.methods import plugins, registry
from gssl.methods.card import Card
from gssl.sources import Stamp, stamp
from gssl.store.entry import Entry


class DescribeMethod(Job[Card]):
    """Gives a method's card. A fault is never stored, since its cause may lie anywhere."""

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

    def make(self, entry: Entry, report: Watcher) -> None:
        entry.write_json("card", registry.load(self.name)[1].model_dump())

    def result(self) -> Card:
        return Card.model_validate(self.entry.read_json("card"))


def described(name: str, get: Getter) -> Card:
    """Gives a method's card: the shipped one, unless the code behind that has been edited."""
    shipped = registry.shipped_cards().get(name)
    return shipped if shipped and registry.manifest_is_current(sources.current()) else get(DescribeMethod.of(name))


def cards_and_faults(get: Getter) -> tuple[dict[str, Card], dict[str, str]]:
    """Gives every working method by name, in the order for lists, and what is wrong with each broken plugin."""
    names, cards, faults = registry.names(), [], {}
    for name, file in plugins.files().items():
        if name in registry.built_in() or name == registry.ADDED:
            faults[file.name] = f"{name} is a built-in method. Rename the file."
        elif name not in names:
            faults[name] = f"{file.name} is not there."
    for name in names:
        try:
            cards.append(described(name, get))
        except GsslError as error:
            faults[name] = str(error)
    return {card.name: card for card in sorted(cards, key=lambda card: (card.order, card.name))}, faults


def method_card(name: str, get: Getter) -> Card:
    return described(choose("method", name, registry.names()), get)
