"""This module draws the dataset map, and says in a sentence where a graph lies on it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gssl.data.catalogue import listings
from gssl.figures.theme import ACCENT, DIFFERENT, FAINT, NEUTRAL, csv_columns, figure, plain
from gssl.views.graph.dataset_map import Place
from gssl.views.graph.homophily_figures import INFORMATIVE, SLIGHTLY_HOMOPHILIC

TICKS = (0, 0.01, 0.1, 0.25, 0.5, 1)


def _signed_sqrt(values: Any) -> Any:
    return np.sign(values) * np.sqrt(np.abs(values))


def _ticks(values: tuple[float, ...]) -> dict[str, Any]:
    return {
        "tickvals": _signed_sqrt(values).tolist(),
        "ticktext": [f"{value:g}" for value in values],
        "showgrid": False,
    }


def _point(place: Place) -> np.ndarray:
    """Returns a place's position in the figure. Square roots spread out the many graphs near the origin."""
    return _signed_sqrt([place.adjusted, place.informativeness])


def graph_map(catalogue: Mapping[str, Place], own: Mapping[str, Place]) -> go.Figure:
    """Draws the catalogue's graphs, with up to two `own` graphs highlighted. A click reports a graph's name."""
    places = {**own, **{name: place for name, place in catalogue.items() if name not in own}}
    titles = [listings()[name].title if name in listings() else name for name in places]
    points = np.array([_point(place) for place in places.values()])
    colours = [ACCENT, DIFFERENT][: len(own)]
    rest = len(places) - len(own)
    dots = {
        "type": "scatter",
        "mode": "markers+text",
        "x": points[:, 0].copy(),
        "y": points[:, 1].copy(),
        "text": [f"<b>{plain(title)}</b>" if index < len(own) else plain(title) for index, title in enumerate(titles)],
        "textfont": {"size": 13},
        "customdata": list(places),
        "hovertext": [
            f"{plain(title)}<br>adjusted homophily {place.adjusted:z.3f}<br>informativeness "
            f"{place.informativeness:.3f}<br>{place.source}"
            for title, place in zip(titles, places.values(), strict=True)
        ],
        "hovertemplate": "%{hovertext}<extra></extra>",
        "marker": {
            "color": colours + [NEUTRAL] * rest,
            "size": [17] * len(own) + [9] * rest,
            "opacity": 0.9,
            "line": {"width": 0},
        },
    }
    dots |= csv_columns({
        "Graph": titles,
        "Adjusted homophily": [place.adjusted for place in places.values()],
        "Label informativeness": [place.informativeness for place in places.values()],
        "Source": [place.source for place in places.values()],
    })  # fmt: skip
    across, up = _signed_sqrt([SLIGHTLY_HOMOPHILIC, INFORMATIVE])
    border = {"type": "line", "line": {"color": FAINT, "width": 3}, "layer": "below"}
    regions = (
        ("Informative, not homophilic", -1.05, 0.85),
        ("Edges say little about classes", -1.05, 0.25),
        ("Homophilic", across, 1.04),
    )
    corner = {
        "xanchor": "left",
        "yanchor": "top",
        "xshift": 6,
        "align": "left",
        "showarrow": False,
        "font": {"size": 14, "color": NEUTRAL},
    }
    return figure(
        [dots],
        meta={"placeLabels": True},
        xaxis={"title": {"text": "Adjusted homophily (square-root scale)"}, "range": [-1.05, 1.1]}
        | _ticks((-1, -0.5, -0.25, -0.1, -0.01, *TICKS)),
        yaxis={"title": {"text": "Label informativeness"}, "range": [-0.1, 1.05]} | _ticks(TICKS),
        shapes=[
            border | {"x0": across, "x1": across, "y0": -0.1, "y1": 1.05},
            border | {"x0": -1.05, "x1": across, "y0": up, "y1": up},
        ],
        annotations=[corner | {"text": f"<b>{text}</b>", "x": x, "y": y} for text, x, y in regions],
    )


def map_sentence(catalogue: Mapping[str, Place], name: str, place: Place) -> str:
    """Names the two catalogue graphs that lie nearest to the graph `name`, which is at `place`."""
    distances = {other: np.linalg.norm(_point(catalogue[other]) - _point(place)) for other in catalogue}
    others = sorted(set(catalogue) - {name}, key=lambda other: (distances[other], other))
    first, second = (listings()[other].title for other in others[:2])
    return (
        f"With adjusted homophily {place.adjusted:z.2f} and label informativeness {place.informativeness:.2f}, "
        f"this graph lies nearest to {first} and {second}. Click a graph to put it beside this one."
    )
