"""Graphs on a map: adjusted homophily against label informativeness."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gssl.data.catalogue import listings
from gssl.figures.homophily import INFORMATIVE, SLIGHTLY_HOMOPHILIC
from gssl.figures.theme import ACCENT, DIFFERENT, FAINT, NEUTRAL, csv_columns, figure, plain
from gssl.runs.atlas import Place

TICKS = (0, 0.01, 0.1, 0.25, 0.5, 1)
# A label's size in the axes' units, and where it may stand: its position's name and offset in half-sizes.
LETTER_WIDTH, LINE_HEIGHT = 0.0128, 0.046
SIDES = {"middle right": (1, 0), "middle left": (-1, 0), "top center": (0, 1.6), "bottom center": (0, -1.6)}


def _root(values: Any) -> Any:
    return np.sign(values) * np.sqrt(np.abs(values))


def _ticks(values: tuple[float, ...]) -> dict[str, Any]:
    return {"tickvals": _root(values).tolist(), "ticktext": [f"{value:g}" for value in values], "showgrid": False}


def _point(place: Place) -> np.ndarray:
    """Square roots spread out the many graphs whose edges say next to nothing."""
    return _root([place.adjusted, place.informativeness])


def _label_sides(titles: list[str], points: np.ndarray) -> list[str | None]:
    """In order, each label takes the first side where it covers no point and no earlier label."""
    boxes, sides = [(point, np.array([0.004, 0.008])) for point in points], []
    for title, point in zip(titles, points, strict=True):
        half = np.array([len(title) * LETTER_WIDTH, LINE_HEIGHT]) / 2
        centres = {side: point + np.array(offset) * (half + np.array([0.012, 0])) for side, offset in SIDES.items()}
        free = (
            side for side, at in centres.items() if all((abs(at - other) >= half + size).any() for other, size in boxes)
        )
        sides.append(side := next(free, None))
        boxes += [(centres[side], half)] if side else []
    return sides


def graph_map(atlas: Mapping[str, Place], own: Mapping[str, Place]) -> go.Figure:
    """`own` graphs stand out. A click reports a catalogue graph's name."""
    places = {**own, **{name: place for name, place in atlas.items() if name not in own}}
    titles = [listings()[name].title if name in listings() else name for name in places]
    points = np.array([_point(place) for place in places.values()])
    sides = _label_sides(titles, points)
    colours, rest = [ACCENT, DIFFERENT][: len(own)], len(places) - len(own)
    dots = {
        "type": "scatter",
        "mode": "markers+text",
        "x": points[:, 0].copy(),
        "y": points[:, 1].copy(),
        "text": [
            f"<b>{plain(title)}</b>" if index < len(own) else plain(title) * bool(side)
            for index, (title, side) in enumerate(zip(titles, sides, strict=True))
        ],
        "textposition": [side or "top center" for side in sides],
        "textfont": {"size": 13},
        "customdata": list(places),
        "hovertext": [
            f"{plain(title)}<br>adjusted homophily {place.adjusted:.3f}<br>informativeness "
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
    (across, up), border = (
        _root([SLIGHTLY_HOMOPHILIC, INFORMATIVE]),
        {"type": "line", "line": {"color": FAINT, "width": 3}, "layer": "below"},
    )
    regions = (
        ("Informative heterophily", -1.05, 0.85),
        ("Edges say little about classes", -1.05, 0.25),
        ("Homophilic", across, 1.04),
    )
    corner = {
        "xanchor": "left",
        "yanchor": "top",
        "xshift": 6,
        "showarrow": False,
        "font": {"size": 16, "color": NEUTRAL},
    }
    return figure(
        [dots],
        meta={"narrowest": 900},
        xaxis={"title": {"text": "Adjusted homophily (square-root scale)"}, "range": [-1.05, 1.1]}
        | _ticks((-1, -0.5, -0.25, -0.1, -0.01, *TICKS)),
        yaxis={"title": {"text": "Label informativeness"}, "range": [-0.1, 1.05]} | _ticks(TICKS),
        shapes=[
            border | {"x0": across, "x1": across, "y0": -0.1, "y1": 1.05},
            border | {"x0": -1.05, "x1": across, "y0": up, "y1": up},
        ],
        annotations=[corner | {"text": f"<b>{text}</b>", "x": x, "y": y} for text, x, y in regions],
    )


def map_sentence(atlas: Mapping[str, Place], name: str, place: Place) -> str:
    others = sorted(
        set(atlas) - {name}, key=lambda other: (float(np.linalg.norm(_point(atlas[other]) - _point(place))), other)
    )
    first, second = (listings()[other].title for other in others[:2])
    return (
        f"With adjusted homophily {place.adjusted:.2f} and label informativeness {place.informativeness:.2f}, "
        f"this graph lies nearest to {first} and {second}. Click a graph to put it beside this one."
    )
