"""Draws and words how well each embedding's classifier finds the rarest class."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from gssl.analysis.ranking import RECALLS, Ranking
from gssl.figures.marks import Trace, shortened
from gssl.figures.theme import NEUTRAL, Panels, csv_columns, in_sentence, plain, series_colours


def precision_recall(rankings: Mapping[str, Ranking], class_names: Sequence[str]) -> go.Figure:
    """Draws the precision-recall curves, and how many of the top k are right, each beside chance."""
    first = next(iter(rankings.values()))
    curves = [_line("chance", NEUTRAL, [0, 1], [first.chance] * 2, "precision %{y:.1%}", "dot")]
    tops = [_line("chance", NEUTRAL, first.sizes, first.chance * first.sizes, "%{y:.1f} of the top %{x:,}", "dot")]
    for (name, own), colour in zip(rankings.items(), series_colours(rankings), strict=True):
        hover = "precision %{y:.1%} at recall %{x:.1%}"
        curves.append(_line(name, colour, RECALLS, own.precisions, hover))
        marker = {"mode": "markers", "marker": {"color": colour, "size": 11, "symbol": "diamond"}, "showlegend": False}
        point = _line(f"{name}, as predicted", colour, [own.recall], [own.precision], hover)
        curves.append(point | marker | {"cliponaxis": False})
        columns = csv_columns({"k": "x", "Right among the top k": "y"})
        tops.append(_line(name, colour, own.sizes, own.hits, "%{y:.1f} of the top %{x:,}") | columns)
    tops[0] |= csv_columns({"k": "x", "Right among the top k": "y"})

    wanted, share = plain(shortened(class_names[first.label])), {"range": [0, 1.02], "tickformat": ".0%"}
    panels = Panels(1, 2, column_gap=0.09)
    recall, precision = (share | {"title": {"text": title}} for title in ("Recall", "Precision"))
    panels.add(f"<b>Finding “{wanted}”</b> · ◆ as predicted", curves, recall, precision)
    k = {"type": "log", "dtick": 1, "title": {"text": "k, likeliest first"}}
    panels.add("<b>Right among the top k</b>", tops, k, {"rangemode": "tozero", "title": {"text": "Right"}})
    return panels.figure()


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
        f"With {in_sentence(name)}, average precision for “{class_names[ranking.label]}” is "
        f"{ranking.average_precision:.1%}, against {ranking.chance:.1%} by chance. "
        f"Of the {top} highest, {hits} {'is' if hits == '1' else 'are'} right."
    )
