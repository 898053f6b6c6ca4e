"""The player draws a walkthrough in the browser. It needs no server, so pages, lessons and handouts all share it."""

from pathlib import Path
from typing import Any

import streamlit as st

from gssl.figures.theme import CLASS_COLOURS, NEUTRAL
from gssl.views.walkthrough.schema import Training, Walkthrough
from gssl.views.walkthrough.state import CLASS_NAMES


def _joined(pattern: str) -> str:
    return "\n".join(path.read_text("utf-8") for path in sorted(Path(__file__).with_name("browser").glob(pattern)))


_COLOURS = [f".wt {{ --wt-neutral: {NEUTRAL}; }}"]
_COLOURS += [f".wt-class-{label} {{ --colour: {CLASS_COLOURS[label]}; }}" for label in range(len(CLASS_NAMES))]
SCRIPT = _joined("*.js")  # one JavaScript module, which exports `mount`: see browser/player.js
STYLE = "\n".join([*_COLOURS, _joined("*.css")])


def player(
    walkthrough: Walkthrough | None,
    key: str,
    stage: str = "",
    node: str = "",
    training: Training | None = None,
    editing: dict[str, Any] | None = None,
) -> None:
    """Draws a walkthrough at the stage and node of these names. With a `training`, its last stage is "train".

    It is compact and read-only unless `editing` is given. Then `sent_actions` returns what the visitor does.
    """
    data = {
        "walkthrough": walkthrough.model_dump(mode="json") if walkthrough else None,
        "training": training.model_dump(mode="json") if training else None,
        "stage": stage,
        "node": node,
        "editing": editing,
    }
    component = st.components.v2.component("gssl_walkthrough", js=SCRIPT, css=STYLE, isolate_styles=False)
    component(key=key, data=data, on_message_change=lambda: None)


def sent_actions(key: str) -> list[Any]:
    """Returns the actions in the last message of the player with this key, unchecked. Some may have come before."""
    message = st.session_state.get(key, {}).get("message") or {}
    return message.get("actions", [])
