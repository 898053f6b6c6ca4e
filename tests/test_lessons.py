"""Each sentence of a built-in lesson is true of what is on view, and `gssl prepare` leaves nothing to compute."""

import os
import re

import numpy as np
import pytest

from gssl.errors import GsslError
from gssl.jobs.job import Job, unwatched
from gssl.runs.graph_jobs import GraphStatistics
from gssl.runs.run import finished_runs
from gssl.runs.spec import plan
from gssl.runs.train import Train
from gssl.server import workers
from gssl.store.ownership import Ownership
from gssl.views.lessons import jobs as lesson_jobs
from gssl.views.lessons import preparing
from gssl.views.lessons.checks import names_used
from gssl.views.lessons.figures import scene_of
from gssl.views.lessons.markup import to_html
from gssl.views.lessons.placeholders import Placeholders
from gssl.views.lessons.reading import Course, built_in_course, lessons
from tests.lesson_meanings import check
from tests.pages import labelled, settled, texts, visit

DATA = os.environ.get("GSSL_DATA", "")
STEPS = [step for lesson in lessons().values() for step in lesson.steps]
# The answers that each lesson is built around, on its built-in graphs. Links name these lessons and steps.
ANSWERS = {
    "homophily": ["More often", "No preference", "Yes, it does"],
    "dgmae": ["Worse", "More similar", "Higher"],
    "simrank": ["Its SimRank nodes", "More often", "It raises it"],
    "cur-mgae": ["The easiest", "More", "About the same"],
    "caligcl": ["Lower", "Those of one class", "Lower"],
    "hetegcd": ["The neighbours' classes", "Higher", "Lower"],
    "mixer": ["The smoothed features", "The node's own features", "Higher", "About the same"],
}


@pytest.fixture(autouse=True)
def no_real_graphs_and_little_clustering(monkeypatch):
    monkeypatch.setattr("gssl.analysis.clustering.KMEANS_STARTS", 1)  # no lesson shows a clustering score
    monkeypatch.delenv("GSSL_DATA", raising=False)


def prose(test):
    """Returns the HTML of a lesson's own text on the page, and the page's Markdown."""
    return " ".join(element.proto.body for element in test.get("html")) + texts(test)


def inline(text):
    return to_html(text).strip().removeprefix("<p>").removesuffix("</p>")


def test_every_sentence_is_true_of_any_numbers_at_every_choice():
    assert not built_in_course().slips and list(lessons()) == list(ANSWERS)
    rng, levels = np.random.default_rng(0), [0, 0.1, 0.5, 0.5, 0.504, 0.52, 0.53, 0.57, 0.9, 1]
    for step in STEPS:
        said = set()
        for choice in step.setups:
            values = Placeholders(step, choice, Job.get)
            names = sorted({name for _, name, _ in names_used(step)} - set(values))
            for drawn in rng.choice(levels, (200, len(names))).tolist():
                values.update(zip(names, drawn, strict=True))
                conclusion = check(step, values, choice)
                said |= {conclusion.answer, *conclusion.notes}
        assert said == {*step.options, *(note.say for note in step.notes)}, step.title
        fixed = " ".join([step.title, step.story, step.question, step.result, step.moral, step.caption, *said])
        assert not re.search(r"\d", re.sub("{.*?}", "", fixed)), f"{step.title} has a number that is not computed"


def short_unless_stored(method, graph, get, settings, **task):
    spec = plan(method, graph, get, settings=settings, **task)
    if Train(spec=spec).done or not spec.epochs:
        return spec
    return plan(method, graph, get, settings=settings | {"epochs": 4}, **task)


def trained(step, choice):
    values = Placeholders(step, choice, Job.get)
    for spec in values.plan().specs.values():
        Train(spec=spec).execute()
    return values


def check_story(story, graph):
    """Checks that what a story says of the edges is what the graph measures."""
    found = GraphStatistics(graph=graph).get()
    assert set(re.findall(r"\d+%", story)) <= {f"{found.measures['edge'].value:.0%}"}, story
    assert set(re.findall(r"(\d+) classes", story)) <= {str(graph.classes)}, story
    others = np.sort(np.array(found.compatibility)[~np.eye(graph.classes, dtype=bool)].reshape(graph.classes, -1))
    if "just two others" in story:
        assert (np.count_nonzero(others, axis=1) == 2).all()
    if "spread evenly" in story:
        assert np.ptp(others) < 0.15
    if "few edges stay" in story:
        assert found.measures["edge"].value < 0.2


def check_charts(step, values):
    """Checks that the charts draw the numbers that the text compares."""
    traces = [trace for figure in scene_of(values.plan()).figures.values() for trace in figure.to_dict()["data"]]
    compared = [values[name] for name in step.compare]
    if values.setup.view == "cross-class":
        assert set(compared) <= {value for trace in traces if trace["type"] == "bar" for value in trace["y"]}
    if values.setup.view == "confusion":  # of the validation nodes, while the text compares test scores
        matrices = [trace["z"] for trace in traces if trace["type"] == "heatmap"]
        for matrix, run in zip(matrices, values.plan().runs_by_title().values(), strict=True):
            recorded = lesson_jobs.panels_at(run, run.last_epoch)["Where each class ends up"]
            assert np.allclose(matrix, [row.y for row in recorded.series.values()], atol=1e-3)
        first, second = (np.trace(matrix) for matrix in matrices)
        assert (first > second) == (compared[0] > compared[1])


@pytest.mark.parametrize("name", ANSWERS)
def test_the_page_is_true_at_every_choice_and_the_prediction_is_final(name, figures, monkeypatch):
    """The prediction's own setting is trained in full beforehand, and the page trains the others for a few epochs."""
    for number, (step, answer) in enumerate(zip(lessons()[name].steps, ANSWERS[name], strict=True), start=1):
        figures.clear()
        monkeypatch.setattr(lesson_jobs, "plan", plan)
        trained(step, step.control.first_choice)
        test = visit("lessons", lesson=name, step=str(number))
        assert not test.error and not figures and not (step.moral and inline(step.moral) in prose(test))
        test.button(f"option-{step.options.index(answer)}").click()
        assert "Right." in texts(settled(test)) and figures
        assert all(test.button(f"option-{index}").disabled for index in range(3))
        monkeypatch.setattr(lesson_jobs, "plan", short_unless_stored)
        for choice in step.setups:
            test.session_state["selection"].options["choice"] = choice
            shown = prose(settled(test))
            values = Placeholders(step, choice, Job.get)
            story = values.fill(step.story)
            conclusion = check(step, values, choice)
            predicted_for = choice == step.control.first_choice
            feedback = "Right." if predicted_for else f"In this setting:** {conclusion.answer}."
            assert all(text in shown for text in (inline(story), feedback, inline(conclusion.result)))
            assert [note.say for note in step.notes if inline(note.say) in shown] == conclusion.notes
            assert ("Right." in shown) == predicted_for
            check_story(story, values.plan().graph)
            check_charts(step, values)


@pytest.mark.real_graphs
def test_stories_are_true_of_the_real_graphs(monkeypatch):
    monkeypatch.setenv("GSSL_DATA", DATA)
    for step in STEPS:
        for choice in (choice for choice, setup in step.setups.items() if len(setup.graph) > 1):
            values = Placeholders(step, choice, Job.get)
            assert values.plan().graph.name.startswith(("cora", "texas"))
            check_story(values.fill(step.story), values.plan().graph)
            if not values.plan().specs:
                check(step, values, choice)


def test_blurring_is_told_from_a_shared_offset(monkeypatch):
    """GraphMAE's plain cosine is high for every pair, and its centred cosine for linked ones alone."""
    monkeypatch.setattr(lesson_jobs, "plan", short_unless_stored)
    values = trained(lessons()["dgmae"].steps[1], "Start")
    assert abs(values["graphmae random across"]) < 0.05
    assert values["graphmae linked across"] > 0.2 + values["raw linked across"]


def test_after_prepare_a_lesson_needs_no_job_and_says_that_it_is_stored(figures, monkeypatch, two_repeats):
    course = Course({"simrank": lessons()["simrank"]})
    done = preparing.prepare(unwatched, course)
    assert (done["runs"], done["trained"], list(done["not_fetched"])) == (4, 4, ["texas"])
    assert all(Ownership(run.id).keepers() for run in finished_runs())
    assert preparing.prepare(unwatched, course)["trained"] == 0

    def refuse(job, visitor):
        raise GsslError(f"{type(job).__name__} was not prepared")

    monkeypatch.setattr(workers.jobs, "submit", refuse)
    for number, step in enumerate(lessons()["simrank"].steps, start=1):
        test = visit("lessons", lesson="simrank", step=str(number))
        assert not test.error
        labelled(test.button, step.options[2]).click().run()
        for choice in step.setups:
            test.session_state["selection"].options["choice"] = choice
            feedback = "The result:" if choice == step.control.first_choice else "In this setting:"
            assert not settled(test).error and feedback in texts(test)
    assert "Stored" in texts(test) and Train(spec=finished_runs()[0].spec).done
