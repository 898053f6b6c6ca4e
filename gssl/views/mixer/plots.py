"""Gives Python the Mixer page's charts. They are of the run's graph, and `add=True` makes the run one more signal."""

from typing import cast

import plotly.graph_objects as go

from gssl.errors import GsslError, choose
from gssl.views.mixer import figures
from gssl.views.mixer.jobs import PROJECTIONS, DrawMix, FindBestMix, LeaveEachOut, Projection, Side, TurnDial
from gssl.views.mixer.sentences import mix_title, signal_titles
from gssl.views.mixer.weights import BEST, on_sliders, parse_mix
from gssl.views.plots import Plot, Source


def mix(source: Source, *, mix: str = BEST, picture: str = "classes", add: bool = False) -> go.Figure:
    """Draws the picture of the best mix, or of one such as "own:1,smooth:0.3"."""
    fields, projection = _side(source, add).job_fields, cast(Projection, choose("picture", picture, PROJECTIONS))
    weights = on_sliders(source.get(FindBestMix(**fields)).weights) if mix == BEST else parse_mix(str(mix))
    drawn = source.get(DrawMix(**fields, weights=weights, projection=projection))
    return figures.mix_pictures([("The best mix" if mix == BEST else mix_title(weights), drawn)])


def importance(source: Source, *, add: bool = False) -> go.Figure:
    """Draws each signal's score alone, its share of the best mix, and what is lost without it."""
    side = _side(source, add)
    found, best = source.get(LeaveEachOut(**side.job_fields)), source.get(FindBestMix(**side.job_fields))
    return figures.importance_bars(source.graph, found, best.weights, signal_titles(side.run))


def dial(source: Source, *, structure: float = 0) -> go.Figure:
    """Draws the best mix at each homophily. `structure` is that of a rewired graph."""
    if not (isinstance(structure, int | float) and 0 <= structure <= 1):
        raise GsslError(f"structure must be a number from 0 to 1, not {structure!r}.")
    return figures.dial_chart(source.graph, source.get(TurnDial(graph=source.graph, structure=structure)))


def _side(source: Source, add: bool) -> Side:
    return Side(source.graph, source.run if add else None)


PLOTS = {
    "mix": Plot(mix, 520, needs_edges=True),
    "mix-importance": Plot(importance, needs_classes=True, needs_edges=True),
    "mix-dial": Plot(dial, needs_classes=True, needs_edges=True),
}
