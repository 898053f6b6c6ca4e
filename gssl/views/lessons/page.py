"""One step of a lesson: the story and its question on the left, and once the student has answered, the result."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gssl.runs.train import Train
from gssl.server.runtime import jobs
from gssl.ui.chart import chart
from gssl.ui.options import set_option
from gssl.ui.run_view import LIVE_BADGE, result_badge
from gssl.ui.selection import Selection, selection
from gssl.ui.text import escape, title
from gssl.ui.training import start_runs
from gssl.ui.waiting import need
from gssl.views.lessons.scenes import Scene, reveal
from gssl.views.lessons.staging import Stage, setting, stage
from gssl.views.lessons.text import Control, Step, lessons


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
    prediction, choice = answers.get(key), step.control.start
    if prediction:
        row = right.container(horizontal=True, vertical_alignment="center")
        with row:
            choice = _chosen(step.control, key)
    with left:
        fields = setting(step, choice)
        st.markdown(step.story.format_map(fields))
        st.markdown(f"**{step.question.format_map(fields)}**")
        with (choices := st.container(gap="xsmall")):
            for index, text in enumerate(step.options):
                st.button(
                    text,
                    key=f"option-{index}",
                    icon=f":material/radio_button_{'checked' if text == prediction else 'unchecked'}:",
                    width="stretch",
                    disabled=prediction is not None,
                    on_click=answers.setdefault,  # a second click may arrive before the buttons are disabled
                    args=(key, text),
                )
        with st.container(horizontal=True):
            st.button("Back", icon=":material/arrow_back:", on_click=go_to, args=before)
            label = "Next" if after[0] == name else "Next lesson" if after[0] else "Finish"
            st.button(
                label,
                icon=":material/arrow_forward:",
                icon_position="right",
                type="primary" if prediction else "secondary",
                on_click=go_to,
                args=after,
            )
    with right:
        if prediction:
            answer = _result(step, key, choice, row)
            choices.markdown(_verdict(step.control, choice, prediction, answer))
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


def _chosen(control: Control, key: str) -> str:
    st.markdown(f"**{escape(control.label)}**", width="content")
    return st.segmented_control(
        control.label,
        list(control.values),
        default=control.start,
        required=True,
        key=f"control-{key}",
        label_visibility="collapsed",
    )


def _verdict(control: Control, choice: str, prediction: str, answer: str) -> str:
    """A prediction is judged only in the setting that it was made for."""
    if choice != control.start:
        made_for = escape(f"{control.label}: {control.start}")
        return f":blue[**In this setting:** {escape(answer)}.]  \n:gray[Your prediction was for {made_for}.]"
    if prediction == answer:
        return ":green[:material/check: **Right.**]"
    return f":orange[**The result:** {escape(answer)}.]"


def _result(step: Step, key: str, choice: str, row: DeltaGenerator) -> str:
    """Show the scene at this choice of the control, and give the answer that it supports."""
    staged = stage(step, choice, need)
    scene = _trained(staged)
    reading = step.read(scene.facts, choice)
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
    st.markdown(f"##### {escape(reading.result)}", anchors=False)
    subject = [*dict.fromkeys(spec.title for spec in staged.specs.values()), staged.graph.name]
    columns = st.columns(scene.widths or len(scene.figures), gap="small")
    for index, (column, (alt, figure)) in enumerate(zip(columns, scene.figures.items(), strict=True)):
        with column:
            chart(figure, f"lesson-{index}", alt, scene.height, f"{key} {choice}", subject=subject)
    st.markdown(" ".join([*reading.notes, f":gray[{step.moral}]"]))
    return reading.answer
