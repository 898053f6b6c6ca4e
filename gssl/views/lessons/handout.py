"""`gssl handout` writes a lesson as one HTML file that needs no server and no network."""

import base64
import gzip
import json
from pathlib import Path
from typing import Any

import jinja2
import streamlit
from markupsafe import Markup
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

import gssl
from gssl.runs.export import file_stem
from gssl.ui import chart
from gssl.views.lessons.markup import to_html
from gssl.views.lessons.preparing import ComputedStep
from gssl.views.lessons.schema import Lesson
from gssl.views.walkthrough import player

_FOLDER = Path(__file__).parent


def handout_html(lesson: Lesson, computed: list[dict[str, ComputedStep]], answers: bool) -> bytes:
    """Returns the page for a lesson and its `compute_lesson`. Without `answers`, they are left out of the file."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"prose": lambda text: Markup(to_html(text)), "charts": _charts, "players": _players}
    page = environment.get_template("handout.html").render(
        lesson=lesson,
        steps=zip(lesson.steps, computed, strict=True),
        answers=answers,
        version=gssl.__version__,
        font=_font(),
        plotly=_packed(get_plotlyjs()) if any(state.scene for step in computed for state in step.values()) else "",
        chart_script=Markup(chart.SCRIPT),
        player_script=Markup(player.SCRIPT),
        player_style=Markup(player.STYLE),
    )
    return page.encode()


def _charts(state: ComputedStep) -> list[tuple[float, str]]:
    """Returns each figure's relative width, and what chart.js needs to draw it."""
    if not state.scene or not state.plan:
        return []
    charts = []
    for width, (alt, figure) in zip(state.scene.relative_widths, state.scene.figures.items(), strict=True):
        data = {"figure": to_json_plotly(figure.to_dict()), "alt": alt, "height": state.scene.height, "tool": "zoom"}
        charts.append((width, _packed(json.dumps(data | {"file": file_stem(*state.plan.subject, alt)}))))
    return charts


def _players(states: dict[str, ComputedStep]) -> str:
    """Returns the player's data for each choice or, if the control does not change it, only once."""
    players: list[dict[str, Any]] = [
        {
            "walkthrough": state.walkthrough.walkthrough.model_dump(mode="json"),
            "training": state.training.model_dump(mode="json"),
            "stage": state.walkthrough.stage,
            "node": state.walkthrough.node,
        }
        for state in states.values()
        if state.walkthrough and state.training
    ]
    if not players:
        return ""
    return _packed(json.dumps(players[:1] if all(data == players[0] for data in players) else players))


def _packed(text: str) -> str:
    """Compresses text for `unpack` in handout.js, which keeps the file small enough to mail."""
    return base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode()


def _font() -> str:
    """Returns the dashboard's font in base64, or nothing if Streamlit has moved it."""
    file = next(Path(streamlit.__file__).parent.glob("static/static/media/SourceSans*Upright*.woff2"), None)
    return base64.b64encode(file.read_bytes()).decode() if file else ""
