"""One step of a lesson: the story and its question on the left, and once the student has answered, the result."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gssl.lessons.scenes import Scene, reveal
from gssl.lessons.staging import Stage, graph_at_hand, listing_of, stage
from gssl.lessons.text import Step, lessons
from gssl.runs.train_job import Train
from gssl.ui.chart import chart
from gssl.ui.options import set_option
from gssl.ui.run_view import LIVE_BADGE, result_badge
from gssl.ui.selection import Selection, selection
from gssl.ui.server import jobs
from gssl.ui.text import escape, title
from gssl.ui.training import start_runs
from gssl.ui.waiting import need


def go_to(lesson: str, step: int) -> None:
    set_option("lesson", lesson)
    set_option("step", step, 1)


def _neighbours(name: str, number: int) -> list[tuple[str, int]]:
    """The steps before and after; past either end lies the list of lessons."""
    every = [
        ("", 1),
        *((key, index + 1) for key, lesson in lessons().items() for index in range(len(lesson.steps))),
        ("", 1),
    ]
    return [every[every.index((name, number)) + shift] for shift in (-1, 1)]


def lesson_step(name: str, number: int) -> None:
    lesson, key = lessons()[name], f"{name}-{number}"
    step, (before, after) = lesson.steps[number - 1], _neighbours(name, number)
    answers = st.session_state.setdefault("answers", {})
    with st.container(horizontal=True, vertical_alignment="center"):
        title(step.title)
        st.markdown(f":gray[{escape(lesson.title)} · {number} of {len(lesson.steps)}]", width="content")
        st.button("All lessons", type="tertiary", icon=":material/list:", on_click=go_to, args=("", 1))
    left, right = st.columns([3, 7], gap="large")
    with left:
        st.markdown(step.story.format(graph=listing_of(graph_at_hand(step)).title))
        st.markdown(f"**{step.question}**")
        choices = st.container(gap="xsmall")
        with st.container(horizontal=True):
            st.button("Back", icon=":material/arrow_back:", on_click=go_to, args=before)
            label = "Next" if after[0] == name else "Next lesson" if after[0] else "Finish"
            st.button(
                label,
                icon=":material/arrow_forward:",
                icon_position="right",
                type="primary" if key in answers else "secondary",
                on_click=go_to,
                args=after,
            )
    with choices:
        for index, text in enumerate(step.options):
            icon = (
                ":material/radio_button_checked:" if answers.get(key) == index else ":material/radio_button_unchecked:"
            )
            st.button(
                text, key=f"option-{index}", icon=icon, width="stretch", on_click=answers.__setitem__, args=(key, index)
            )
    with right:
        if key in answers:
            _result(step, key, answers[key], choices)
        else:
            with st.container(border=True, height=480, horizontal_alignment="center", vertical_alignment="center"):
                st.markdown(
                    ":gray[:material/visibility_off: Make your prediction, and the result appears here.]",
                    width="content",
                )


def _trained(staged: Stage) -> Scene:
    """Until its runs have finished, the page ends here."""
    if waiting := [job for spec in staged.specs.values() if not (job := Train(spec=spec)).done]:
        start_runs(
            [job.spec for job in waiting if not ((ticket := jobs.ticket(job.entry)) and ticket.state == "failed")]
        )
        st.markdown(f"{LIVE_BADGE} Training {escape(waiting[0].spec.title)}. `gssl prepare` does this ahead of time.")
        for job in waiting:
            need(job)
    return reveal(staged)


def _result(step: Step, key: str, answer: int, choices: DeltaGenerator) -> None:
    control = step.control
    row = st.container(horizontal=True, vertical_alignment="center")
    row.markdown(f"**{escape(control.label)}**", width="content")
    choice = row.segmented_control(
        control.label,
        list(control.values),
        default=control.start,
        required=True,
        key=f"control-{key}",
        label_visibility="collapsed",
    )
    asked = _trained(stage(step, control.start, need))
    outcome = step.outcome(asked.facts)
    verdict = (
        ":green[:material/check: **Right.**]"
        if outcome == answer
        else f":orange[**The result:** {escape(step.options[outcome])}.]"
    )
    choices.markdown(
        verdict
        + " On this graph it differs from the usual one, which the note below describes." * (outcome != step.expected)
    )
    staged = stage(step, choice, need)
    scene = asked if choice == control.start else _trained(staged)
    row.space("stretch")
    if staged.specs:
        row.markdown(result_badge([spec.run_id for spec in staged.specs.values()]), width="content")
    if row.button("Open the full page", type="tertiary", icon=":material/open_in_new:"):
        place = {name: selection().options.get(name, "") for name in ("lesson", "step")}
        st.session_state["selection"] = chosen = Selection(staged.graph.name)
        asked_first = sorted(staged.specs, key=lambda name: name not in step.compare)
        chosen.choose_runs([staged.specs[name].run_id for name in asked_first])
        chosen.options |= scene.options | place
        st.session_state.pop("request", None)
        st.switch_page(f"pages/{scene.page}.py")
    st.markdown(f"##### {escape(step.result.format_map(scene.facts))}", anchors=False)
    columns = st.columns(scene.widths or len(scene.figures), gap="small")
    for index, (column, (alt, figure)) in enumerate(zip(columns, scene.figures.items(), strict=True)):
        with column:
            chart(figure, f"lesson-{index}", alt, scene.height, f"{key} {choice}")
    st.markdown(step.moral)
