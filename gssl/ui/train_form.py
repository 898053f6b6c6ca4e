"""The controls that describe the next run."""

from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.methods.card import PRESETS, Card
from gssl.runs.environment import cards_and_faults, devices
from gssl.runs.estimate import estimate
from gssl.runs.graph_jobs import GraphProfile
from gssl.runs.run import Run
from gssl.runs.spec import SEED, RunSpec, plan
from gssl.runs.train_job import Train
from gssl.runs.wording import cost_in_words
from gssl.settings import Value
from gssl.training.tasks.choice import DIFFICULTIES, TASKS, TaskSpec, default_split, fitting_tasks
from gssl.ui import hosting
from gssl.ui.selection import selection
from gssl.ui.text import escape
from gssl.ui.training import start_runs
from gssl.ui.waiting import need, obtain
from gssl.ui.widgets import bound, setting_widget


@dataclass
class Request:
    method: str = "dgmae"
    preset: str = "quick"
    changed: dict[str, Value] = field(default_factory=dict)
    seed: Value = 0
    device: str = "auto"
    task: str | None = None
    split: str | None = None  # for methods that use labels
    known: list[str] = field(default_factory=list)  # difficulties, or else positions of classes

    @classmethod
    def of(cls, spec: RunSpec) -> "Request":
        task = spec.task
        known = [*map(str, task.known), *task.chosen_levels]
        return cls(spec.method, spec.preset, dict(spec.changed), spec.seed, spec.device, task.name, task.split, known)

    def choose(self, attribute: str, value: str) -> None:
        """Another method or preset starts from its own settings."""
        setattr(self, attribute, value)
        self.changed = {}

    def choose_known(self, known: list[str]) -> None:
        """Difficulties and classes do not mix, so the latest choice decides which of them stay."""
        self.known = [word for word in known if word.isdecimal() == known[-1].isdecimal()]

    def fit(self, card: Card, graph: GraphRef) -> None:
        """Forget choices that the method or the graph has no place for."""
        if self.task not in fitting_tasks(card, graph):
            self.task = fitting_tasks(card, graph)[0]
        if not card.uses_labels or self.split not in graph.splits:
            self.split = None
        fits = self.task == "discovery" and all(int(word) < graph.classes for word in self.known if word.isdecimal())
        self.known = self.known if fits else []

    def change(self, setting: str, value: Value) -> None:
        self.changed[setting] = value


def current_request(linked: Run | None) -> Request:
    """A new session starts from the run in its link, so that a reload keeps the form."""
    if "request" not in st.session_state:
        st.session_state["request"] = (
            Request.of(linked.spec) if linked and not linked.spec.added_embedding else Request()
        )
    return st.session_state["request"]


def _planned(request: Request, graph: GraphRef) -> RunSpec:
    return plan(
        request.method,
        graph,
        need,
        preset=request.preset,
        settings=request.changed,
        task=request.task,
        split=request.split,
        known=[graph.class_names()[int(word)] if word.isdecimal() else word for word in request.known],
        seed=request.seed,
        device=request.device,
        library=hosting.library(),
    )


def cost_note(request: Request, graph: GraphRef) -> str:
    """Empty for a request that cannot run; pressing Train says why."""
    try:
        spec = _planned(request, graph)
    except GsslError:
        return ""
    if Train(spec=spec).done:
        return "In the store"
    return "A" + cost_in_words(estimate(spec, need))[1:].replace(" and", "  \nand")


def start_training(request: Request, graph: GraphRef) -> None:
    """Select the requested run, queueing it unless the store has it."""
    spec = _planned(request, graph)
    if not start_runs([spec]):
        st.session_state["notice"] = (
            "This exact run was already in the store, so nothing was trained. Change the seed for a new one."
        )
    selection().choose_runs([spec.run_id])


def working_cards() -> dict[str, Card]:
    """A broken plugin is reported, and the rest works."""
    cards, faults = cards_and_faults(obtain)
    st.session_state["plugin_faults"] = faults
    return cards


def plugin_faults() -> None:
    for name, fault in st.session_state.get("plugin_faults", {}).items():
        st.warning(escape(f"The plugin {name} is left out. {fault}"), icon=":material/extension_off:")


def method_picker(request: Request, graph: GraphRef | None) -> Card:
    """Offers what fits the graph. While that is still loading, the controls stay in place."""
    cards = {name: card for name, card in working_cards().items() if graph is None or fitting_tasks(card, graph)}
    if request.method not in cards:
        request.choose("method", next(iter(cards)))
    card = cards[request.method]
    titles = {name: other.title + " (labels)" * other.uses_labels for name, other in cards.items()}
    explanation = "Those marked (labels) train on some true classes. Methods that do not fit this graph are left out."
    method = bound("method", request.method, partial(request.choose, "method"))
    st.selectbox("Method", list(titles), format_func=titles.__getitem__, width=170, help=explanation, **method)
    if graph:
        request.fit(card, graph)
        tasks, task = fitting_tasks(card, graph), bound("task", request.task, partial(setattr, request, "task"))
        st.selectbox("Task", tasks, format_func=TASKS.__getitem__, width=150, disabled=len(tasks) == 1, **task)
    return card


def _label_choices(request: Request, graph: GraphRef) -> None:
    split = bound(
        "training-split", request.split or default_split(request.task or "", graph), partial(setattr, request, "split")
    )
    st.selectbox("Split", graph.splits, help="Whose labels it trains on. It is scored only on this split.", **split)
    if request.task == "discovery":
        names = {level: level for level in DIFFICULTIES} | {
            str(label): name for label, name in enumerate(graph.class_names())
        }
        st.multiselect(
            "Known classes",
            list(names),
            format_func=names.__getitem__,
            placeholder="All five difficulties",
            help="Pick difficulties, each of which makes half of the classes known, or pick the classes yourself.",
            **bound("known", request.known, request.choose_known),
        )


def _preset_picker(request: Request) -> None:
    st.segmented_control(
        "Preset",
        PRESETS,
        format_func=str.capitalize,
        required=True,
        size="large",
        help="Quick takes seconds on a laptop. Paper is the published settings, and takes minutes on a CPU.",
        **bound("preset", request.preset, partial(request.choose, "preset")),
    )


def settings_and_button(request: Request, card: Card, graph: GraphRef) -> dict[str, Value]:
    """Gives the settings that Train would use."""
    _preset_picker(request)
    task = TaskSpec(name=request.task or "nodes", edge_seed=int(request.seed))
    offered, profile = devices(need), need(GraphProfile.for_task(graph, task))
    usual, note = card.resolve(request.preset, graph.name, profile, {})
    if request.device not in offered:
        request.device = next(iter(offered))
    request.changed = {name: value for name, value in request.changed.items() if usual.get(name, value) != value}
    count = len(request.changed)
    with st.popover("Settings" + f" ({count})" * bool(count), icon=":material/settings:", key="settings"):
        if note:
            st.caption(escape(f"The {request.preset} preset: {note}"))
        if card.uses_labels:
            with st.container(horizontal=True, width=680):
                _label_choices(request, graph)
        with st.grid(4, min_column_width=140, width=680, vertical_alignment="bottom"):
            for setting in card.settings:
                value = request.changed.get(setting.name, usual[setting.name])
                setting_widget(setting, value, "setting", partial(request.change, setting.name))
            setting_widget(SEED, request.seed, "run", partial(setattr, request, "seed"))
            device = bound("device", request.device, partial(setattr, request, "device"))
            st.selectbox("Device", list(offered), format_func=offered.__getitem__, **device)
        st.button("Back to the preset", on_click=request.choose, args=("preset", request.preset), disabled=not count)
    label = f"Train on {escape(offered[request.device].partition(' (')[0])}"
    if st.button(label, type="primary", icon=":material/play_arrow:", key="train"):
        st.session_state["train_now"] = True
    st.caption(cost_note(request, graph), width="content")
    return usual | request.changed
