"""Draws the controls that describe the next run, and starts it."""

from functools import partial
from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.methods.card import PRESETS, Card
from gssl.runs.devices import devices, why_not_gpu
from gssl.runs.estimate import cost_in_words, estimate
from gssl.runs.graph_jobs import GraphProfile
from gssl.runs.spec import SEED, RunSpec
from gssl.runs.train import Train
from gssl.settings import Setting, Value
from gssl.tasks.choice import fitting_tasks, task_titles
from gssl.tasks.spec import TaskSpec, all_tasks
from gssl.ui.methods import working_cards
from gssl.ui.options import set_option
from gssl.ui.selection import selection
from gssl.ui.text import escape, refusals_shown
from gssl.ui.training import start_runs
from gssl.ui.waiting import need
from gssl.ui.widgets import bound, setting_widget
from gssl.views.train.request import Request
from gssl.views.train.searching import VIEW

FORM_WIDTH = 760  # pixels


def _cost_note(spec: RunSpec) -> str:
    if Train(spec=spec).done:
        return "In the store"
    return "A" + cost_in_words(estimate(spec, need))[1:].replace(" and", "  \nand")


def _start_training(spec: RunSpec) -> None:
    """Selects the run, and queues it unless the store has it."""
    if not start_runs([spec]):
        st.session_state["notice"] = (
            "This exact run was already in the store, so nothing was trained. Change the seed for a new one."
        )
    selection().choose_runs([spec.run_id])


def tune_button(request: Request, kind: Literal["primary", "secondary"] = "secondary") -> None:
    """Draws the button that opens the Tuning view and starts its search."""

    def press() -> None:
        request.tune_on = selection().graph
        set_option("view", VIEW)

    explanation = "Search for the settings with the best validation score."
    st.button("Tune", type=kind, icon=":material/query_stats:", help=explanation, on_click=press)


def method_picker(request: Request, graph: GraphRef | None) -> Card:
    """Offers the methods and tasks that fit the graph, which may still be loading. Returns the chosen method."""
    cards = {name: card for name, card in working_cards().items() if graph is None or fitting_tasks(card, graph)}
    if request.method not in cards:
        request.choose("method", next(iter(cards)))
    card = cards[request.method]
    titles = {name: other.label for name, other in cards.items()}
    explanation = "Those marked (labels) train on some true classes. Methods that do not fit this graph are left out."
    method = bound("method", request.method, partial(request.choose, "method"))
    st.selectbox("Method", list(titles), format_func=titles.__getitem__, width=170, help=explanation, **method)
    if graph:
        request.fit(card, graph)
        tasks = fitting_tasks(card, graph)
        task = bound("task", request.task, partial(setattr, request, "task"))
        st.selectbox("Task", tasks, format_func=task_titles().__getitem__, width=180, disabled=len(tasks) == 1, **task)
    return card


def _label_choices(request: Request, graph: GraphRef) -> None:
    task = all_tasks()[request.task]
    if splits := task.split_names(graph):
        split = bound("training-split", request.split or splits[0], partial(setattr, request, "split"))
        st.selectbox("Split", splits, help="The method trains on this split, and is scored only on it.", **split)
    if choices := task.known_choices(graph):
        st.multiselect(
            "Known classes",
            choices,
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
    def widgets(settings: list[Setting]) -> None:
        for setting in settings:
            value = request.settings.get(setting.name, usual[setting.name])
            setting_widget(setting, value, "setting", partial(request.change, setting.name))

    offered = devices(need)
    count = len(request.in_words())
    key_settings, other_settings = card.settings_by_importance()
    with st.popover(f"Settings ({count})" if count else "Settings", icon=":material/settings:", key="settings"):
        left, right = st.columns([3, 1], width=FORM_WIDTH, vertical_alignment="center")
        left.caption(escape(f"The {request.preset} preset: {note}") if note else "")
        right.button("Back to the preset", icon=":material/undo:", on_click=request.reset, disabled=not count)
        if card.uses_labels:
            with st.container(horizontal=True, width=FORM_WIDTH):
                _label_choices(request, graph)
        with st.grid(4, min_column_width=140, width=FORM_WIDTH, vertical_alignment="bottom"):
            widgets(key_settings)
            setting_widget(SEED, request.seed, "run", partial(setattr, request, "seed"))
            device = bound("device", request.device, partial(setattr, request, "device"))
            st.selectbox("Device", list(offered), format_func=offered.__getitem__, **device)
        if other_settings:
            with (
                st.expander(f"{len(other_settings)} more settings", width=FORM_WIDTH),
                st.grid(3, min_column_width=190),
            ):
                widgets(other_settings)
            _show_wrong_values(request, other_settings)


def _show_wrong_values(request: Request, settings: list[Setting]) -> None:
    """Repeats the errors of settings that a closed expander may hide."""
    for setting in settings:
        if setting.name in request.settings:
            with refusals_shown():
                setting.parse(request.settings[setting.name])


def _preset_values(request: Request, card: Card, graph: GraphRef) -> tuple[dict[str, Value], str]:
    try:
        seed = int(SEED.parse(request.seed))
    except GsslError:  # the form is still drawn, so that the seed can be mended
        seed = 0
    profile = need(GraphProfile.for_task(graph, TaskSpec(name=request.task, edge_seed=seed)))
    return card.resolve(request.preset, graph.name, profile, {})


def preset_and_settings(request: Request, card: Card, graph: GraphRef, row: DeltaGenerator) -> dict[str, Value]:
    """Draws the rest of the form in `row`, and returns its settings."""
    while request.live and Train(spec=request.planned(graph)).done:
        request.seed = int(request.seed) + 1
    request.live = False
    with row:
        _preset_picker(request)
        offered = devices(need)
        usual, note = _preset_values(request, card, graph)
        if request.device not in offered:
            request.device = next(iter(offered))
        request.forget_equal(usual)
        _settings_popover(request, card, graph, usual, note)
    return usual | request.settings


def train_button(request: Request, card: Card, graph: GraphRef, row: DeltaGenerator) -> str | None:
    """Draws the button and the run's cost in `row`. Returns the run's id, or else shows what is wrong."""
    device = devices(need)[request.device if card.uses_torch else "cpu"]
    label = f"Train on {escape(device.partition(' (')[0])}"
    if row.button(label, type="primary", icon=":material/play_arrow:", key="train"):
        request.pressed_on = selection().graph
    run_id = None
    with refusals_shown():
        spec = request.planned(graph)
        run_id = spec.run_id
        row.caption(_cost_note(spec), width="content")
        if request.pressed_on == selection().graph:
            _start_training(spec)
    request.pressed_on = None  # not before, since the page may have ended early to wait for a job
    return run_id


def notes(request: Request, stated: bool) -> list[str]:
    """Returns the lines under the form. Changes are left out if the label of the run on view has `stated` them."""
    lines = []
    if reason := why_not_gpu(need):
        lines.append(f"Training uses the CPU. {reason}")
    if request.in_words() and not stated:
        lines.append(f"Changed from the {request.preset} preset: {', '.join(request.in_words())}")
    return lines
