"""`gssl prepare` computes all that lessons need, so that a lecture needs no network and no training."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from gssl.errors import GsslError
from gssl.jobs.job import Job, Progress, Watcher
from gssl.runs.loading import Download, find_graph
from gssl.runs.train import Train
from gssl.store.ownership import HOST, Ownership
from gssl.views.embeddings.jobs import Umap
from gssl.views.lessons.checks import check_plans
from gssl.views.lessons.figures import Scene, scene_of
from gssl.views.lessons.jobs import StepPlan, is_available, recipe_of
from gssl.views.lessons.placeholders import Conclusion, Placeholders, conclude
from gssl.views.lessons.reading import Course, built_in_course
from gssl.views.lessons.schema import Lesson, Step
from gssl.views.lessons.slips import under
from gssl.views.lessons.walkthroughs import WalkthroughPlan, plan_walkthrough
from gssl.views.walkthrough import jobs as walkthrough_jobs
from gssl.views.walkthrough.schema import Training


@dataclass(frozen=True)
class ComputedStep:
    """All that a step shows at one choice of its control."""

    story: str
    question: str
    caption: str
    conclusion: Conclusion
    plan: StepPlan | None
    scene: Scene | None
    walkthrough: WalkthroughPlan | None
    training: Training | None  # of the walkthrough
    trained: int  # the number of runs that were not stored before


def fetch_graphs(lessons: Iterable[Lesson], watch: Watcher) -> dict[str, str]:
    """Downloads each step's first graph if it has a stand-in, and returns why that failed, by the graph's name."""
    preferred = (graphs[0] for graphs in _graph_lists(lessons) if len(graphs) > 1)
    not_fetched = {}
    for name in dict.fromkeys(recipe.name for recipe in map(recipe_of, preferred) if recipe):
        try:
            Download(name=name).get(watch)
        except GsslError as error:
            not_fetched[name] = str(error)
    return not_fetched


def check_lesson(lesson: Lesson, watch: Watcher) -> None:
    """Plans every step without training it, and refuses the first slip with its file and line."""
    with lesson.locating_slips():
        check_plans(lesson, lambda job: job.get(watch))


def _checked(course: Course, watch: Watcher) -> Course:
    """Returns the course with the lessons that fail `check_lesson` among its slips."""
    result = Course(slips=dict(course.slips))
    for name, lesson in course.lessons.items():
        try:
            check_lesson(lesson, watch)
            result.lessons[name] = lesson
        except GsslError as error:
            result.slips[name] = str(error)
    return result


def compute_lesson(lesson: Lesson, watch: Watcher) -> list[dict[str, ComputedStep]]:
    """Trains and draws every step at every choice. Returns each step's results by choice."""
    computed: list[dict[str, ComputedStep]] = []
    for index, step in enumerate(lesson.steps):
        watch(Progress(message=step.title, fraction=index / len(lesson.steps)))
        with lesson.locating_slips(), under("steps", index):
            computed.append({choice: _compute_step(step, choice) for choice in step.setups})
    return computed


def _compute_step(step: Step, choice: str) -> ComputedStep:
    setup = step.setups[choice]
    values = Placeholders(step, choice, Job.get)
    plan = values.plan() if setup.view else None
    trained = 0
    for spec in plan.specs.values() if plan else ():
        Ownership(spec.run_id).keep(HOST)
        trained += Train(spec=spec).execute()
    walkthrough = plan_walkthrough(setup, Job.get) if setup.walkthrough else None
    return ComputedStep(
        story=values.fill(step.story, "story"),
        question=values.fill(step.question, "question"),
        caption=values.fill(step.caption, "caption"),
        conclusion=conclude(step, choice, values),
        plan=plan,
        scene=scene_of(plan) if plan else None,
        walkthrough=walkthrough,
        training=walkthrough_jobs.Train(state=walkthrough.state).get() if walkthrough else None,
        trained=trained,
    )


def prepare(watch: Watcher, course: Course | None = None, report: Callable[[str], None] = print) -> dict[str, Any]:
    """Computes and keeps a course, by default the built-in one, and compiles UMAP.

    It passes each slip to `report` as soon as it is found, and goes on with the other lessons.
    Returns the counts and names that the command prints.
    """
    course = course or built_in_course()
    not_fetched = fetch_graphs(course.lessons.values(), watch)
    course = _checked(course, watch)
    slips = list(course.slips.values())
    for slip in slips:
        report(slip)
    steps = []
    for lesson in course.lessons.values():
        try:
            steps += compute_lesson(lesson, watch)
        except GsslError as error:
            slips.append(str(error))
            report(str(error))

    states = [state for step in steps for state in step.values()]
    plans = [state.plan for state in states if state.plan]
    if plans:
        watch(Progress(message="Compiling UMAP, which takes a minute the first time"))
        Umap(graph=find_graph("karate", Job.get)).compute(watch)
    graphs = (graph for graphs in _graph_lists(course.lessons.values()) for graph in graphs if is_available(graph))
    return {
        "steps": len(steps),
        "runs": len({spec.run_id for plan in plans for spec in plan.specs.values()}),
        "trained": sum(state.trained for state in states),
        "graphs": list(dict.fromkeys(graph.partition(":")[0] for graph in graphs)),
        "not_fetched": not_fetched,
        "slips": slips,
    }


def _graph_lists(lessons: Iterable[Lesson]) -> Iterator[tuple[str, ...]]:
    return (setup.graph for lesson in lessons for step in lesson.steps for setup in step.setups.values())
