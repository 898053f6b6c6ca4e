"""The sliders and their pictures are one component. It reports each move, and is sent the new points to glide to."""

import json
import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from gssl.analysis.mixer.signals import DEFAULT_MIX, SIGNALS, Weights
from gssl.analysis.projection import aligned
from gssl.errors import GsslError
from gssl.figures.marks import LEGEND_UP_TO, shortened
from gssl.figures.theme import class_marker
from gssl.store.entry import Entry
from gssl.ui.chart import chart
from gssl.ui.nodes import choose_node
from gssl.ui.options import set_option
from gssl.ui.selection import Selection, selection
from gssl.ui.text import escape, refusals_shown
from gssl.ui.waiting import fetch, ready, start
from gssl.views.mixer import sentences
from gssl.views.mixer.figures import axis_limit, mix_pictures
from gssl.views.mixer.jobs import BestMix, DrawMix, FindBestMix, LeaveOut, Picture, Projection, Side
from gssl.views.mixer.validation import corners
from gssl.views.mixer.weights import BASELINE, BEST, HIGHEST, LOWEST, RUN_SIGNAL, mix_text, on_sliders, parse_mix

_FOLDER = Path(__file__).with_name("browser")
_SOURCES = {
    kind: "\n".join(path.read_text("utf-8") for path in sorted(_FOLDER.glob(f"*.{kind}")))
    for kind in ("html", "css", "js")
}
_KEY = "mixer-sliders"
BEST_OF = (BEST, f"{BEST}-beside")  # the URL's `mix` for the first graph's best mix, and for the second's
PATIENCE_SECONDS = 1.0  # the old picture stays meanwhile, which is calmer than a progress bar
AHEAD_UP_TO = 25_000  # nodes

Drawn = Sequence[tuple[Side, Picture]]


@dataclass
class _Session:
    """What the sliders remember of one visitor."""

    answered: str = ""  # the id of the component's last message
    saving: bool = False
    shown: dict[str, Any] = field(default_factory=dict)  # the component's last data
    points: dict[str, np.ndarray | None] = field(default_factory=dict)  # the last PCA, by the graph's digest
    started: set[Entry] = field(default_factory=set)  # the folders of the best mixes that were asked for ahead
    revealed: tuple[Selection, Entry] | None = None  # under which a test score is on view, and its job's folder


def _session() -> _Session:
    return st.session_state.setdefault("mixer", _Session())


@st.fragment
def sliders(sides: Sequence[Side], projection: Projection) -> None:
    """Draws the sliders and a picture of each graph. Until a new mix has been computed, the last one stays."""
    session, slot, shown = _session(), st.container(), None
    with st.container(key="mixer-status"), refusals_shown():
        shown = _component_data(sides, projection)
    session.shown = shown or session.shown
    if session.shown:
        data = session.shown | {"answered": session.answered, "stale": not shown}
        with slot:
            # As text, since Streamlit would import pandas to see whether the lists are tables.
            st.components.v2.component("gssl_mixer", html=_SOURCES["html"], css=_SOURCES["css"], js=_SOURCES["js"])(
                key=_KEY, data={"json": json.dumps(data)}, on_message_change=_receive
            )


def _receive() -> None:
    """Applies the component's message, which holds its `id` and any of `mix`, `node` and `save`."""
    message, session = st.session_state[_KEY]["message"], _session()
    if not isinstance(message, dict):
        return
    session.answered, session.saving = str(message.get("id")), "save" in message
    if "mix" in message:
        session.revealed = None
        set_option("mix", str(message["mix"]))
    if "node" in message:
        choose_node(str(message["node"]))


def _asked_mix(sides: Sequence[Side]) -> tuple[dict[str, float], Side | None]:
    """Returns the URL's weights, or the default ones, and the side whose best mix it asks for instead, if any."""
    session, text = _session(), selection().options.get("mix", "")
    chooser = dict(zip(BEST_OF, sides, strict=False)).get(text)
    revealed, session.revealed = session.revealed, None
    # On another graph or run the sliders stay where they were, and its test score waits for its own button.
    asked_entry = FindBestMix(**chooser.job_fields).entry if chooser else None
    if text in BEST_OF and revealed and revealed[0] is selection() and revealed[1] != asked_entry:
        text, chooser = mix_text(session.shown["weights"]), None
        set_option("mix", text)
    with suppress(GsslError):
        return parse_mix(text), chooser
    return on_sliders(DEFAULT_MIX), chooser


def _component_data(sides: Sequence[Side], projection: Projection) -> dict[str, Any] | None:
    """Returns what the component shows, or None while a job that it needs is under way."""
    session, best = _session(), None
    weights, chooser = _asked_mix(sides)
    if chooser:
        if not (usual := fetch(DrawMix(**chooser.job_fields, weights=weights), PATIENCE_SECONDS)):
            return None
        if usual.validated and not (best := fetch(FindBestMix(**chooser.job_fields))):
            return None
        weights = on_sliders(best.weights) if best else weights
    jobs = [DrawMix(**side.job_fields, weights=weights, projection=projection) for side in sides]
    if not all(ready(job, PATIENCE_SECONDS) for job in jobs):
        return None

    drawn = _without_flips(sides, [job.result() for job in jobs])
    if chooser and best:
        session.revealed = selection(), FindBestMix(**chooser.job_fields).entry
    _work_ahead(drawn)
    if session.saving:
        session.saving = False
        _save_dialog(drawn, weights)
    bests = [best if side is chooser else None for side in sides]
    return {
        "signals": _signal_rows(drawn),
        "weights": weights,
        "default": on_sliders(DEFAULT_MIX),
        "range": [LOWEST, HIGHEST],
        "pictures": [
            _picture_data(*one, bests[index]) | {"asksFor": BEST_OF[index]} for index, one in enumerate(drawn)
        ],
        "node": selection().node,
        "sentence": _sentence(drawn, weights, bests),
    }


def _sentence(drawn: Drawn, weights: Weights, bests: Sequence[BestMix | None]) -> str:
    """Words each picture, and what an added run knows. While that is computed, its progress stands in for all."""
    first, first_picture = drawn[0]
    said = " ".join(
        sentences.best_sentence(side.graph, best, sentences.signal_titles(side.run))
        if best
        else sentences.mix_sentence(side.graph, picture, weights)
        for (side, picture), best in zip(drawn, bests, strict=True)
    )
    if not (first.run and first_picture.validated):
        return said
    found = fetch(LeaveOut(**first.job_fields, signal=RUN_SIGNAL), patience=0)
    return f"{said}\n{sentences.run_sentence(first.run, found)}" if found else ""


def _without_flips(sides: Sequence[Side], pictures: list[Picture]) -> Drawn:
    """Pairs sides with their pictures, each PCA turned or mirrored to match the last one that this visitor saw."""
    session, drawn = _session(), []
    last = session.points = {side.graph.digest: session.points.get(side.graph.digest) for side in sides}
    for side, picture in zip(sides, pictures, strict=True):
        if not picture.corners and picture.points.any():
            picture = replace(picture, points=aligned(picture.points, last[side.graph.digest]))
            last[side.graph.digest] = picture.points
        drawn.append((side, picture))
    return drawn


def _work_ahead(drawn: Drawn) -> None:
    """Readies the workers for each graph's first move and for its Best mix button."""
    for side, picture in drawn:
        best = FindBestMix(**side.job_fields)
        if side.graph.nodes > AHEAD_UP_TO or best.entry in _session().started:
            continue
        _session().started.add(best.entry)
        # The picture on view may have been stored. One that cannot have been makes the worker load the signals.
        start(DrawMix(**side.job_fields, weights={BASELINE: random.random()}, projection="pca"))
        if picture.validated and not best.done:
            start(best)


def _signal_rows(drawn: Drawn) -> list[dict[str, str]]:
    """Describes each signal that one of the graphs has."""
    rows, titles = [], sentences.signal_titles(drawn[0][0].run)
    for name, about in SIGNALS.items():
        having = [side.graph.name for side, picture in drawn if name in picture.signals]
        only = f"{shortened(having[0], 18)} only" if 0 < len(having) < len(drawn) else ""
        if having:
            rows.append({"name": name, "title": titles[name], "description": about.description, "only": only})
    return rows


def _picture_data(side: Side, picture: Picture, best: BestMix | None) -> dict[str, Any]:
    graph, limit = side.graph, axis_limit(picture)
    names = picture.class_names.tolist()
    note = sentences.drawn_nodes(graph, picture)
    return {
        "key": f"{graph.digest} {picture.corners}",
        "title": graph.name,
        "score": f"{picture.score:.1%}" if picture.validated else "",
        "metric": sentences.metric_name(graph),
        "test": str(best.test) if best else "",
        "note": note + ("" if graph.features else ". Degrees and links stand in for features"),
        "points": np.round(1000 * (picture.points / limit).clip(-1, 1)).astype(int).ravel().tolist(),
        "ids": picture.ids.tolist(),
        "labels": picture.labels.tolist(),
        "classes": {
            label: {"name": names[label] if label >= 0 else "unlabelled", "colour": class_marker(label)["color"]}
            for label in {*picture.labels.tolist(), *range(picture.corners)}
        },
        "corners": (corners(picture.corners) / limit).round(3).tolist() if picture.corners else [],
        "named": 1 < len(names) <= LEGEND_UP_TO,
    }


@st.dialog("Save the picture", width="large")
def _save_dialog(drawn: Drawn, weights: Weights) -> None:
    for index, ((side, picture), column) in enumerate(zip(drawn, st.columns(len(drawn)), strict=True)):
        with column:
            figure = mix_pictures([(side.graph.name, picture)])
            chart(figure, f"mix-{index}", "The mix's projection", 420, subject=["mixer", side.graph.name])
    st.caption(
        f"The buttons at a chart's top right save it, or its values. The mix: {escape(sentences.mix_title(weights))}."
    )
