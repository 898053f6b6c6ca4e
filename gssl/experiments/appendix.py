"""Lists the settings that were chosen for each graph, by tuning or by hand, for the appendix of a sweep's table."""

from operator import itemgetter

from gssl.experiments.planning import assignments, with_details
from gssl.experiments.search import OVERLAP
from gssl.experiments.space import in_words
from gssl.experiments.summary import AggregateResult, grouped
from gssl.figures.words import listed

HEADER = ("Method", "Graph", "Chosen settings")
SEARCHED = "(searched)"


def _choices(result: AggregateResult) -> dict[str, str]:
    """Returns a result's chosen settings as text. If each seed had its own search, the keys name the seeds."""
    texts = {f"seed {run.seed}": ", ".join(assignments(run.chosen)) for run in result.runs if run.chosen}
    return texts if len(set(texts.values())) > 1 else dict(zip([""], texts.values(), strict=False))


def chosen_settings(result: AggregateResult) -> str:
    """Returns a result's chosen settings in the form that follows the colon of a variant's name."""
    return "; ".join(f"{seed}: {text}" if seed else text for seed, text in _choices(result).items())


def _space_text(results: list[AggregateResult]) -> str:
    """Lists the values that were searched for one method. Where they differ between graphs, it names the graphs."""
    spaces = [(one.run.graph, one.run.search.space) for one in results if one.run.search]
    parts = []
    for name in dict.fromkeys(name for _, space in spaces for name in space):
        graphs = grouped([(graph, in_words(space[name])) for graph, space in spaces if name in space], itemgetter(1))
        ways = [
            with_details(f"{{{values}}}", [graph for graph, _ in own if len(own) < len(spaces)])
            for values, own in graphs.items()
        ]
        parts.append(f"{name} {' or '.join(ways)}")
    return "; ".join(parts)


def rows(results: list[AggregateResult]) -> list[tuple[str, str, str]]:
    """Returns the cells under `HEADER`, method by method. There are none if all graphs had the same settings."""
    several_protocols = len({result.run.protocol for result in results}) > 1
    found = []
    for title, own in grouped(results, lambda result: result.method_title).items():
        found += [
            (title, with_details(result.run.graph, [result.run.protocol * several_protocols, seed]), text)
            for result in own
            for seed, text in _choices(result).items()
        ]
        found += [(title, SEARCHED, space)] if (space := _space_text(own)) else []
    return found


def caption(results: list[AggregateResult]) -> str:
    tuned = any(result.run.search for result in results)
    searched = " In braces are the values that were searched; a setting without them was set by hand."
    return f"Settings chosen for each graph; all others are the preset's.{searched * tuned}"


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
