"""A step has its story and question on the left and, once the student has answered, its result on the right."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gssl.runs.train import Train
from gssl.server.workers import jobs
from gssl.ui.chart import chart
from gssl.ui.options import set_option
from gssl.ui.run_view import LIVE_BADGE, result_badge
from gssl.ui.selection import Selection, selection
from gssl.ui.text import escape, say, title
from gssl.ui.training import start_runs
from gssl.ui.waiting import need
from gssl.views.lessons.figures import Scene, scene_of
from gssl.views.lessons.jobs import StepPlan, plan_step, story_fields
from gssl.views.lessons.text import Control, Step, lessons

LESSON_LIST = ("", 1)  # in place of a lesson's name and a step's number


def go_to(lesson: str, step: int) -> None:
    set_option("lesson", lesson)
    set_option("step", step, 1)


def lesson_list() -> None:
    title("Six lessons, three minutes each")
    say("At each step you predict what will happen, and then see a real result.")
    with st.grid(3, min_column_width=300):
        for number, (name, lesson) in enumerate(lessons().items(), start=1):
            with st.container(border=True, height="stretch"):
                st.markdown(f":violet[Lesson {number}]  \n**{escape(lesson.title)}**")
                say(lesson.summary)
                st.space("stretch")
                st.button(
                    "Begin", key=name, type="primary" if number == 1 else "secondary", on_click=go_to, args=(name, 1)
                )


def lesson_step(name: str, number: int) -> None:
    """Shows a step of the lesson called `name`. Steps are numbered from 1."""
    lesson = lessons()[name]
    step = lesson.steps[number - 1]
    key = f"{name}-{number}"
    prediction = st.session_state.setdefault("answers", {}).get(key)
    with st.container(horizontal=True, vertical_alignment="center"):
        title(step.title)
        st.markdown(f":gray[{escape(lesson.title)} · {number} of {len(lesson.steps)}]", width="content")
        st.button("All lessons", type="tertiary", icon=":material/list:", on_click=go_to, args=LESSON_LIST)

    left, right = st.columns([3, 7], gap="large")
    choice = step.control.start
    if prediction:
        toolbar = right.container(horizontal=True, vertical_alignment="center")
        with toolbar:
            choice = _control(step.control, key)
    with left:
        fields = story_fields(step, choice)
        st.markdown(step.story.format_map(fields))
        st.markdown(f"**{step.question.format_map(fields)}**")
        options = st.container(gap="xsmall")
        with options:
            _option_buttons(step, key, prediction)
        _back_and_next(name, number, answered=prediction is not None)
    with right:
        if prediction:
            answer = _result(step, key, choice, toolbar)
            options.markdown(_feedback(step.control, choice, prediction, answer))
        else:
            with st.container(border=True, height=480, horizontal_alignment="center", vertical_alignment="center"):
                hint = ":gray[:material/visibility_off: Make your prediction, and the result appears here.]"
                st.markdown(hint, width="content")


def _control(control: Control, key: str) -> str:
    st.markdown(f"**{escape(control.label)}**", width="content")
    return st.segmented_control(
        control.label,
        list(control.values),
        default=control.start,
        required=True,
        key=f"control-{key}",
        label_visibility="collapsed",
    )


def _option_buttons(step: Step, key: str, prediction: str | None) -> None:
    for index, text in enumerate(step.options):
        st.button(
            text,
            key=f"option-{index}",
            icon=f":material/radio_button_{'checked' if text == prediction else 'unchecked'}:",
            width="stretch",
            disabled=prediction is not None,
            on_click=st.session_state["answers"].setdefault,  # a second click may arrive before they are disabled
            args=(key, text),
        )


def _back_and_next(name: str, number: int, answered: bool) -> None:
    steps = [(other, index + 1) for other, lesson in lessons().items() for index in range(len(lesson.steps))]
    route = [LESSON_LIST, *steps, LESSON_LIST]
    here = route.index((name, number))
    before, after = route[here - 1], route[here + 1]
    label = {name: "Next", "": "Finish"}.get(after[0], "Next lesson")
    with st.container(horizontal=True):
        st.button("Back", icon=":material/arrow_back:", on_click=go_to, args=before)
        st.button(
            label,
            icon=":material/arrow_forward:",
            icon_position="right",
            type="primary" if answered else "secondary",
            on_click=go_to,
            args=after,
        )


def _result(step: Step, key: str, choice: str, toolbar: DeltaGenerator) -> str:
    """Shows the step's result at this choice of the control, and returns the option that it supports."""
    plan = plan_step(step, choice, need)
    _wait_for_runs(plan)
    scene = scene_of(plan)
    conclusion = step.conclude(scene.facts, choice)

    toolbar.space("stretch")
    if plan.specs:
        toolbar.markdown(result_badge([spec.run_id for spec in plan.specs.values()]), width="content")
    if toolbar.button("Open the full page", type="tertiary", icon=":material/open_in_new:"):
        _open_full_page(plan, scene)
    st.markdown(f"##### {escape(conclusion.result)}", anchors=False)
    subject = [*dict.fromkeys(spec.title for spec in plan.specs.values()), plan.graph.name]
    columns = st.columns(scene.widths or len(scene.figures), gap="small")
    for index, (alt, figure) in enumerate(scene.figures.items()):
        with columns[index]:
            chart(figure, f"lesson-{index}", alt, scene.height, f"{key} {choice}", subject=subject)
    st.markdown(" ".join([*conclusion.notes, f":gray[{step.moral}]"]))
    return conclusion.answer


def _wait_for_runs(plan: StepPlan) -> None:
    """Starts the runs that are not stored. Until they have finished, the page ends here."""
    waiting = [Train(spec=spec) for spec in plan.specs.values() if not Train(spec=spec).done]
    if not waiting:
        return
    start_runs([job.spec for job in waiting if not _has_failed(job)])
    st.markdown(f"{LIVE_BADGE} Training {escape(waiting[0].spec.title)}. `gssl prepare` does this ahead of time.")
    for job in waiting:
        need(job)


def _has_failed(job: Train) -> bool:
    ticket = jobs.ticket(job.entry)
    return ticket is not None and ticket.state == "failed"


def _open_full_page(plan: StepPlan, scene: Scene) -> None:
    """Opens the scene's page on the same graph and runs, and keeps the student's place in the lesson."""
    place = {name: selection().options.get(name, "") for name in ("lesson", "step")}
    compared_first = sorted(plan.specs, key=lambda name: name not in plan.step.compare)
    chosen = Selection(plan.graph.name)
    chosen.choose_runs([plan.specs[name].run_id for name in compared_first])
    chosen.options |= scene.options | place
    st.session_state["selection"] = chosen
    st.session_state.pop("request", None)  # the Train form then follows the run
    st.switch_page(f"pages/{scene.page}.py")


def _feedback(control: Control, choice: str, prediction: str, answer: str) -> str:
    """Marks the prediction, but only at the choice that it was made for."""
    if choice != control.start:
        made_for = escape(f"{control.label}: {control.start}")
        return f":blue[**In this setting:** {escape(answer)}.]  \n:gray[Your prediction was for {made_for}.]"
    if prediction == answer:
        return ":green[:material/check: **Right.**]"
    return f":orange[**The result:** {escape(answer)}.]"
