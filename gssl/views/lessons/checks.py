"""These checks find a lesson's slips before anything trains. `check_names` needs no job, and `check_plans` does."""

from collections.abc import Iterator
from functools import partial

from gssl.errors import choose
from gssl.jobs.job import Getter
from gssl.library.imports import Library
from gssl.methods import registry
from gssl.methods.card import PRESETS
from gssl.settings import split_options
from gssl.tasks.spec import all_tasks
from gssl.views.lessons.figures import VIEWS, check_fit
from gssl.views.lessons.jobs import recipe_of
from gssl.views.lessons.placeholders import Placeholders, constant, graph_numbers, parse, run_numbers, words
from gssl.views.lessons.schema import Lesson, Setup, Step, as_text
from gssl.views.lessons.slips import Keys, Slip, under
from gssl.views.lessons.walkthroughs import plan_walkthrough
from gssl.views.mixer.weights import BEST, parse_mix

_BEFORE_THE_ANSWER = ("story", "question", "caption")
MOST_MIXES = 4


def check_names(lesson: Lesson) -> None:
    """Raises a Slip at the first unknown graph, method, view or placeholder, or at keys that do not go together."""
    for index, step in enumerate(lesson.steps):
        with under("steps", index):
            _check_question(step)
            step.control.for_each_choice(partial(_check_setup, step))
            for choice in step.setups:
                _check_text(step, choice)


def check_plans(lesson: Lesson, get: Getter) -> None:
    """Raises a Slip at the first wrong setting or stage, or at a method or view that does not fit its graph."""
    for index, step in enumerate(lesson.steps):
        with under("steps", index):
            step.control.for_each_choice(partial(_check_plan, step, get))


def _check_plan(step: Step, get: Getter, choice: str) -> None:
    setup = step.setups[choice]
    if setup.graph:
        values = Placeholders(step, choice, get)
        check_fit(values.plan())
        for keys, name, _ in names_used(step):
            if name in graph_numbers():
                with under(*keys):
                    values[name]  # refuses a number that this graph does not have
    if setup.walkthrough:
        plan_walkthrough(setup, get)


def _check_question(step: Step) -> None:
    for key in ("options", "compare", "answer"):
        if getattr(step, key) and not step.question:
            raise Slip(f"{key} needs a question.", key)
    if step.options and len(set(step.options) - {""}) < max(len(step.options), 2):
        raise Slip("options must list two or more different answers.", "options")
    if step.compare and (len(step.compare) != 2 or len(step.options) != 3 or step.answer):
        message = "compare takes two numbers and three options (above, level, below), and no answer."
        raise Slip(message, "compare")
    if step.options and not step.compare:
        if not step.answer:
            raise Slip("Say which option is right, with answer or with compare.", "options")
        if step.answer not in step.options:
            raise Slip(f"answer must be one of the options: {', '.join(step.options)}.", "answer")
    for index, note in enumerate(step.notes):
        if note.at is not None and as_text(note.at) not in step.control.values:
            choices = ", ".join(step.control.values) or "this step has none"
            raise Slip(f"at must be a choice of the control: {choices}.", "notes", index, "at", word=as_text(note.at))


def _check_setup(step: Step, choice: str) -> None:
    setup = step.setups[choice]
    for graph in setup.graph:
        with under("graph", word=graph.partition(":")[0]):
            recipe_of(graph)
    for name, variant in setup.methods.items():
        with under("methods", name, word=variant.partition(":")[0]):
            choose("method", split_options(variant)[0], [*registry.names(), *Library().embedding_names()])
    with under("preset"):
        choose("preset", setup.preset, PRESETS)
    with under("task"):
        choose("task", setup.task or "nodes", all_tasks())
    if setup.view:
        _check_view(setup)
    elif setup.methods:
        raise Slip('These methods need a view, such as view = "scores".', "methods")
    if setup.panels and setup.view != "diagnostics":
        raise Slip('panels needs view = "diagnostics".', "panels")
    if setup.mixes and setup.view != "mix":
        raise Slip('mixes needs view = "mix".', "mixes")
    if len(setup.mixes) > MOST_MIXES:
        raise Slip(f"The view mix shows at most {MOST_MIXES} mixes, not {len(setup.mixes)}.", "mixes")
    for text in (text for text in setup.mixes if text != BEST):
        with under("mixes", word=text):
            parse_mix(text)
    if setup.stage and not setup.walkthrough:
        raise Slip("stage needs a walkthrough.", "stage")


def _check_view(setup: Setup) -> None:
    if setup.view == "walkthrough":
        raise Slip('The walkthrough has a key of its own, as in walkthrough = "dgmae".', "view")
    with under("view"):
        if (meant := choose("view", setup.view, VIEWS)) != setup.view:
            raise Slip(f"Unknown view {setup.view!r}. Did you mean {meant!r}?")
    view = VIEWS[setup.view]
    if not setup.graph:
        raise Slip(f'The view {setup.view} needs a graph, such as graph = "karate".', "view")
    if len(setup.methods) < view.fewest_methods:
        raise Slip(f'The view {setup.view} needs methods, such as methods = ["dgmae"].', "view")
    if len(setup.methods) > view.most_methods:
        raise Slip(f"The view {setup.view} shows one method, not {len(setup.methods)}.", "methods")


def _check_text(step: Step, choice: str) -> None:
    setup = step.setups[choice]
    known_words = words(step, choice)
    early = [*known_words, *(graph_numbers() if setup.graph else ())]
    late = list(run_numbers(setup) if setup.graph else ())
    for keys, name, needs_number in names_used(step):
        is_early = keys[0] in _BEFORE_THE_ANSWER
        if setup.view == "diagnostics" and not is_early and name not in early:
            continue  # only the run can tell what its method records
        with under(*keys, word=name):
            known = choose("placeholder", name, [*early, *late])
            if is_early and known not in early:
                raise Slip(f"{{{name}}} is a result, so it belongs in result, notes, moral or answer.")
            if needs_number and isinstance(known_words.get(known), str) and constant(str(known_words[known])) is None:
                raise Slip(f"{{{name}}} is text here, not a number.")


def names_used(step: Step) -> Iterator[tuple[Keys, str, bool]]:
    """Yields each placeholder and each compared name, with where it stands and whether it must be a number."""
    texts: dict[Keys, str] = {(key,): getattr(step, key) for key in (*_BEFORE_THE_ANSWER, "result", "moral")}
    texts["answer",] = "" if step.options else step.answer
    compared: list[tuple[Keys, str]] = [(("compare",), name) for name in step.compare]
    for index, note in enumerate(step.notes):
        texts["notes", index, "say"] = note.say
        for clause in note.comparisons:
            if len(clause) != 3 or "=" in note.when or not all(clause):
                message = 'when compares numbers with >, < or ~, as in "dgmae > raw and dgmae >~ 0.5".'
                raise Slip(message, "notes", index, "when", word=note.when)
            compared += [(("notes", index, "when"), name) for name in (clause[0], clause[2])]
    for keys, text in texts.items():
        with under(*keys):
            parts = list(parse(text))
        yield from ((keys, name, bool(form)) for _, name, form in parts if name is not None)
    yield from ((keys, name, True) for keys, name in compared if constant(name) is None)
