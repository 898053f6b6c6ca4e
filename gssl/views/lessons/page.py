"""A step has its story and question on the left. On the right is its walkthrough and, once answered, its result."""

from collections.abc import Mapping
from weakref import WeakSet

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gssl.errors import GsslError
from gssl.runs.train import Train
from gssl.server import visitors
from gssl.server.workers import jobs
from gssl.ui.chart import chart
from gssl.ui.options import linked, set_option
from gssl.ui.run_view import LIVE_BADGE, result_badge
from gssl.ui.selection import Selection, selection
from gssl.ui.text import escape, refusals_shown, say, title
from gssl.ui.training import start_runs
from gssl.ui.waiting import need, obtain
from gssl.views.lessons.checks import check_plans
from gssl.views.lessons.figures import Scene, check_fit, scene_of
from gssl.views.lessons.jobs import StepPlan
from gssl.views.lessons.markup import to_html
from gssl.views.lessons.placeholders import Placeholders, conclude
from gssl.views.lessons.reading import Course
from gssl.views.lessons.schema import Control, Lesson, Setup, Step
from gssl.views.lessons.slips import under
from gssl.views.lessons.walkthroughs import TRAINING_STAGE, plan_walkthrough
from gssl.views.walkthrough import jobs as walkthrough_jobs
from gssl.views.walkthrough.page import link_options
from gssl.views.walkthrough.player import player

LESSON_LIST = ("", 1)  # in place of a lesson's name and a step's number
SHOW_ANSWER = "Show the answer"
_HEADLINE = "font-size: 1.125rem; font-weight: 600; line-height: 1.25"
_without_slips: WeakSet[Lesson] = WeakSet()


def go_to(lesson: str, step: int) -> None:
    set_option("lesson", lesson)
    set_option("step", step, 1)
    set_option("choice", "")


def _predict(key: str, prediction: str) -> None:
    st.session_state["answers"].setdefault(key, prediction)  # a second click may arrive before the buttons lock
    set_option("choice", "")


def lesson_list(own: Course, built_in: Mapping[str, Lesson]) -> None:
    """Lists a lecturer's own lessons and their slips, above the built-in ones."""
    title("Lessons for this course" if own.lessons or own.slips else "Lessons of a few minutes each")
    say("At each step you predict what will happen, and then see a real result.")
    slips = st.container()
    for slip in own.slips.values():
        slips.error(escape(slip), icon=":material/error:")
    if own.lessons:
        _lesson_cards(own.lessons, primary=True)
        st.markdown("##### More lessons", anchors=False)
    _lesson_cards(built_in, primary=not own.lessons)
    for lesson in own.lessons.values():  # this comes last, since it may wait for a graph
        if lesson not in _without_slips:
            try:
                with lesson.locating_slips():
                    check_plans(lesson, obtain)
                _without_slips.add(lesson)
            except GsslError as error:
                slips.error(escape(error), icon=":material/error:")


def _lesson_cards(lessons: Mapping[str, Lesson], primary: bool) -> None:
    with st.grid(3, min_column_width=300):
        for number, (name, lesson) in enumerate(lessons.items(), start=1):
            with st.container(border=True, height="stretch"):
                st.markdown(f":violet[Lesson {number}]  \n**{escape(lesson.title)}**")
                _prose(lesson.summary)
                st.space("stretch")
                first = primary and number == 1
                st.button(
                    "Begin",
                    key=f"begin-{name}",
                    type="primary" if first else "secondary",
                    on_click=go_to,
                    args=(name, 1),
                )


def lesson_step(lessons: Mapping[str, Lesson], name: str, number: int) -> None:
    """Shows a step of the lesson called `name`. Steps are numbered from 1, and Next goes on through `lessons`."""
    lesson = lessons[name]
    step = lesson.steps[number - 1]
    key = f"{name}-{number}"
    prediction = st.session_state.setdefault("answers", {}).get(key)
    if prediction not in (step.options or [SHOW_ANSWER]):  # the file may have been edited since
        st.session_state["answers"].pop(key, None)
        prediction = None
    revealed = prediction is not None or not step.question
    with st.container(horizontal=True, vertical_alignment="center"):
        title(escape(step.title))
        st.markdown(f":gray[{escape(lesson.title)} · {number} of {len(lesson.steps)}]", width="content")
        st.button("All lessons", type="tertiary", icon=":material/list:", on_click=go_to, args=LESSON_LIST)

    left, right = st.columns([3, 7], gap="large")
    toolbar = right.container(horizontal=True, vertical_alignment="center")
    choice = step.control.first_choice
    if revealed and step.control.label:
        with toolbar:
            choice = _control(step.control)
    with left:
        text = st.container()
        options = st.container(gap="xsmall")
        with options:
            _option_buttons(step, key, prediction)
        _back_and_next(lessons, name, number, revealed)

    with right, refusals_shown(), lesson.locating_slips(), under("steps", number - 1):
        values = Placeholders(step, choice, obtain)
        with text:
            _prose(values.fill(step.story, "story"))
            _prose(values.fill(step.question, "question"), "font-weight: 600")
        if revealed:
            answer = _revealed(step, key, choice, values, toolbar)
            with options:
                if prediction and step.options:
                    st.markdown(_feedback(step.control, choice, prediction, answer))
                else:
                    _prose(answer, "padding-block: 0.5rem")
        elif values.setup.walkthrough:
            with st.container():  # the button goes below it, so that the graph fits a projector
                _walkthrough(values.setup, key, right.container(horizontal=True))
        else:
            with st.container(border=True, height=480, horizontal_alignment="center", vertical_alignment="center"):
                hint = ":gray[:material/visibility_off: Make your prediction, and the result appears here.]"
                st.markdown(hint, width="content")


def _prose(text: str, style: str = "") -> None:
    """Shows a lesson's simple Markdown. Streamlit's own would also fetch images."""
    if text.strip():
        html = to_html(text).replace("<p>", f'<p style="{style}">').replace("<a ", '<a style="color: inherit" ')
        st.html(f'<div style="margin-bottom: -1rem; overflow-wrap: anywhere">{html}</div>')


def _control(control: Control) -> str:
    st.markdown(f"**{escape(control.label)}**", width="content")
    return st.segmented_control(
        escape(control.label),
        list(control.values),
        format_func=escape,
        required=True,
        label_visibility="collapsed",
        **linked("choice", control.values, control.first_choice),
    )


def _option_buttons(step: Step, key: str, prediction: str | None) -> None:
    if not step.question:
        return
    for index, text in enumerate(step.options or [SHOW_ANSWER]):
        radio = f"radio_button_{'checked' if text == prediction else 'unchecked'}"
        st.button(
            escape(text),
            key=f"option-{index}",
            icon=f":material/{radio if step.options else 'visibility'}:",
            width="stretch",
            disabled=prediction is not None,
            on_click=_predict,
            args=(key, text),
        )


def _back_and_next(lessons: Mapping[str, Lesson], name: str, number: int, revealed: bool) -> None:
    steps = [(other, index + 1) for other, lesson in lessons.items() for index in range(len(lesson.steps))]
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
            type="primary" if revealed else "secondary",
            on_click=go_to,
            args=after,
        )


def _revealed(step: Step, key: str, choice: str, values: Placeholders, toolbar: DeltaGenerator) -> str:
    """Shows the step's result at this choice of the control, and returns the right answer."""
    setup = values.setup
    back_to_walkthrough = setup.view and setup.walkthrough and toolbar.toggle("How it works", key=f"how-{key}")
    scene = None
    if setup.view:
        check_fit(values.plan())
        _wait_for_runs(values.plan())
        scene = scene_of(values.plan())
    conclusion = conclude(step, choice, values)
    if back_to_walkthrough:
        _walkthrough(setup, key, toolbar)
        return conclusion.answer

    _prose(conclusion.result or escape(scene.sentence if scene else ""), _HEADLINE)
    if scene:
        _charts(values.plan(), scene, f"{key} {choice}", toolbar)
    elif setup.walkthrough:
        _walkthrough(setup, key, toolbar)
    _prose(" ".join(conclusion.notes))
    _prose(f"{conclusion.moral} {values.fill(step.caption, 'caption')}".strip(), "opacity: 0.7")
    return conclusion.answer


def _charts(plan: StepPlan, scene: Scene, revision: str, toolbar: DeltaGenerator) -> None:
    toolbar.space("stretch")
    if plan.specs:
        toolbar.markdown(result_badge([spec.run_id for spec in plan.specs.values()]), width="content")
    can_open = plan.graph.listed or plan.graph.name.partition(":")[0] in visitors.library().graphs()
    if can_open and _full_page_button(toolbar):
        chosen = Selection(plan.graph.name)
        chosen.choose_runs([spec.run_id for spec in plan.specs.values()])
        st.session_state.pop("request", None)  # the Train form then follows the run
        _open_page(scene.page, chosen, scene.options)
    columns = st.columns(scene.relative_widths, gap="small")
    for index, (alt, figure) in enumerate(scene.figures.items()):
        with columns[index]:
            chart(figure, f"lesson-{index}", alt, scene.height, revision, subject=plan.subject)


def _walkthrough(setup: Setup, key: str, toolbar: DeltaGenerator) -> None:
    plan = plan_walkthrough(setup, obtain)
    toolbar.space("stretch")
    if _full_page_button(toolbar):
        _open_page("walkthrough", Selection(selection().graph), link_options(plan.state, plan.stage))
    job = walkthrough_jobs.Train(state=plan.state)
    training = need(job) if job.done or plan.stage == TRAINING_STAGE else None
    player(plan.walkthrough, f"walkthrough-{key}", stage=plan.stage, node=plan.node, training=training)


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


def _full_page_button(toolbar: DeltaGenerator) -> bool:
    return toolbar.button("Open the full page", type="tertiary", icon=":material/open_in_new:")


def _open_page(page: str, chosen: Selection, options: Mapping[str, str]) -> None:
    """Opens another page on this selection, and keeps the student's place in the lesson."""
    place = {name: selection().options.get(name, "") for name in ("lesson", "step", "choice")}
    chosen.options |= {**options, **place}
    st.session_state["selection"] = chosen
    st.switch_page(f"pages/{page}.py")


def _feedback(control: Control, choice: str, prediction: str, answer: str) -> str:
    """Marks the prediction, but only at the choice that it was made for."""
    if choice != control.first_choice:
        made_for = escape(f"{control.label}: {control.first_choice}")
        return f":blue[**In this setting:** {escape(answer)}.]  \n:gray[Your prediction was for {made_for}.]"
    if prediction == answer:
        return ":green[:material/check: **Right.**]"
    return f":orange[**The result:** {escape(answer)}.]"
