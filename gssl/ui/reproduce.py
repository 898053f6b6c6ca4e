"""The Reproduce button gives the command, the Python lines and the link for the runs on view."""

from urllib.parse import urlencode

import streamlit as st

from gssl.runs import reproduce
from gssl.runs.run import Run
from gssl.server import visitors
from gssl.ui.run_picker import chosen_split


def reproduce_button(runs: list[Run]) -> None:
    popover = st.popover("Reproduce", icon=":material/terminal:", type="tertiary", key="reproduce", on_change="rerun")
    if not popover.open:
        return
    imported = visitors.library().graphs()
    # A graph that was built in Python has no name that the command line knows.
    named = [run.spec.graph.listed or run.spec.graph.name.partition(":")[0] in imported for run in runs]
    splits = [chosen_split(run.spec) for run in runs]
    with popover, st.container(width=640):
        commands = (reproduce.command(run.spec, split) for run, split in zip(runs, splits, strict=True))
        if lines := [command for command, known in zip(commands, named, strict=True) if command and known]:
            st.caption("On the command line")
            st.code("\n".join(lines), "sh", wrap_lines=True)
        st.caption("In Python")
        st.code(reproduce.python([run.spec for run in runs], splits, named), "python", wrap_lines=True)
        st.caption("This view, for anyone on this server")
        st.code(f"{st.context.url or ''}?{urlencode(st.query_params.to_dict())}", None, wrap_lines=True)
