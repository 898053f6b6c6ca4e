"""Three of Compare's views are sweeps: curves along homophily or a setting, a table, and a verdict."""

import re
from functools import partial
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gssl.experiments import documents
from gssl.experiments.choice import picked_settings
from gssl.experiments.figures import sweep_figure
from gssl.experiments.file import Sweep
from gssl.experiments.findings import findings, table_findings
from gssl.experiments.summary import AggregateResult
from gssl.experiments.table import COST_COLUMNS, make_table, spread_over
from gssl.methods.card import PRESETS
from gssl.runs.spec import plan
from gssl.server import visitors
from gssl.settings import Setting, Value, show
from gssl.tasks.choice import task_titles
from gssl.ui.chart import chart
from gssl.ui.graph_picker import graph_box, graph_titles, named_graph
from gssl.ui.methods import working_cards
from gssl.ui.options import pick, pick_many, set_option, switch
from gssl.ui.selection import selection
from gssl.ui.text import escape, say
from gssl.ui.waiting import need
from gssl.ui.widgets import bound
from gssl.views.compare.controls import baseline_of, default_graphs, downloaded, methods_picker, seeds_picker
from gssl.views.compare.sweep_results import open_run, show_sweep

HEIGHT = 385
HOMOPHILIES: list[Value] = [0.0, 0.2, 0.4, 0.6, 0.8, 1.0]
CURVE_METHODS = ["dgmae", "graphmae", "grace"]
MOST_VALUES = 12


def usual_values(setting: Setting, current: Value) -> list[Value]:
    """Suggests values to sweep: all choices, a fraction's whole range, or powers of two around `current`."""
    if setting.kind in ("boolean", "string"):
        return [False, True] if setting.kind == "boolean" else list(setting.choices) or [current]
    low, high = setting.minimum or min(16 * float(current), 0), setting.maximum or np.inf
    if setting.kind == "number" and high <= 1 and (float(current) >= 0.05 or not current):
        values = np.linspace(0, 1, 6)
    elif setting.kind == "integer" and high <= 10:
        values = np.arange(low, low + 4)
    else:
        values = float(current or 1) * 2.0 ** np.arange(-3, 2)
    inside = [value for value in values.clip(low, high) if value not in setting.excluded]
    return list(dict.fromkeys(round(value) if setting.kind == "integer" else float(f"{value:.3g}") for value in inside))


def curves_view(row: DeltaGenerator) -> None:
    """Shows test scores along homophily or one setting, with the controls in `row`."""
    cards = working_cards()
    with row:
        along_slot, graph_slot = st.container(width="content"), st.container(width="content")
        not_trained = ["raw", *visitors.library().embedding_names()]
        methods = methods_picker(CURVE_METHODS, most=5, without=not_trained, key="along-methods", one_task=True)
    settings = {setting.name: (method, setting) for method in reversed(methods) for setting in cards[method].settings}
    names = dict.fromkeys(setting.name for method in methods for setting in cards[method].settings)
    with along_slot:
        titles = {"homophily": "Homophily"} | {name: name.replace("_", " ").capitalize() for name in names}
        along = pick("Along", "along", titles, width=190, help="The graph's homophily, or a setting of the methods.")
    name = selection().options.get("on") or ("synthetic:homophily=0.5" if along == "homophily" else default_graphs()[1])
    with graph_slot:
        explanation = "A synthetic graph, or any with classes, which is rewired." if along == "homophily" else None
        graph_box("Graph", "on", name, partial(set_option, "on"), width=170, help=explanation)
    graph = named_graph(name)
    with row, st.popover("More", icon=":material/tune:", key="more"):
        seeds = seeds_picker()
        if along != "homophily":
            method, setting = settings[along]
            usual = ", ".join(map(show, usual_values(setting, plan(method, graph, need).settings[along])))
            typed = selection().options.get(f"{along}-values") or usual
            st.text_input(
                "Values",
                help=f"{setting.help} Allowed: {setting.allowed}.",
                **bound("values", typed, partial(set_option, f"{along}-values")),
            )
    sweep: dict[str, Any] = {"methods": [*methods, baseline_of(methods[0])], "graphs": [graph.name], "seeds": seeds}
    if along == "homophily":
        base = graph.name.partition(":")[0]
        structures = {"structure": [0, 1]} if base != "syn-cora" and graph.classes > 3 else {}
        sweep["graphs"] = [graph.name.removesuffix(":homophily=0.5")]
        sweep |= {"title": f"Homophily on {base}", "dial": {"homophily": HOMOPHILIES} | structures}
    else:
        values = list(dict.fromkeys(setting.parse(word) for word in re.findall(r"\(.*?\)|\[.*?]|[^,\s]+", typed)))
        if not 2 <= len(values) <= MOST_VALUES:
            return say(f"Give from 2 to {MOST_VALUES} values, under More.")
        sweep |= {"title": f"{titles[along]} on {graph.name}", "settings": {along: values}}

    def draw(results: list[AggregateResult]) -> None:
        st.markdown("  \n".join(map(escape, findings(results))))
        alt = f"Test score against {titles[along].lower()}"
        subject = [*(cards[method].title for method in methods), graph.name]
        chart(sweep_figure(results), "curves", alt, HEIGHT, f"{along} {name}", open_run, subject=subject)
        notes = []
        if over := spread_over(results):
            notes.append(f"Bands and whiskers show one standard deviation over {over}.")
        if along == "homophily":
            notes.append("Each method keeps the settings that its preset gives at homophily 0.")
        elif picked_settings(results):
            notes.append("A star marks the value that validation picks.")
        st.caption(escape(" ".join([*notes, "Click a point to open its run."])))

    show_sweep(Sweep.model_validate(sweep), row, draw)


def _table_text(text: str) -> str:
    """Escapes a table's text so that a graph's name may wrap between its options, but a score never wraps."""
    return escape(re.sub(r"([:,])(?=\w+=)", "\\1\u200b", text).replace(" ± ", "\u00a0±\u00a0"))


def table_view(row: DeltaGenerator) -> None:
    usual = (
        ["cora", "texas", "wisconsin"] if downloaded("cora", "texas", "wisconsin") else [*default_graphs(), "digits"]
    )
    with row:
        titles = graph_titles() | {name: name for name in usual if ":" in name}
        explanation = "Pick them, or type a name such as words:homophily=0.3 or cora:homophily=0.2."
        graphs = pick_many("Graphs", "graphs", titles, usual, 12, accept_new_options=True, width=330, help=explanation)
        methods = methods_picker(["raw", "propagated", "graphmae", "dgmae", "mlp", "gcn"], key="table-methods")
        with st.popover("More", icon=":material/tune:", key="more"), st.container(width=260):
            seeds = seeds_picker()
            task = pick("Task", "task", {"own": "Each method's own"} | task_titles())
            preset = pick("Preset", "preset", {name: name.capitalize() for name in PRESETS})
            with_published = switch(
                "Published figures", "published", help="Where a paper used the same graph, task and split."
            )
    named_task = None if task == "own" else task
    sweep = Sweep(title="Methods by graph", methods=methods, graphs=graphs, seeds=seeds, preset=preset, task=named_task)

    def draw(results: list[AggregateResult]) -> None:
        found = make_table(results, with_published)
        say(" ".join(table_findings(results)))
        lines = []
        for group, rows in found.groups.items():
            lines.append([f":gray[*{group}*]"] + [""] * (len(found.header) - 1))
            lines += [documents.row_cells(one, _table_text, "**{}**") for one in rows]
        header = ["Method", *map(_table_text, found.columns), *(f":gray[{name}]" for name in COST_COLUMNS)]
        columns = {name: [line[index] for line in lines] for index, name in enumerate(header)}
        st.table(columns, border="horizontal", hide_index=True)
        st.caption(escape(found.caption))

    show_sweep(sweep, row, draw, with_published=with_published)
