"""The controls that describe the next run."""

from dataclasses import dataclass, field
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.methods.card import PRESETS, Card
from gssl.runs.cards import cards_and_faults
from gssl.runs.devices import devices, why_not_gpu
from gssl.runs.estimate import estimate
from gssl.runs.graph_jobs import GraphProfile
from gssl.runs.run import Run
from gssl.runs.spec import SEED, RunSpec, plan
from gssl.runs.train import Train
from gssl.runs.wording import cost_in_words
from gssl.server import hosting
from gssl.settings import Value, show
from gssl.tasks.choice import DIFFICULTIES, TASKS, TaskSpec, default_split, fitting_tasks
from gssl.ui.selection import selection
from gssl.ui.text import escape, refusals_shown
from gssl.ui.training import start_runs
from gssl.ui.waiting import need, obtain
from gssl.ui.widgets import bound, setting_widget


@dataclass
class Request:
    method: str = "dgmae"
    preset: str = "quick"
    changed: dict[str, Value] = field(default_factory=dict)  # by the visitor, so these follow to other graphs
    adopted: dict[str, Value] = field(default_factory=dict)  # from a linked run, for its graph alone
    adopted_for: str = ""  # that graph's digest
    seed: Value = 0
    device: str = "auto"
    task: str | None = None
    split: str | None = None  # for methods that use labels
    known: list[str] = field(default_factory=list)  # difficulties, or else names of classes
    pressed_on: str | None = None  # the graph that Train was pressed for, until the run is queued or refused
    live: bool = False  # whether that press wants a run to watch, whatever its seed

    @classmethod
    def of(cls, spec: RunSpec) -> "Request":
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
        """Those that replace the preset's."""
        return self.adopted | self.changed

    def choose(self, attribute: str, value: str) -> None:
        """Another method or preset starts from its own settings."""
        setattr(self, attribute, value)
        self.changed, self.adopted = {}, {}

    def choose_known(self, known: list[str]) -> None:
        """Difficulties and classes do not mix, so the latest choice decides which of them stay."""
        self.known = [word for word in known if (word in DIFFICULTIES) == (known[-1] in DIFFICULTIES)]

    def fit(self, card: Card, graph: GraphRef) -> None:
        """Forget choices that the method or the graph has no place for."""
        if graph.digest != self.adopted_for:
            self.adopted = {}
        if self.task not in fitting_tasks(card, graph):
            self.task = fitting_tasks(card, graph)[0]
        if not card.uses_labels or self.split not in set(graph.splits) - {default_split(self.task or "", graph)}:
            self.split = None
        if self.known and (self.task != "discovery" or not set(self.known) <= set(_known_choices(graph))):
            self.known = []

    def change(self, setting: str, value: Value) -> None:
        self.changed[setting] = value

    def forget_equal(self, usual: dict[str, Value]) -> None:
        """Keep only the settings that this method has, and that differ from its preset's."""
        differing = {name for name, value in self.settings.items() if usual.get(name, value) != value}
        self.changed = {name: value for name, value in self.changed.items() if name in differing}
        self.adopted = {name: value for name, value in self.adopted.items() if name in differing}

    def reset(self) -> None:
        self.changed, self.adopted, self.seed, self.split, self.known = {}, {}, 0, None, []

    def in_words(self) -> list[str]:
        """All that `reset` would undo."""
        stated = self.settings | ({"seed": self.seed} if self.seed else {})
        words = [f"{name}={show(value)}" for name, value in stated.items()]
        words += [f"split {self.split}"] if self.split else []
        return words + ([f"known {' + '.join(self.known)}"] if self.known else [])


def _known_choices(graph: GraphRef) -> list[str]:
    return list(dict.fromkeys([*DIFFICULTIES, *graph.class_names()]))


def train_live(graph_name: str) -> None:
    """Go to the Train page, and train the default method there with the first seed that the store lacks."""
    selection().choose_graph(graph_name)
    st.session_state["request"] = Request(pressed_on=graph_name, live=True)
    st.switch_page("pages/train.py")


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
        settings=request.settings,
        task=request.task,
        split=request.split,
        known=request.known,
        seed=request.seed,
        device=request.device,
        library=hosting.library(),
    )


def _cost_note(spec: RunSpec) -> str:
    if Train(spec=spec).done:
        return "In the store"
    return "A" + cost_in_words(estimate(spec, need))[1:].replace(" and", "  \nand")


def _start_training(spec: RunSpec) -> None:
    """Select the run, queueing it unless the store has it."""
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
    titles = {name: f"{other.title} (labels)" if other.uses_labels else other.title for name, other in cards.items()}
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
        st.multiselect(
            "Known classes",
            _known_choices(graph),
            placeholder="All five difficulties",
            select_all=False,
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


def _settings_popover(request: Request, card: Card, graph: GraphRef, usual: dict[str, Value], note: str) -> None:
    offered, count = devices(need), len(request.in_words())
    with st.popover(f"Settings ({count})" if count else "Settings", icon=":material/settings:", key="settings"):
        with st.container(horizontal=True, width=680, vertical_alignment="center"):
            st.caption(escape(f"The {request.preset} preset: {note}") if note else "")
            st.button("Back to the preset", icon=":material/undo:", on_click=request.reset, disabled=not count)
        if card.uses_labels:
            with st.container(horizontal=True, width=680):
                _label_choices(request, graph)
        with st.grid(4, min_column_width=140, width=680, vertical_alignment="bottom"):
            for setting in card.settings:
                value = request.settings.get(setting.name, usual[setting.name])
                setting_widget(setting, value, "setting", partial(request.change, setting.name))
            setting_widget(SEED, request.seed, "run", partial(setattr, request, "seed"))
            device = bound("device", request.device, partial(setattr, request, "device"))
            st.selectbox("Device", list(offered), format_func=offered.__getitem__, **device)


def _preset_values(request: Request, card: Card, graph: GraphRef) -> tuple[dict[str, Value], str]:
    try:
        seed = int(SEED.parse(request.seed))
    except GsslError:  # the form is still drawn, so that the seed can be mended
        seed = 0
    profile = need(GraphProfile.for_task(graph, TaskSpec(name=request.task or "nodes", edge_seed=seed)))
    return card.resolve(request.preset, graph.name, profile, {})


def settings_and_button(request: Request, card: Card, graph: GraphRef, row: DeltaGenerator) -> dict[str, Value]:
    """The rest of the form, in `row`, and under it what was changed or is wrong. Gives the settings that it shows."""
    while request.live and Train(spec=_planned(request, graph)).done:
        request.seed = int(request.seed) + 1
    request.live = False
    with row:
        _preset_picker(request)
        offered, (usual, note) = devices(need), _preset_values(request, card, graph)
        if request.device not in offered:
            request.device = next(iter(offered))
        request.forget_equal(usual)
        _settings_popover(request, card, graph, usual, note)
        label = f"Train on {escape(offered[request.device].partition(' (')[0])}"
        if st.button(label, type="primary", icon=":material/play_arrow:", key="train"):
            request.pressed_on = selection().graph
    with st.container(gap="xxsmall"):
        if reason := why_not_gpu(need):
            st.caption(escape(f"Training uses the CPU. {reason}"))
        if changes := request.in_words():
            st.caption(escape(f"Changed from the {request.preset} preset: {', '.join(changes)}"))
        with refusals_shown():
            spec = _planned(request, graph)
            row.caption(_cost_note(spec), width="content")
            if request.pressed_on == selection().graph:
                _start_training(spec)
    request.pressed_on = None  # not before, since the page may have ended early to wait for a job
    return usual | request.settings
