"""Lists the settings that were chosen for each graph, by tuning or by hand, for the appendix of a sweep's table."""

from gssl.experiments.planning import PlannedRun, assignments, with_details
from gssl.experiments.search import OVERLAP
from gssl.experiments.space import in_words
from gssl.experiments.summary import AggregateResult
from gssl.figures.words import listed

HEADER = ("Method", "Graph", "Chosen settings")


def _settings_text(run: PlannedRun, with_space: bool) -> str:
    space = run.search.space if run.search and with_space else {}
    searched = (f" [{in_words(space[name])}]" if name in space else "" for name in run.chosen)
    return ", ".join(map(str.__add__, assignments(run.chosen), searched))


def _choices(result: AggregateResult, with_space: bool) -> dict[str, str]:
    """Returns a result's chosen settings as text. If each seed had its own search, the keys name the seeds."""
    texts = {f"seed {run.seed}": _settings_text(run, with_space) for run in result.runs if run.chosen}
    return texts if len(set(texts.values())) > 1 else dict(zip([""], texts.values(), strict=False))


def chosen_settings(result: AggregateResult) -> str:
    """Returns a result's chosen settings in the form that follows the colon of a variant's name."""
    return "; ".join(f"{seed}: {text}" if seed else text for seed, text in _choices(result, False).items())


def rows(results: list[AggregateResult]) -> list[tuple[str, str, str]]:
    """Returns the cells under `HEADER`, method by method. There are none if all graphs had the same settings."""
    titles = list(dict.fromkeys(result.method_title for result in results))
    several_protocols = len({result.run.protocol for result in results}) > 1
    return [
        (result.method_title, with_details(result.run.graph, [result.run.protocol * several_protocols, seed]), text)
        for result in sorted(results, key=lambda result: titles.index(result.method_title))
        for seed, text in _choices(result, True).items()
    ]


def caption(results: list[AggregateResult]) -> str:
    tuned = any(result.run.search for result in results)
    brackets = " In square brackets are the values that were searched; a setting without them was set by hand."
    return f"Settings chosen for each graph; all others are the preset's.{brackets * tuned}"


def tuning_note(results: list[AggregateResult]) -> str:
    """Says how the methods were tuned, for a table's caption, or is empty if none was."""
    tuned = [result for result in results if result.run.search]
    if not tuned:
        return ""
    budgets = sorted({run.search.trials for result in tuned for run in result.runs if run.search})
    others = dict.fromkeys(result.method_title for result in results if result.spec and result not in tuned)
    validations = (score for result in tuned for score in result.seed_scores(name="validation").scores)
    sentences = [
        f"Tuned on validation data with {' or '.join(map(str, budgets))} trials for each method on each graph, "
        "and scored on seeds that no trial used.",
        f"Not tuned: {listed(list(others))}." if others else "",
        OVERLAP if any(len(score.values) > 1 for score in validations) else "",
    ]
    return " ".join(filter(None, sentences))
