"""The Train page's Tuning view shows a search as it runs, which settings mattered, and the winner's scores."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gssl.data.stored import GraphRef
from gssl.experiments import tuning as words
from gssl.experiments.planning import assignments
from gssl.experiments.search import TRIALS, Study
from gssl.experiments.space import in_words
from gssl.experiments.tuning import Tune, Tuning
from gssl.experiments.tuning_figure import search_figure
from gssl.figures.words import counted
from gssl.jobs.job import about
from gssl.jobs.lane import Ticket
from gssl.server import visitors
from gssl.server.visitors import poll_seconds, visitor
from gssl.server.workers import jobs
from gssl.settings import Value, show
from gssl.ui.chart import chart
from gssl.ui.options import linked_setting, pick, set_option
from gssl.ui.run_view import LIVE_BADGE
from gssl.ui.selection import selection
from gssl.ui.text import escape, refusals_shown, say
from gssl.ui.waiting import need, progress_bar
from gssl.views.train.form import tune_button
from gssl.views.train.request import Request
from gssl.views.train.searching import my_searches, planned_search, start_search

POLL_SECONDS = 2.0
HEIGHT = 330


def tuning_view(request: Request, graph: GraphRef, row: DeltaGenerator) -> None:
    """Shows the search that the form describes, and starts it if Tune was pressed. Its controls go into `row`."""
    with row, st.container(width=90):
        trials = linked_setting(TRIALS)
    job = None
    with refusals_shown():
        job = planned_search(request, graph, trials)
        if request.tune_on == selection().graph:
            if job.done:
                st.toast("This search was already in the store. Raise the trials to go on.", icon=":material/info:")
            start_search(job)
    request.tune_on = None  # not before, since the page may have ended early to wait for a job
    ticket = _active(job) if job else None
    with row:
        if ticket and visitor() in ticket.subscribers:
            st.button("Cancel", icon=":material/stop:", on_click=jobs.cancel, args=(ticket, visitor()))
        else:
            tune_button(request, "primary")
    other_search(job)
    if job and job.done:
        _show_result(request, job, job.result())
    elif job and ticket:
        _follow(job, ticket)
    elif job:
        _show_idle(job)


def _active(job: Tune) -> Ticket | None:
    ticket = jobs.ticket(job.entry)
    return ticket if ticket and ticket.active else None


def other_search(shown: Tune | None = None) -> None:
    """Names the visitor's running search if it is not the one on view, with a button that stops it."""
    for ticket in my_searches():
        if isinstance(job := ticket.job, Tune) and not (shown and job.entry == shown.entry):
            subject = f"{job.spec.title} on {visitors.library().name_of(job.spec.graph)}"
            _other_search_line(ticket, f"Your search of {counted(job.search.trials, 'trial')} for {subject} goes on.")


def _other_search_line(ticket: Ticket, sentence: str) -> None:
    @st.fragment(run_every=poll_seconds(POLL_SECONDS))
    def line() -> None:
        if not ticket.active:
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"{LIVE_BADGE} {escape(sentence)}", width="content")
            if st.button(
                "Stop it", key=f"stop-{ticket.job.entry.folder.name}", icon=":material/stop:", type="tertiary"
            ):
                jobs.cancel(ticket, visitor())
                st.rerun()

    line()


def _follow(job: Tune, ticket: Ticket) -> None:
    @st.fragment(run_every=poll_seconds(POLL_SECONDS))
    def live() -> None:
        if not ticket.active:
            st.rerun()
        progress_bar(job, ticket)
        with refusals_shown():
            if (study := job.search.so_far()).trials:
                _show_trials(job, study)
            else:
                _show_space(job)

    live()


def _show_idle(job: Tune) -> None:
    """Shows what pressing Tune would do, and the trials that the store has of it."""
    ticket, study = jobs.ticket(job.entry), job.search.so_far()
    if ticket and ticket.state == "failed":
        st.error(escape(f"Tuning failed. {ticket.failure}"), icon=":material/error:")
    left, cost = job.search.trials - len(study.trials), about(job.seconds_to_do(need))
    if study.trials:
        steps = f"run the other {counted(left, 'trial')} and " if left else ""
        say(f"Press Tune to {steps}score the winner, which takes {cost}.")
        _show_trials(job, study)
        return
    say(
        f"Press Tune to try these settings for {job.spec.title} in {counted(left, 'trial')}, which takes {cost}. "
        f"The best by validation {job.spec.validation_metric} is then tested beside the preset, on fresh seeds."
    )
    _show_space(job)


def _show_space(job: Tune, winner: dict[str, Value] | None = None) -> None:
    space = job.search.space
    columns = {
        "Setting": list(space),
        "Preset": [show(job.spec.settings[name]) for name in space],
        **({"Winner": [show(winner[name]) for name in space]} if winner else {}),
        "Searched": list(map(in_words, space.values())),
    }
    st.table(
        {title: list(map(escape, cells)) for title, cells in columns.items()}, border="horizontal", hide_index=True
    )
    held = ", ".join(assignments(job.spec.changed))
    st.caption(
        escape(f"Held as set in the form: {held}." if held else "A setting that you change in the form is held.")
    )


def _show_trials(job: Tune, study: Study) -> DeltaGenerator:
    """Shows the chart under its sentence, and returns the row of controls beside that."""
    left, right = st.columns([9, 5], vertical_alignment="center")
    left.markdown(escape(words.search_sentences(study)))
    with (row := right.container(horizontal=True, horizontal_alignment="right", gap="xsmall")):
        titles = {"": "Along what mattered most"} | {name: f"Along {name}" for name in job.search.space}
        along = pick("Setting to show", "along", titles, width=230, label_visibility="collapsed")
    figure, subject = search_figure(job.search, study, along), [job.spec.title, job.spec.graph.name]
    alt = "Validation scores of the trials, and which settings mattered"
    chart(figure, "search", alt, HEIGHT, f"{job.entry.folder.name}{along}{bool(study.importances)}", subject=subject)
    if failure := words.failure_sentence(study):
        st.caption(escape(failure))
    return row


def _show_result(request: Request, job: Tune, tuning: Tuning) -> None:
    row = _show_trials(job, tuning.study)
    row.button("Use the winner", icon=":material/check:", on_click=_use, args=(request, job, tuning.study))
    st.markdown("#### Did tuning help?", anchors=False)
    say(words.outcome_sentence(job, tuning))
    header, *rows = words.score_table(job, tuning)
    columns = {escape(title): [escape(row[index]) for row in rows] for index, title in enumerate(header)}
    st.table(columns, border="horizontal", hide_index=True)
    st.caption(escape(words.protocol_note(job, tuning)))
    _show_space(job, tuning.study.winner)


def _use(request: Request, job: Tune, study: Study) -> None:
    """Puts the winner's settings into the form, and opens its run, which is trained again if the store has lost it."""
    request.adopted, request.adopted_for = request.adopted | study.winner, job.spec.graph.digest
    run = job.runs(study.winner)[0]
    if run.training.done:
        selection().choose_runs([run.spec.run_id])
    else:
        request.pressed_on = selection().graph
    set_option("view", "")
