"""What points can be coloured by, besides their class."""

from collections.abc import Sequence

import numpy as np

from gssl.figures.marks import LEGEND_UP_TO, Colouring
from gssl.figures.theme import ACCENT, DIFFERENT, NEUTRAL, SERIES_COLOURS, class_marker, plain
from gssl.views.embeddings.predictions import Predicted


def _groups(values: np.ndarray, looks: dict[int, tuple[str, str]]) -> Colouring:
    return Colouring(values, {group: (name, {"color": colour}) for group, (name, colour) in looks.items()})


def unknown(count: int) -> Colouring:
    return _groups(np.zeros(count, np.int64), {0: ("not known", NEUTRAL)})


def by_prediction(predicted: Predicted, nodes: np.ndarray, names: Sequence[str]) -> Colouring:
    return Colouring.by_class(predicted.classes[nodes], names)


def by_error(predicted: Predicted, nodes: np.ndarray, labels: np.ndarray) -> Colouring:
    """`labels` belong to `nodes`."""
    values = np.where(predicted.held_out[nodes] & (labels >= 0), predicted.classes[nodes] != labels, -1)
    return _groups(
        values, {-1: ("never held out, or unlabelled", NEUTRAL), 0: ("right", ACCENT), 1: ("wrong", DIFFERENT)}
    )


def by_split(predicted: Predicted, nodes: np.ndarray) -> Colouring:
    looks = zip(("unused", "training", "validation", "test"), (NEUTRAL, *SERIES_COLOURS[:3]), strict=True)
    return _groups(predicted.roles[nodes], dict(enumerate(looks)))


def by_cluster(clusters: np.ndarray) -> Colouring:
    return Colouring.by_class(clusters, [f"cluster {number}" for number in range(clusters.max() + 1)])


def by_attribute(values: np.ndarray, name: str) -> Colouring:
    """Numbers get a colour scale. Of texts, the commonest get a colour each."""
    if values.dtype.kind != "U":
        return Colouring(values.astype(float), title=name)
    texts, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    common = np.argsort(-counts, kind="stable")[: LEGEND_UP_TO - 1].tolist()
    groups = {code: (plain(texts[code]) or "(empty)", class_marker(place)) for place, code in enumerate(common)}
    others = {-1: ("other values", class_marker(-1))} if len(texts) > len(common) else {}
    return Colouring(np.where(np.isin(codes, common), codes, -1), others | groups)
