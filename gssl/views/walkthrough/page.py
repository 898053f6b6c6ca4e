"""The page keeps a walkthrough's state in the URL, applies the player's actions to it, and asks for its numbers."""

import time
from typing import Any

import streamlit as st

from gssl.errors import GsslError
from gssl.jobs.job import Job
from gssl.jobs.lane import Ticket
from gssl.server.visitors import poll_seconds, visitor
from gssl.server.workers import jobs
from gssl.settings import show
from gssl.ui.options import option
from gssl.ui.selection import selection, write_url
from gssl.ui.text import escape, title
from gssl.ui.waiting import FAILURE_SECONDS, PATIENCE_SECONDS, start
from gssl.ui.widgets import bound
from gssl.views.walkthrough.explainer import Explainer
from gssl.views.walkthrough.jobs import Explain, StartTraining, Train
from gssl.views.walkthrough.player import player, sent_actions
from gssl.views.walkthrough.schema import Walkthrough
from gssl.views.walkthrough.state import SmallGraph, State

PLAYER = "walkthrough"  # its key
POLL_SECONDS = 0.15


def link_options(state: State, stage: str = "") -> dict[str, str]:
    """Returns the URL parameters that open the page at a state and a stage. An empty one is left out of the URL."""
    return {
        "explain": state.method,
        "stage": stage,
        "drawn": state.graph.code,
        "key_setting": "" if state.setting is None else show(state.setting),
    }


def choose_method(explainers: dict[str, Explainer]) -> Explainer:
    """Draws the title row with the list of methods, and returns the chosen one's explainer."""

    def change(name: str) -> None:
        selection().options |= {"explain": name, "stage": "", "key_setting": ""}  # the visitor's graph stays

    explainer = explainers[option("explain", explainers)]
    with st.container(horizontal=True, vertical_alignment="center"):
        title(escape(explainer.question))
        st.selectbox(
            "Method",
            list(explainers),
            format_func=lambda name: explainers[name].title,
            label_visibility="collapsed",
            width=200,
            filter_mode=None,
            **bound("explain", explainer.name, change),
        )
    return explainer


def current_state(explainer: Explainer) -> State:
    """Returns the state in the URL. A part that is wrong gives way to its default, with a line that says why."""
    options = selection().options
    graph = explainer.graph
    # The container is there even when it is empty, so that the player keeps its place in the page and is not redrawn.
    with st.container(key="link-faults"):
        if options.get("explain", "") not in ("", explainer.name):
            st.warning(escape(f"No walkthrough is called {options['explain'][:40]!r}, so this is {explainer.title}."))
        try:
            graph = SmallGraph.parse(options.get("drawn") or graph.code)
        except GsslError as error:
            st.warning(escape(f"{error} This is the usual graph."))
        try:
            return explainer.state(graph, options.get("key_setting") or None)
        except GsslError as error:
            st.warning(escape(f"{error} It is at its default."))
            return explainer.state(graph)


def apply_actions(explainer: Explainer, state: State) -> State:
    """Applies each of the player's actions once, mirrors them to the URL, and returns the new state."""
    applied = st.session_state.get("last_action", 0)
    options = selection().options
    for action in sent_actions(PLAYER):
        if action["id"] <= applied:
            continue
        options["explain"] = state.method  # so that the link does not depend on which method is the first
        match action["type"]:
            case "stage":
                options["stage"] = str(action["value"])
            case "node":
                options["focus"] = str(action["value"])
            case "setting":
                # It may be meant for the method that was chosen a moment ago.
                if explainer.key_setting and action["name"] == explainer.key_setting.name:
                    state = explainer.state(state.graph, explainer.key_setting.options[action["position"]])
                    options["key_setting"] = link_options(state)["key_setting"]
            case "reset":
                state = explainer.state()
                options |= {"drawn": "", "key_setting": ""}
            case _:
                state = explainer.state(_edited(state.graph, action), state.setting)
                options["drawn"] = state.graph.code
        st.session_state["last_action"] = action["id"]
    write_url()
    return state


def _edited(graph: SmallGraph, action: dict[str, Any]) -> SmallGraph:
    """Returns the graph after an edit. An edit says what is to hold, so it does no harm if it comes twice."""
    if action["type"] == "homophily":
        return graph.with_homophily(action["value"])
    if action["type"] == "class":
        return graph.with_class(action["node"], action["value"])
    is_there = action["other"] in graph.neighbours(action["node"])
    return graph if is_there == action["value"] else graph.toggle_edge(action["node"], action["other"])


def show_walkthrough(explainer: Explainer, state: State) -> None:
    """Draws the player. While a state's numbers are computed, it has the last ones of this method, marked as stale."""
    options = selection().options
    trains = options.get("stage") == "train"
    explain, first_frames, all_frames = Explain(state=state), StartTraining(state=state), Train(state=state)
    needed: list[Job[Any]] = [explain, first_frames] if trains and not all_frames.done else [explain]
    tickets = _request([*needed, all_frames] if trains else needed)
    deadline = time.monotonic() + PATIENCE_SECONDS
    for ticket in tickets:
        if ticket.job in needed:
            ticket.ended.wait(max(deadline - time.monotonic(), 0))

    # These are read before the results, so that a job that ends in between still has the page rerun.
    under_way = [ticket for ticket in tickets if ticket.active]
    failure = next((ticket.failure for ticket in tickets if ticket.state == "failed"), "")
    last_shown: dict[str, Walkthrough] = st.session_state.setdefault("last_walkthroughs", {})
    if explained := explain.done:
        last_shown[state.method] = explain.result()
    training = next((job.result() for job in (all_frames, first_frames) if trains and job.done), None)
    stale = bool(failure) or not explained or (trains and not training)
    editing = {
        "graph": state.graph.drawn().model_dump(mode="json"),
        "key_setting": explainer.key_setting.model_dump(mode="json") if explainer.key_setting else None,
        "setting": state.setting,
        "stale": stale,
        "status": failure or (_waiting_line(under_way) if stale else ""),
        "applied": st.session_state.get("last_action", 0),
    }
    player(last_shown.get(state.method), PLAYER, options.get("stage", ""), options.get("focus", ""), training, editing)
    if explained:
        jobs.lane(Train.lane)  # starts its worker, which is then warm when Train is pressed
    _rerun_when_any_ends(under_way)


def _request(wanted: list[Job[Any]]) -> list[Ticket]:
    """Starts the jobs that are not done, and returns their tickets. It cancels those of an earlier state."""
    for ticket in st.session_state.get("walkthrough_tickets", []):
        worth_stopping = ticket.state == "queued" or ticket.job.lane == Train.lane  # the other jobs are short
        if ticket.active and worth_stopping and ticket.job not in wanted:
            jobs.cancel(ticket, visitor())
    tickets = []
    for job in (job for job in wanted if not job.done):
        earlier = jobs.ticket(job.entry)
        if not (earlier and earlier.state == "failed" and time.monotonic() - earlier.ended_at < FAILURE_SECONDS):
            start(job)
        if ticket := jobs.ticket(job.entry):
            tickets.append(ticket)
    st.session_state["walkthrough_tickets"] = tickets
    return tickets


def _waiting_line(under_way: list[Ticket]) -> str:
    if not under_way:
        return ""
    ticket = under_way[0]
    if jobs.lane(ticket.job.lane).ahead_of(ticket) > 1:
        return "Waiting behind other visitors…"
    return f"{ticket.job.activity} on this graph…"


def _rerun_when_any_ends(tickets: list[Ticket]) -> None:
    # Without tickets the fragment stays, since Streamlit logs a warning for a late tick of one that is gone.
    @st.fragment(run_every=poll_seconds(POLL_SECONDS) if tickets else None)
    def poll() -> None:
        if not all(ticket.active for ticket in tickets):
            st.rerun()

    poll()
