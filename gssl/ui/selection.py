"""The visitor's graph, run, node and view options follow them from page to page, and live in the URL."""

from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from gssl.runs.run import Run
from gssl.runs.train import Train
from gssl.server import visitors
from gssl.server.visitors import visitor
from gssl.server.workers import jobs
from gssl.store.entry import Entry

DEFAULT_GRAPH = "words:homophily=0.1"
RAW = "raw"  # in place of a run's id


@dataclass
class Selection:
    graph: str = DEFAULT_GRAPH
    run: str = ""
    node: str = ""
    options: dict[str, str] = field(default_factory=dict)  # the pages' controls, where not at their defaults

    def choose_graph(self, name: str) -> None:
        self.graph = name or DEFAULT_GRAPH
        self.node = ""
        self.choose_runs([])

    def choose_runs(self, ids: list[str]) -> None:
        """Selects the first of these runs. Pages that compare runs show the others beside it."""
        self.run = next(iter(ids), "")
        self.options |= {"with": ",".join(ids[1:]), "epoch": ""}


def selection() -> Selection:
    return st.session_state["selection"]


def training_runs(subscriber: str | None = None) -> list[Run]:
    """Returns the runs that this server is training or has queued, the newest first."""
    tickets = (ticket for ticket in reversed(jobs.active()) if subscriber is None or subscriber in ticket.subscribers)
    names = visitors.library().names()
    return [ticket.job.result().named(names) for ticket in tickets if isinstance(ticket.job, Train)]


def find_run(run_id: str) -> Run | None:
    """Returns the run with this id if it is stored, or if this server has it queued, failed or cancelled."""
    ticket = jobs.ticket(Entry.at("runs", run_id))
    run = ticket.job.result() if ticket and isinstance(ticket.job, Train) else Run.find(run_id)
    return run.named(visitors.library().names()) if run else None


def read_url() -> None:
    """Takes the selection from the URL on arrival and after Back or Forward.

    Otherwise the session decides: a page switch empties the URL, and a quick click is sent with the one before.
    """
    given = st.query_params.to_dict()
    context = get_script_run_ctx()
    if given and ("selection" not in st.session_state or (context and context.is_history_navigation)):
        run_id, graph = given.pop("run", ""), given.pop("graph", "")
        run = find_run(run_id)
        imported = graph.partition(":")[0] in visitors.library().graphs()
        if run and not imported and not (graph and run.spec.graph.listed):
            graph = run.spec.graph.name  # people call one imported graph by different names
        st.session_state["selection"] = Selection(graph or DEFAULT_GRAPH, run_id, given.pop("node", ""), given)
    elif "selection" not in st.session_state:
        mine = training_runs(visitor())
        st.session_state["selection"] = Selection(mine[0].spec.graph.name, mine[0].id) if mine else Selection()
    write_url()


def write_url() -> None:
    chosen = selection()
    parameters = {"graph": chosen.graph, "run": chosen.run, "node": chosen.node} | chosen.options
    values = {key: value for key, value in parameters.items() if value}
    if st.query_params.to_dict() != values:
        st.query_params.from_dict(values)
