"""A method that names stages but has no explainer gets this walkthrough, which draws each value by its shape."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from gssl import sources
from gssl.data.matrices import dense
from gssl.errors import GsslError
from gssl.methods import registry
from gssl.methods.card import Card
from gssl.settings import Setting, Value
from gssl.views.walkthrough.arithmetic import arrows, node_mark, node_values, number, pair_mark
from gssl.views.walkthrough.explainer import Explainer
from gssl.views.walkthrough.explainers._shared import for_each_node
from gssl.views.walkthrough.schema import KeySetting, Line, NodeMark, NodeValues, PairMark, Stage
from gssl.views.walkthrough.state import NAMES, NODES

if TYPE_CHECKING:
    from gssl.methods.base import Method
    from gssl.views.walkthrough.recording import Step

SIMPLEST: dict[str, Value] = {"width": 2, "layers": 1, "heads": 1, "dropout": 0}
NEVER_KEY = {*SIMPLEST, "epochs", "learning_rate", "weight_decay"}
MOST_BESIDE_NODE = 4  # numbers
MOST_IN_LINE = 8


def names_stages(card: Card) -> bool:
    """Tells whether any file that a method is written in calls `stage`."""
    built_in = registry.built_in()
    paths = (sources.PACKAGE / built_in[key] if key in built_in else registry.source_path(key) for key in card.sources)
    return any(path and path.is_file() and b".stage(" in path.read_bytes() for path in paths)


class PluginExplainer(Explainer):
    def __init__(self, card: Card) -> None:
        super().__init__(card.name)
        self.title = card.title
        self.question = f"What does one training step of {card.title} compute?"
        self.sources = tuple(sorted(card.sources.items()))
        self.known_classes = 2 if card.tasks[0] == "discovery" else 3
        key, others = card.settings_by_importance()
        self.key_setting = next(filter(None, map(_as_key_setting, key + others)), None)
        simplest = {setting.name: SIMPLEST[setting.name] for setting in card.settings if _can_be_simplest(setting)}
        self.settings = simplest  # type: ignore[misc]  # each plugin has its own
        if self.settings:
            self.setup = f"It runs with {', '.join(f'{name}={value}' for name, value in self.settings.items())}. "
        self.setup += "Train draws the embedding's first two dimensions."

    def method_class(self) -> type["Method"]:
        return registry.network(self.name, dict(self.sources))

    def points(self, method: "Method") -> np.ndarray:
        embedding: Any = method.embed()
        rows = np.array(embedding.tolist()) if hasattr(embedding, "detach") else dense(embedding)
        return np.pad(rows, ((0, 0), (0, 1)))[:, :2]  # the padding serves an embedding of one dimension

    def stages(self, step: "Step") -> list[Stage]:
        names = dict.fromkeys(call.name for call in step.calls)
        if not names:
            raise GsslError(f"{self.title} named no stage in its first step. Call `self.stage` in `step`.")
        return [_stage(step, name) for name in names]


def _can_be_simplest(setting: Setting) -> bool:
    try:
        return setting.name in SIMPLEST and setting.parse(SIMPLEST[setting.name]) == SIMPLEST[setting.name]
    except GsslError:
        return False


def _as_key_setting(setting: Setting) -> KeySetting | None:
    """Offers a switch, a choice, or five values and the default of a number that has both limits."""
    options: list[Any] = [False, True] if setting.kind == "boolean" else list(setting.choices)
    if setting.minimum is not None and setting.maximum is not None:
        spaced = np.linspace(setting.minimum, setting.maximum, 5).tolist()
        rounded = [round(value) if setting.kind == "integer" else float(f"{value:.12g}") for value in spaced]
        options = sorted({*rounded, setting.default})
    if setting.name in NEVER_KEY or len(options) < 2:
        return None
    return KeySetting(
        name=setting.name, label=setting.label, options=tuple(options), default=setting.default, help=setting.help
    )


def _stage(step: "Step", name: str) -> Stage:
    arrays = _arrays(step, name)
    node_marks: list[NodeMark] = []
    pair_marks: list[PairMark] = []
    values: list[NodeValues] = []
    for label, array in arrays.items():
        holds_nodes = array.dtype.kind == "i" and np.isin(array, range(NODES)).all()
        if array.dtype == bool and array.shape == (NODES,):
            node_marks.append(node_mark("selected", label, np.flatnonzero(array)))
        elif holds_nodes and array.ndim == 1 and len(array) != NODES:
            node_marks.append(node_mark("selected", label, set(array)))
        elif holds_nodes and array.ndim == 2 and len(array) == 2:
            pair_marks.append(pair_mark("message", label, array.T, directed=True))
        elif array.shape == (NODES, NODES):
            pair_marks.append(arrows("message", label, array))
        elif array.shape[:1] == (NODES,) and 0 < array.size <= NODES * MOST_BESIDE_NODE:
            values.append(node_values(label, _shape(array), array))

    def lines(node: int) -> Iterator[Line]:
        for label, array in arrays.items():
            if array.ndim == 0:
                yield Line(symbol=label, result=number(array))
            elif len(array) == NODES and array.size:
                row = array[node] if array.ndim == 1 else array[node].ravel()[:MOST_IN_LINE]
                note = f"The first {MOST_IN_LINE} of {array[node].size} numbers" if row.size < array[node].size else ""
                yield Line(note=note, symbol=f"{label}_{NAMES[node]}", result=number(row))

    described = [
        f"{label} {_shape(array)}" if array.ndim else f"{label} = {number(array)}" for label, array in arrays.items()
    ]
    return Stage(
        name="train-stage" if name == "train" else name,  # the player keeps "train" for its last step
        title=name[:1].upper() + name[1:],
        text=f"This stage computes {', '.join(described)}." if described else "This stage names no values.",
        source=step.source(name),
        node_marks=tuple(node_marks),
        pair_marks=tuple(pair_marks),
        values=tuple(values[:2]),
        arithmetic=for_each_node(lines),
    )


def _shape(array: np.ndarray) -> str:
    return f"({' × '.join(map(str, array.shape))})"


def _arrays(step: "Step", name: str) -> dict[str, np.ndarray]:
    """Returns a stage's numbers and arrays by label, without its other values."""
    arrays = {}
    for key, value in vars(step[name]).items():
        if isinstance(value, np.ndarray | np.generic | int | float) and np.asarray(value).dtype.kind in "biuf":
            if not np.isfinite(value).all():
                raise GsslError(f"On this graph, {key} in the stage {name} is not finite.")
            arrays[key.replace("_", " ")] = np.asarray(value)  # an underscore would start a subscript
    return arrays
