"""The controls that describe the next run."""

from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from gssl.data.stored import GraphRef
from gssl.methods.card import PRESETS, Card
from gssl.runs.environment import devices, method_cards
from gssl.runs.graph_jobs import GraphProfile
from gssl.runs.run import Run
from gssl.runs.spec import SEED, plan
from gssl.runs.train_job import Train
from gssl.settings import Value
from gssl.ui.selection import selection
from gssl.ui.server import jobs, visitor
from gssl.ui.text import escape
from gssl.ui.waiting import need
from gssl.ui.widgets import bound, setting_widget


@dataclass
class Request:
    method: str = "dgmae"
    preset: str = "quick"
    changed: dict[str, Value] = field(default_factory=dict)
    seed: Value = 0
    device: str = "auto"

    def choose(self, attribute: str, value: str) -> None:
        """Another method or preset starts from its own settings."""
        setattr(self, attribute, value)
        self.changed = {}

    def change(self, setting: str, value: Value) -> None:
        self.changed[setting] = value


def current_request(linked: Run | None) -> Request:
    """A new session starts from the run in its link, so that a reload keeps the form."""
    if "request" not in st.session_state:
        spec = linked and linked.spec
        st.session_state["request"] = (
            Request(spec.method, spec.preset, dict(spec.changed), spec.seed, spec.device) if spec else Request()
        )
    return st.session_state["request"]


def start_training(request: Request, graph: GraphRef) -> None:
    """Select the requested run, queueing it unless the store has it."""
    spec = plan(
        request.method,
        graph,
        need,
        preset=request.preset,
        settings=request.changed,
        seed=request.seed,
        device=request.device,
    )
    job = Train(spec=spec)
    if job.done:
        st.session_state["notice"] = (
            "This exact run was already in the store, so nothing was trained. Change the seed for a new one."
        )
    else:
        jobs.submit(job, visitor())
    selection().run = spec.run_id


def method_picker(request: Request) -> Card:
    """These controls need no graph, so they stay in place while one loads."""
    cards = method_cards(need)
    if request.method not in cards:
        request.choose("method", next(iter(cards)))
    method = bound("method", request.method, partial(request.choose, "method"))
    st.selectbox("Method", list(cards), format_func=lambda name: cards[name].title, width=170, **method)
    st.segmented_control(
        "Preset",
        PRESETS,
        format_func=str.capitalize,
        required=True,
        size="large",
        help="Quick takes seconds on a laptop. Paper is the published settings, and takes minutes on a CPU.",
        **bound("preset", request.preset, partial(request.choose, "preset")),
    )
    return cards[request.method]


def settings_and_button(request: Request, card: Card, graph: GraphRef) -> str:
    """Gives the note on where the preset's settings come from."""
    offered = devices(need)
    usual, note = card.resolve(request.preset, graph.name, need(GraphProfile(graph=graph)), {})
    if request.device not in offered:
        request.device = next(iter(offered))
    request.changed = {name: value for name, value in request.changed.items() if usual.get(name, value) != value}
    count = len(request.changed)
    with st.popover("Settings" + f" ({count} changed)" * bool(count), icon=":material/settings:", key="settings"):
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
    return note
