"""Words what a mix scores, what its signals are worth, and how it changes with homophily."""

from collections.abc import Mapping, Sequence

from gssl.analysis.mixer.signals import SIGNALS, Weights, shares
from gssl.analysis.score import RESAMPLED
from gssl.data.stored import GraphRef
from gssl.figures.words import counted, listed
from gssl.runs.run import Run
from gssl.tasks.nodes import NodeClassification
from gssl.views.mixer.jobs import BestMix, DialStop, Importance, Picture
from gssl.views.mixer.weights import BASELINE, RUN_SIGNAL

SOLVED = 0.97  # above this score nearly any mix does as well, so the shares say little
NAMED_SHARE = 0.1  # a sentence leaves out the signals below it


def metric_name(graph: GraphRef) -> str:
    return NodeClassification.metric(graph)[1]


def signal_titles(run: Run | None = None) -> dict[str, str]:
    """Returns every signal's title by its name. A run's embedding goes by its method."""
    return {name: run.spec.title if run and name == RUN_SIGNAL else about.title for name, about in SIGNALS.items()}


def mix_title(weights: Weights) -> str:
    """Names a mix by its signals, each with its weight unless that is 1."""
    parts = (SIGNALS[name].title + f" at {weight:g}" * (weight != 1) for name, weight in weights.items())
    return " + ".join(parts) or "No signal"


def why_unscored(graph: GraphRef) -> str:
    if graph.graphs:
        return f"In {graph.name} the classes belong to whole graphs, so a mix of its nodes' signals has no score."
    return f"{graph.name} has too few labelled nodes to score a mix on: that takes two classes, and a few of each."


def _against(score: float, baseline: float) -> str:
    """Words the gap between two scores as they are printed."""
    gap = round(100 * score, 1) - round(100 * baseline, 1)
    return f"{abs(gap):.1f} points {'above' if gap > 0 else 'below'}" if gap else "level with"


def mix_sentence(graph: GraphRef, picture: Picture, weights: Weights) -> str:
    """Says what a mix scores on a graph, or why it has no score."""
    if not picture.validated:
        return why_unscored(graph)
    if not any(name in weights for name in picture.signals):
        return f"No signal of {graph.name} is on, so the classifier can only guess, and scores {picture.score:.1%}."
    own = f"{SIGNALS[BASELINE].title.lower()} alone"
    majority = f"Always answering the commonest class scores {picture.majority:.1%}."
    if weights == {BASELINE: 1}:
        return f"On {graph.name}, {own} score {picture.score:.1%}. {majority}"
    gap = _against(picture.score, picture.baseline)
    return f"On {graph.name} this mix scores {picture.score:.1%}, {gap} {own}. {majority}"


def drawn_nodes(graph: GraphRef, picture: Picture) -> str:
    """Says which nodes a picture shows, and how it places them."""
    drawn, among = len(picture.points), picture.validated if picture.corners else graph.nodes
    nodes = (f"{drawn:,} of " if drawn < among else "") + counted(
        among, "validation node" if picture.corners else "node"
    )
    if not picture.corners:
        return f"PCA of {nodes}" + (", coloured by their graph's class" if graph.graphs else "")
    return f"{nodes}{f' of {picture.splits} splits' * (picture.splits > 1)}, placed by prediction"


def _largest_shares(weights: Weights, titles: Mapping[str, str]) -> str:
    ranked = sorted(shares(weights).items(), key=lambda item: -item[1])
    named = [item for item in ranked[:3] if item[1] >= NAMED_SHARE] or ranked[:1]
    return listed([f"{share:.0%} “{titles[name]}”" for name, share in named])


def best_sentence(graph: GraphRef, best: BestMix, titles: Mapping[str, str]) -> str:
    """Gives the best mix's largest shares and its test score."""
    splits = "" if best.test.over == RESAMPLED else f" over {best.test.over}"
    return (
        f"The best mix for {graph.name} is {_largest_shares(best.weights, titles)}. "
        f"Its test {best.metric} is {best.test.mean:.1%}{splits}, against {best.against}."
    )


def run_sentence(run: Run, found: Importance) -> str:
    """Answers whether a run's embedding knows anything that the simple signals do not."""
    title, gain = run.spec.title, found.lost
    if gain.low == gain.high == 0:
        answer = f"No sign that {title} knows more than the simple signals: adding it leaves the score as it is."
    else:
        verdict = f"{title} knows something that" if gain.low > 0 else f"No sign that {title} knows anything that"
        answer = f"{verdict} the simple signals do not: adding it gives {gain} on validation nodes."
    if run.spec.task.uses_labels:
        return f"{answer} It chose its weights on those nodes' labels, which flatters it."
    return f"{answer} If it was trained on these labels, that flatters it." if run.spec.added_embedding else answer


def importance_sentence(found: Mapping[str, Importance], best: Weights, titles: Mapping[str, str]) -> str:
    """Names the strongest signal, and those that the others cannot stand in for."""
    strongest = max(found, key=lambda name: found[name].alone)
    alone = f"Alone, “{titles[strongest]}” scores highest, at {found[strongest].alone:.1%}."
    needed = sorted((name for name in found if found[name].lost.low > 0), key=lambda name: -found[name].lost.mean)
    if needed:
        costs = listed([f"“{titles[name]}” ({100 * found[name].lost.mean:.1f} points)" for name in needed])
        return f"{alone} The others cannot make up for {costs}."
    heaviest = max(best, key=best.__getitem__)
    return (
        f"{alone} No signal is clearly missed: “{titles[heaviest]}” has {shares(best)[heaviest]:.0%} of the best mix, "
        f"and adds {found[heaviest].lost} to a mix of the others."
    )


def dial_sentence(stops: Sequence[DialStop]) -> str:
    """Names the signal whose share grows most along the dial, and says where the edges add least."""
    telling = [stop for stop in stops if stop.score < SOLVED]
    first, *_, last = telling if len(telling) > 1 else stops
    name = max(last.shares, key=lambda name: last.shares[name] - first.shares.get(name, 0))
    least = min(stops, key=lambda stop: stop.score)
    return (
        f"From homophily {first.homophily:g} to {last.homophily:g}, “{SIGNALS[name].title}” gains most, from "
        f"{first.shares.get(name, 0):.0%} of the mix to {last.shares[name]:.0%}. The score is lowest at "
        f"{least.homophily:g}, {_against(least.score, least.without_edges)} that without edges."
    )
