"""This explains GRACE. CaliGCL's explainer shares its stages and its `Pool`."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from gssl.settings import Value
from gssl.views.walkthrough.arithmetic import arrows, line, listed, node_values, number, pair_mark, weighted_sum
from gssl.views.walkthrough.explainer import Control, Explainer
from gssl.views.walkthrough.explainers._pairs import HOMOPHILIC, counted, pair_name, weighted_pairs
from gssl.views.walkthrough.explainers._shared import for_each_node, update_stage
from gssl.views.walkthrough.schema import KeySetting, Line, PairMark, Stage, Term
from gssl.views.walkthrough.state import NAMES, NODES

if TYPE_CHECKING:
    from gssl.views.walkthrough.recording import Step

ROW_NAMES = [*NAMES, *(f"{name}′" for name in NAMES)]  # the rows of a `Pool`
LOSS_TERMS = ("loss", "positive", "negatives")
EMBEDDING = (
    Term(text="z = MLP(GCN(", name="encode", meaning="the encoder and the projector; z has length 1"),
    Term(text="view", name="view", meaning="an augmented view of the graph"),
    Term(text="))", name="encode"),
)


class GRACE(Explainer):
    title = "GRACE"
    question = "How does GRACE learn from two augmented views of a graph?"
    order = 30
    formula = (
        (
            Term(text="L = −mean_a ln(", name="loss", meaning="InfoNCE, over all anchors a"),
            Term(text="S_{aa′}", name="positive", meaning="its two views"),
            Term(text=" / ", name="loss"),
            Term(text="Σ_{b ≠ a} S_{ab}", name="negatives", meaning="those and all negatives"),
            Term(text=")", name="loss"),
        ),
        (
            Term(text="S_{ab} = exp(z_a · z_b / τ)", name="similarity", meaning="the similarity, at temperature τ"),
            Term(text=",  "),
            *EMBEDDING,
        ),
    )
    key_setting = KeySetting(
        name="temperature",
        label="Temperature τ",
        options=(0.2, 0.3, 0.5, 1.0, 2.0),
        default=0.5,
        help="A low temperature puts nearly all of the loss on the most similar negatives.",
    )
    settings: ClassVar[dict[str, Value]] = {
        "width": 2,
        "activation": "prelu",
        "learning_rate": 0.02,
        "scaling": "standard",
        "temperature": 0.5,
        "edge_drop_1": 0.15,
        "feature_drop_1": 0.1,
        "edge_drop_2": 0.25,
        "feature_drop_2": 0.2,
    }
    setup = "The GCN's layers have sizes 4 and 2, on standardised features. A prime (′) marks view 2."
    control = Control("GRACE without augmentation", {name: 0 for name in settings if "_drop_" in name})
    graph = HOMOPHILIC
    seed = 0
    steps_before = 21  # at first, all projections point the same way

    def stages(self, step: "Step") -> list[Stage]:
        pool = Pool(step)
        return [
            view_stage(step, view=0),
            view_stage(step, view=1),
            encode_stage(step, pool),
            _similarity(step, pool),
            loss_stage(step, pool),
            last_stage(step, pool),
        ]


class Pool:
    """Holds the 24 vectors that a step contrasts: the nodes of view 1 in order, then those of view 2."""

    def __init__(self, step: "Step") -> None:
        batch = step["encode"].batch
        self.order = np.argsort(np.concatenate([batch, batch + NODES]))  # each row's place in the method's tensors
        self.h = step["encode"].h[self.order]
        self.z = step["encode"].z[self.order].astype(float)
        classes = np.tile(step.graph.classes, 2)
        self.same_class = classes[:, None] == classes

        # The method never forms S. Each anchor's loss comes from its kernel, and the printed terms must add up to it.
        _, self.temperature, blocks = step["similarity"].similarity
        products = (self.z[:, None] * self.z).reshape(2 * NODES, 2 * NODES, blocks, -1).sum(axis=3)
        self.similarity = np.exp(blocks * products / self.temperature).mean(axis=2)

        self.is_counterpart = np.roll(np.eye(2 * NODES, dtype=bool), NODES, axis=1)
        self.positive = self.is_counterpart
        if labels := vars(step["label"]):
            positive = np.zeros_like(self.is_counterpart)
            np.put_along_axis(positive, labels["candidates"], labels["positive"], axis=1)
            self.positive = positive[self.order][:, self.order]
        self.negative = ~self.positive & ~np.eye(2 * NODES, dtype=bool)
        self.losses = self._anchor_losses(blocks)

    def _anchor_losses(self, blocks: int) -> dict[int, float]:
        """Returns the loss of each anchor of view 1 that has a positive, by leaving all other anchors out."""
        import torch

        from gssl.nn.contrastive import PairLabels, Similarity, calibrated_info_nce

        rows = np.arange(2 * NODES)
        candidates = (rows[:, None] + NODES + rows) % (2 * NODES)  # every row, the counterpart first
        positive = np.take_along_axis(self.positive, candidates, axis=1)
        similarity = Similarity(torch.tensor(self.z), self.temperature, blocks)
        losses = {}
        for anchor in np.flatnonzero(positive[:NODES].any(axis=1)).tolist():
            labels = PairLabels(torch.tensor(candidates), torch.tensor(positive & (rows == anchor)[:, None]))
            losses[anchor] = calibrated_info_nce(similarity, labels).item()
        return losses

    def nearest_negative(self, anchor: int) -> int:
        """Returns the most similar row that belongs to another node."""
        return int(np.argmax(self.similarity[anchor] * (np.arange(2 * NODES) % NODES != anchor)))

    def positive_pairs(self, label: str) -> PairMark:
        """Draws arrows to each anchor of view 1 from its positives. A node's own two views make a loop."""
        by_node = self.positive[:NODES, :NODES] | self.positive[:NODES, NODES:]
        return pair_mark("positive", label, np.argwhere(by_node.T), directed=True)

    def own_class_share(self, pairs: np.ndarray) -> float:
        """Returns the share of the flagged pairs' S that lies within a class, leaving out a node's own two views."""
        flagged = self.similarity * (pairs & ~self.is_counterpart)
        return flagged[self.same_class].sum() / flagged.sum()


def row_names(rows: Iterable[int]) -> str:
    return ", ".join(ROW_NAMES[row] for row in rows)


def _view_weights(step: "Step", view: int) -> np.ndarray:
    """Returns the (nodes, nodes) normalised adjacency matrix Â of a view."""
    _, (rows, columns), values = step["augment"].views[view]
    weights = np.zeros((NODES, NODES))
    weights[rows, columns] = values
    return weights


def view_changes(step: "Step", view: int) -> tuple[list[tuple[int, int]], str]:
    """Returns the edges that a view drops, and words such as "drops 2 edges and masks feature 3"."""
    weights = _view_weights(step, view)
    dropped = [edge for edge in step.graph.edges if not weights[edge]]
    masked = [str(column + 1) for column in np.flatnonzero(~step["augment"].views[view][0].any(axis=0))]
    features = f"feature{'s' if len(masked) > 1 else ''} {' and '.join(masked)}" if masked else "no feature"
    return dropped, f"drops {counted(len(dropped), 'edge')} and masks {features}"


def view_lines(step: "Step", view: int, node: int) -> Iterator[Line]:
    """Yields what a view keeps of a node's features and neighbours."""
    x = step["augment"].views[view][0]
    name = ROW_NAMES[node + view * NODES]
    unmasked = step["augment"].x[node]
    kept = x.any(axis=0).astype(int)
    products = ", ".join(f"{number(value)} × {flag}" for value, flag in zip(unmasked, kept, strict=True))
    yield line(f"Its standardised features in view {view + 1}", f"x_{{{name}}}", f"({products})", x[node])
    neighbours = step.graph.neighbours(node)
    lost = ", ".join(pair_name((node, other)) for other in neighbours if not _view_weights(step, view)[node, other])
    yield Line(note=f"It has {counted(len(neighbours), 'edge')}. Dropped in this view: {lost or 'none'}.")


def view_stage(step: "Step", view: int) -> Stage:
    dropped, changes = view_changes(step, view)
    if view == 0:
        text = f"An augmented view drops edges and masks feature columns at random. View 1 {changes}."
    else:
        text = f"A second, independent draw {changes}. The encoder should learn what survives in both views."
    return Stage(
        name=f"view-{view + 1}",
        title=f"View {view + 1}",
        text=text,
        terms=("view",),
        source=step.source("augment"),
        pair_marks=(weighted_pairs("dropped", f"dropped in view {view + 1}", dropped),),
        values=(node_values("x", f"features in view {view + 1}", step["augment"].views[view][0], decimals=1),),
        arithmetic=for_each_node(lambda node: view_lines(step, view, node)),
        focus=dropped[0][0] if dropped else 0,
    )


def encode_stage(step: "Step", pool: Pool) -> Stage:
    weights = _view_weights(step, view=0)
    # The encoder's last two calls are those on the views.
    messages = step.outputs["encoder.after.0"][-2] @ step.weights_before["encoder.layers.1.weight"]
    bias = step.weights_before["encoder.layers.1.bias"]
    aggregated = step.outputs["encoder.layers.1"][-2]
    projected = step.outputs["projector"][0][pool.order]

    def lines(node: int) -> Iterator[Line]:
        name, senders = NAMES[node], np.flatnonzero(weights[node])
        total = f"{weighted_sum(weights[node, senders], messages[senders])} + {number(bias)}"
        yield line(f"The second layer sums the messages of {listed(senders)}, and a bias", "", total, aggregated[node])
        yield Line(note="PReLU rescales what is negative", symbol=f"h_{name}", result=number(pool.h[node]))
        scaled = f"{number(projected[node], 3)} / ‖{number(projected[node], 3)}‖"
        yield line("The projector's output, scaled to length 1", f"z_{name}", scaled, pool.z[node])
        yield Line(note="The same from view 2", symbol=f"z_{{{name}′}}", result=number(pool.z[node + NODES]))

    cosines = (pool.z[:NODES] * pool.z[NODES:]).sum(axis=1)
    return Stage(
        name="encode",
        title="Encode",
        text="One GCN embeds both views, and a projector puts each embedding on the unit circle. A node's two views "
        f"have a mean cosine of {number(cosines.mean())}; those of node {NAMES[cosines.argmin()]} agree least, at "
        f"{number(cosines.min())}.",
        terms=("encode", "view"),
        source=step.source("encode"),
        pair_marks=(
            weighted_pairs("dropped", "dropped", view_changes(step, view=0)[0]),
            arrows("message", "message in view 1", weights - np.diag(weights.diagonal())),
        ),
        values=(node_values("z", "view 1", pool.z[:NODES]), node_values("z′", "view 2", pool.z[NODES:])),
        arithmetic=for_each_node(lines),
        focus=int(cosines.argmin()),
    )


def nearest_negatives(pool: Pool) -> PairMark:
    """Marks each node's most similar other node."""
    pairs = [(node, pool.nearest_negative(node) % NODES) for node in range(NODES)]
    return weighted_pairs("similar", "a node and the most similar other node", pairs)


def _similarity(step: "Step", pool: Pool) -> Stage:
    def lines(node: int) -> Iterator[Line]:
        others = {
            "The positive pair": node + NODES,
            "The most similar negative": pool.nearest_negative(node),
            "The least similar one": int(np.where(pool.negative[node], pool.similarity[node], np.inf).argmin()),
        }
        for note, row in others.items():
            expression = f"exp({number(pool.z[node], 3)} · {number(pool.z[row], 3)} / {pool.temperature:g})"
            yield line(note, f"S_{{{NAMES[node]}{ROW_NAMES[row]}}}", expression, pool.similarity[node, row])

    own = pool.similarity[pool.is_counterpart][:NODES]
    return Stage(
        name="similarity",
        title="Similarity",
        text=f"Every pair of the 24 vectors gets a similarity, from {number(np.exp(-1 / pool.temperature))} for "
        f"opposite directions to {number(np.exp(1 / pool.temperature))} for equal ones. Positive pairs average "
        f"{number(own.mean())}, and negative pairs {number(pool.similarity[pool.negative].mean())}.",
        terms=("similarity",),
        source=step.source("similarity"),
        pair_marks=(nearest_negatives(pool),),
        values=(node_values("S_{aa′}", "similarity of its two views", own),),
        arithmetic=for_each_node(lines),
        focus=int(own.argmin()),
    )


def _mean_loss(step: "Step", pool: Pool) -> Line:
    note = f"The mean over the {counted(pool.positive.any(axis=1).sum(), 'anchor')} of both views"
    return Line(note=note, symbol="L", result=number(step["loss"].loss))


def loss_stage(step: "Step", pool: Pool) -> Stage:
    """Returns the stage of InfoNCE, with any positives that the pool has."""
    in_denominator = pool.negative | pool.is_counterpart
    same_class = pool.same_class
    pushes = pool.similarity * (pool.negative & ~pool.is_counterpart)

    def lines(node: int) -> Iterator[Line]:
        if node not in pool.losses:
            yield Line(note=f"{NAMES[node]} has no positive, so the loss leaves it out.")
        else:
            row = pool.similarity[node]
            positives = np.flatnonzero(pool.positive[node])
            terms = " + ".join(map(number, row[positives])) if len(positives) > 1 else ""
            numerator, denominator = row[positives].sum(), row[in_denominator[node]].sum()
            yield line(f"Numerator: S with {row_names(positives)}", "", terms, numerator)
            parts = row[node + NODES], pushes[node, same_class[node]].sum(), pushes[node, ~same_class[node]].sum()
            note = f"Denominator: {ROW_NAMES[node + NODES]}, the negatives of its own class, and the others"
            yield line(note, "", " + ".join(map(number, parts)), denominator)
            yield line("", f"ℓ_{NAMES[node]}", f"−ln({number(numerator)} / {number(denominator)})", pool.losses[node])
        yield _mean_loss(step, pool)

    strongest = [(pushes[node].argmax() % NODES, node) for node in pool.losses]
    losses = [pool.losses.get(node, 0) for node in range(NODES)]
    return Stage(
        name="loss",
        title="Loss",
        text="The loss pulls each anchor towards its positive, and pushes its negatives away in proportion to S. Here "
        f"{pool.own_class_share(pool.negative):.0%} of the negatives' S lies on nodes of the anchor's own class, "
        "which are pushed away too.",
        terms=LOSS_TERMS,
        source=step.source("loss"),
        pair_marks=(
            pool.positive_pairs("pulls the anchor"),
            pair_mark("negative", "pushes it most", strongest, directed=True),
        ),
        values=(node_values("ℓ", "loss of the anchor in view 1", losses, pool.losses),),
        arithmetic=for_each_node(lines),
        focus=int(np.argmax(losses)),
    )


def last_stage(step: "Step", pool: Pool) -> Stage:
    return update_stage(
        step, f"The loss is {number(step['loss'].loss)}.", [_mean_loss(step, pool)], LOSS_TERMS, "update"
    )
