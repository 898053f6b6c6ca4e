"""Holds what a visitor has chosen on the Train form, between reruns of the page."""

from dataclasses import dataclass, field

import streamlit as st

from gssl.data.stored import GraphRef
from gssl.methods.card import Card
from gssl.runs.run import Run
from gssl.runs.spec import RunSpec, plan
from gssl.server import visitors
from gssl.settings import Value, show
from gssl.tasks.choice import default_split, fitting_tasks
from gssl.tasks.spec import DIFFICULTIES, all_tasks
from gssl.ui.selection import selection
from gssl.ui.waiting import need


@dataclass
class Request:
    """The state of the form. Its settings are those that replace the preset's."""

    method: str = "dgmae"
    preset: str = "quick"
    changed: dict[str, Value] = field(default_factory=dict)  # by the visitor, so these follow to other graphs
    adopted: dict[str, Value] = field(default_factory=dict)  # from a linked run or a search, for its graph alone
    adopted_for: str = ""  # that graph's digest
    seed: Value = 0
    device: str = "auto"
    task: str = ""  # the method's first that fits, until one is chosen
    split: str | None = None  # for methods that use labels
    known: list[str] = field(default_factory=list)  # difficulties, or else names of classes
    pressed_on: str | None = None  # the graph that Train was pressed for, until the run is queued or refused
    live: bool = False  # whether that press wants a run to watch, whatever its seed
    tune_on: str | None = None  # the graph that Tune was pressed for, until the search is queued or refused

    @classmethod
    def of(cls, spec: RunSpec) -> "Request":
        """Returns the form as it would be to train this run."""
        return cls(
            spec.method,
            spec.preset,
            adopted=dict(spec.changed),
            adopted_for=spec.graph.digest,
            seed=spec.seed,
            device=spec.device,
            task=spec.task.name,
            split=spec.task.split,
            known=[*spec.known_names, *spec.task.chosen_levels],
        )

    @property
    def settings(self) -> dict[str, Value]:
        """The settings that replace the preset's."""
        return self.adopted | self.changed

    def planned(self, graph: GraphRef) -> RunSpec:
        """Returns the run that the form describes."""
        return plan(
            self.method,
            graph,
            need,
            preset=self.preset,
            settings=self.settings,
            task=self.task,
            split=self.split,
            known=self.known,
            seed=self.seed,
            device=self.device,
            library=visitors.library(),
        )

    def choose(self, attribute: str, value: str) -> None:
        """Chooses another method or preset, which starts from its own settings."""
        setattr(self, attribute, value)
        self.changed, self.adopted = {}, {}

    def choose_known(self, known: list[str]) -> None:
        """Sets the known classes. Difficulties and classes do not mix, so the latest choice decides which stay."""
        self.known = [word for word in known if (word in DIFFICULTIES) == (known[-1] in DIFFICULTIES)]

    def fit(self, card: Card, graph: GraphRef) -> None:
        """Forgets choices that the method or the graph has no place for."""
        if graph.digest != self.adopted_for:
            self.adopted = {}
        if self.task not in fitting_tasks(card, graph):
            self.task = fitting_tasks(card, graph)[0]
        if not card.uses_labels or self.split not in set(graph.splits) - {default_split(self.task, graph)}:
            self.split = None
        if self.known and not set(self.known) <= set(all_tasks()[self.task].known_choices(graph)):
            self.known = []

    def change(self, setting: str, value: Value) -> None:
        self.changed[setting] = value

    def forget_equal(self, usual: dict[str, Value]) -> None:
        """Keeps only the settings that this method has, and that differ from its preset's."""
        differing = {name for name, value in self.settings.items() if usual.get(name, value) != value}
        self.changed = {name: value for name, value in self.changed.items() if name in differing}
        self.adopted = {name: value for name, value in self.adopted.items() if name in differing}

    def reset(self) -> None:
        self.changed, self.adopted, self.seed, self.split, self.known = {}, {}, 0, None, []

    def in_words(self) -> list[str]:
        """Lists all that `reset` would undo."""
        stated = self.settings | ({"seed": self.seed} if self.seed else {})
        words = [f"{name}={show(value)}" for name, value in stated.items()]
        words += [f"split {self.split}"] if self.split else []
        return words + ([f"known {' + '.join(self.known)}"] if self.known else [])


def train_live(graph_name: str, **settings: Value) -> None:
    """Goes to the Train page, and trains the default method with `settings` and the first seed that the store lacks."""
    selection().choose_graph(graph_name)
    st.session_state["request"] = Request(changed=settings, pressed_on=graph_name, live=True)
    st.switch_page("pages/train.py")


def current_request(linked: Run | None, of_search: Request | None) -> Request:
    """Returns the visitor's form. A new session starts from the search or run in its link, so a reload keeps it."""
    if "request" not in st.session_state:
        of_run = Request.of(linked.spec) if linked and not linked.spec.added_embedding else None
        st.session_state["request"] = of_search or of_run or Request()
    return st.session_state["request"]
