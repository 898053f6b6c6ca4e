"""Draws and words how well each embedding's classifier finds the rarest class."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from gssl.analysis.ranking import RECALLS, Ranking
from gssl.figures.marks import Trace, shortened
from gssl.figures.theme import NEUTRAL, in_sentence, plain, series_colours, titled


def precision_recall(rankings: Mapping[str, Ranking], class_names: Sequence[str]) -> go.Figure:
    """Draws each precision-recall curve beside chance, with a diamond for the predicted classes."""
    first, hover = next(iter(rankings.values())), "precision %{y:.1%} at recall %{x:.1%}"
    marker = {"mode": "markers", "showlegend": False, "cliponaxis": False}
    traces = [_line("chance", NEUTRAL, [0, 1], [first.chance] * 2, "precision %{y:.1%}", "dot")]
    for (name, own), colour in zip(rankings.items(), series_colours(rankings), strict=True):
        point = _line(f"{name}, as predicted", colour, [own.recall], [own.precision], hover)
        traces.append(_line(name, colour, RECALLS, own.precisions, hover))
        traces.append(point | marker | {"marker": {"color": colour, "size": 11, "symbol": "diamond"}})
    x, y = ({"range": [0, 1.02], "tickformat": ".0%", "title": {"text": title}} for title in ("Recall", "Precision"))
    return titled(f"<b>Finding “{plain(shortened(class_names[first.label]))}”</b> · ◆ as predicted", traces, x, y)


def top_k(rankings: Mapping[str, Ranking], class_names: Sequence[str]) -> go.Figure:
    """Draws how many of the k that rank highest are in the class, beside chance."""
    first, hover = next(iter(rankings.values())), "%{y:.1f} of the top %{x:,}"
    traces = [_line("chance", NEUTRAL, first.sizes, first.chance * first.sizes, hover, "dot")]
    for (name, own), colour in zip(rankings.items(), series_colours(rankings), strict=True):
        traces.append(_line(name, colour, own.sizes, own.hits, hover))
    x = {"type": "log", "dtick": 1, "title": {"text": "k, likeliest first"}}
    y = {"rangemode": "tozero", "title": {"text": f"In the class “{plain(shortened(class_names[first.label]))}”"}}
    return titled("<b>Right among the top k</b>", traces, x, y)


def _line(name: str, colour: str, x: object, y: object, hover: str, dash: str = "solid") -> Trace:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": plain(name),
        "x": x,
        "y": y,
        "line": {"color": colour, "dash": dash},
        "hovertemplate": f"{hover}<extra></extra>",
    }


def ranking_sentence(name: str, ranking: Ranking, class_names: Sequence[str], noun: str) -> str:
    """Gives the average precision, and how many of the top k are right, with as many as the class has members."""
    hits = f"{ranking.top_hits:,.1f}".removesuffix(".0") + " on average" * (ranking.splits > 1)
    top = f"{ranking.members:,} test {noun}s that rank" if ranking.members > 1 else f"one test {noun} that ranks"
    return (
        f"With {in_sentence(name)}, average precision for the class “{class_names[ranking.label]}” is "
        f"{ranking.average_precision:.1%}, against {ranking.chance:.1%} by chance. "
        f"Of the {top} highest, {hits} {'is' if hits == '1' else 'are'} right."
    )
