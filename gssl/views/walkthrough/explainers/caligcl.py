"""This explains CaliGCL at its first calibrated step, in which it also pre-trains its discriminator."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from scipy.special import expit

from gssl.settings import Value
from gssl.views.walkthrough.arithmetic import line, listed, node_values, number, operand
from gssl.views.walkthrough.explainer import Control, Explainer
from gssl.views.walkthrough.explainers import grace
from gssl.views.walkthrough.explainers._pairs import counted, pair_name, weighted_pairs
from gssl.views.walkthrough.explainers._shared import for_each_node
from gssl.views.walkthrough.explainers.grace import GRACE, ROW_NAMES, Pool
from gssl.views.walkthrough.schema import KeySetting, Line, Stage, Term
from gssl.views.walkthrough.state import NAMES, NODES

if TYPE_CHECKING:
    from gssl.views.walkthrough.recording import Step


class CaliGCL(Explainer):
    title = "CaliGCL"
    question = "How does CaliGCL correct GRACE's choice of positive pairs?"
    order = 31
    formula = (
        (
            Term(text="L = −mean_a ln(", name="loss", meaning="calibrated InfoNCE"),
            Term(text="Σ_{b ∈ P} S_{ab}", name="positive", meaning="the anchor's positives"),
            Term(text=" / ", name="loss"),
            Term(text="(S_{aa′} + Σ_{negatives} S_{ab})", name="negatives", meaning="its other view and its negatives"),
            Term(text=")", name="loss"),
            Term(text=",  "),
            Term(text="P = {b : ", name="label", meaning="the pairs that are labelled positive"),
            Term(text="p_{ab}", name="discriminator", meaning="the discriminator's score of a pair"),
            Term(text=" ≥ η}", name="label"),
        ),
        (
            Term(
                text="S_{ab} = mean_k exp(K z_{ak} z_{bk} / τ)",
                name="similarity",
                meaning="the partitioned similarity, over K blocks",
            ),
            Term(text=",  "),
            *grace.EMBEDDING,
        ),
    )
    key_setting = KeySetting(
        name="neighbours",
        label="Nearest neighbours k",
        options=(1, 2, 3, 4, 5, 6, 7),
        default=3,
        help="An edge to one of a node's k nearest neighbours is a positive example for the discriminator.",
    )
    settings: ClassVar[dict[str, Value]] = GRACE.settings | {
        "blocks": 2,
        "shuffle": False,
        "calibrated_share": 1 - GRACE.steps_before / GRACE.steps,
        "shortlist": 4,
        "structure_size": 2,
    }
    setup = (
        f"This is re-implemented, with inferred defaults. {GRACE.setup} "
        "Each of the K = 2 blocks is one number, η = 0.5, and calibration starts early."
    )
    control = Control("GRACE", method="grace")
    graph = GRACE.graph
    seed = 5
    steps_before = GRACE.steps_before

    def stages(self, step: "Step") -> list[Stage]:
        pool = Pool(step)
        calibrated = step["pairs"].pairs is not None
        return [
            _pairs(step),
            _discriminator(step) if calibrated else _skipped(step, "discriminator", "Discriminator", "pairs"),
            _augment(step),
            grace.encode_stage(step, pool),
            _similarity(step, pool),
            _label(step, pool) if calibrated else _skipped(step, "label", "Label pairs", "loss"),
            _loss(step, pool) if calibrated else grace.loss_stage(step, pool),
            grace.last_stage(step, pool),
        ]


def _skipped(step: "Step", name: str, title: str, source: str) -> Stage:
    """Stands for a stage that does not run, because the discriminator has no pairs to learn from."""
    return Stage(
        name=name,
        title=title,
        text="The discriminator has no examples on this graph, so it is not trained. A node's two views stay its only "
        "positive pair, as in GRACE.",
        terms=(name,),
        source=step.source(source),
        arithmetic=for_each_node(lambda node: [Line(note=f"{NAMES[node]}'s only positive is {NAMES[node]}′.")]),
    )


def _pairs(step: "Step") -> Stage:
    graph, recorded = step.graph, step["pairs"]
    x, neighbours = graph.features, np.sort(recorded.neighbours)
    positives = [] if recorded.pairs is None else [tuple(pair) for pair in recorded.pairs[0].T.tolist()]
    unit = x / np.linalg.norm(x, axis=1, keepdims=True)
    near = {tuple(sorted((node, other))) for node in range(NODES) for other in neighbours[node].tolist()}

    def lines(node: int) -> Iterator[Line]:
        for other in neighbours[node]:
            linked = "linked too" if other in graph.neighbours(node) else "not linked"
            cosine = f"cos({number(x[node], 1)}, {number(x[other], 1)})"
            yield line(f"{NAMES[other]} is near, and {linked}", "", cosine, unit[node] @ unit[other])
        partners = [sum(pair) - node for pair in positives if node in pair]
        yield Line(note=f"Its positive examples: {listed(partners) or 'none'}.")

    text = "Without labels, CaliGCL trusts pairs that are both linked and nearest neighbours by their features. "
    if positives:
        within = sum(graph.same_class(pair) for pair in positives)
        text += f"Of the {counted(len(graph.edges), 'edge')}, it trusts {len(positives)}, with "
        text += f"{len(positives) - within or 'none'} between classes."
    elif near & set(graph.edges):
        text += "But every pair is linked or near, which leaves no negative example. Remove an edge between classes."
    else:
        text += (
            "No edge joins such nodes here, which is how heterophily disables it. Link two similar nodes, or raise k."
        )
    return Stage(
        name="pairs",
        title="Trusted pairs",
        text=text,
        terms=("discriminator",),
        source=step.source("pairs"),
        pair_marks=(
            weighted_pairs("similar", "only near", sorted(near - set(graph.edges))),
            weighted_pairs("positive", "linked and near", positives),
        ),
        values=(node_values("x", "features", x, decimals=1),),
        arithmetic=for_each_node(lines),
        focus=positives[0][0] if positives else 0,
    )


def _discriminator(step: "Step") -> Stage:
    recorded = step["discriminator"]
    f, positives, negatives = recorded.f, recorded.positives.T, recorded.negatives.T
    positive_logits, negative_logits = recorded.logits
    # One negative for each node keeps the drawing legible.
    shown = sorted({int(np.argmax((negatives == node).any(axis=1))) for node in np.unique(negatives)})
    examples = {
        "positive": (positives, positive_logits),
        "negative": (negatives[shown], negative_logits[shown]),
    }

    def lines(node: int) -> Iterator[Line]:
        yield Line(note="f holds a node's embedding and its entries in two eigenvectors of the graph.")
        for kind, (pairs, logits) in examples.items():
            for index in np.flatnonzero((pairs == node).any(axis=1))[:1]:
                other = pairs[index].sum() - node
                products = ", ".join(f"{number(a)} × {operand(b)}" for a, b in zip(f[node], f[other], strict=True))
                symbol = f"f_{NAMES[node]} ⊙ f_{NAMES[other]}"
                yield line("", symbol, f"({products})", f[node] * f[other])
                symbol = f"p_{{{pair_name((node, other))}}}"
                yield line(
                    f"The MLP's score of this {kind} example",
                    symbol,
                    f"σ({number(logits[index])})",
                    expit(logits[index]),
                )

    return Stage(
        name="discriminator",
        title="Discriminator",
        text="A small MLP learns to tell the trusted pairs from pairs that are neither linked nor near. In its last "
        f"training step, it scores the former {number(expit(positive_logits).mean())} on average, and the latter "
        f"{number(expit(negative_logits).mean())}.",
        terms=("discriminator",),
        source=step.source("discriminator"),
        pair_marks=(
            weighted_pairs("positive", "positive example, with its p", positives, expit(positive_logits)),
            weighted_pairs("negative", "some negative examples", negatives[shown], expit(negative_logits[shown])),
        ),
        arithmetic=for_each_node(lines),
        focus=int(positives[0, 0]),
    )


def _augment(step: "Step") -> Stage:
    """Joins GRACE's two stages of views."""
    first, second = (grace.view_stage(step, view) for view in range(2))
    changes = [grace.view_changes(step, view)[1] for view in range(2)]
    return Stage(
        name="augment",
        title="Augment",
        text=f"As in GRACE, two augmented views are drawn. View 1 {changes[0]}, and view 2 {changes[1]}.",
        terms=("view",),
        source=first.source,
        pair_marks=(first.pair_marks[0], second.pair_marks[0].model_copy(update={"kind": "negative"})),
        values=(first.values[0], second.values[0].model_copy(update={"symbol": "x′"})),
        arithmetic=for_each_node(lambda node: first.arithmetic[node] + second.arithmetic[node]),
        focus=second.focus,
    )


def _similarity(step: "Step", pool: Pool) -> Stage:
    z, temperature = pool.z, pool.temperature
    plain = np.exp(z @ z.T / temperature)
    own = pool.similarity[pool.is_counterpart][:NODES]
    own_plain = plain[pool.is_counterpart][:NODES]

    def lines(node: int) -> Iterator[Line]:
        for note, row in {
            "Its other view": node + NODES,
            "The most similar other node": pool.nearest_negative(node),
        }.items():
            pair = f"{NAMES[node]}{ROW_NAMES[row]}"
            products = z[node] * z[row]
            factors = ", ".join(f"{number(a, 3)} × {operand(b, 3)}" for a, b in zip(z[node], z[row], strict=True))
            yield line(f"{note}, {ROW_NAMES[row]}: one product for each block", "", f"({factors})", products, 3)
            terms = " + ".join(f"exp(2 × {operand(product, 3)} / {temperature:g})" for product in products)
            note = f"GRACE would add the products first, and get {number(plain[node, row])}"
            yield line(note, f"S_{{{pair}}}", f"({terms}) / 2", pool.similarity[node, row])

    focus = int(np.argmax(own / own_plain))
    return Stage(
        name="similarity",
        title="Similarity",
        text="Each z is cut into K = 2 blocks, exponentiated one by one, so a block that agrees is not cancelled by "
        f"one that does not. No S is below GRACE's: node {NAMES[focus]}'s two views get {number(own[focus])} "
        f"in place of {number(own_plain[focus])}.",
        terms=("similarity",),
        source=step.source("similarity"),
        pair_marks=(grace.nearest_negatives(pool),),
        values=(node_values("S_{aa′}", "similarity of its two views", own),),
        arithmetic=for_each_node(lines),
        focus=focus,
    )


def _label(step: "Step", pool: Pool) -> Stage:
    recorded = step["label"]
    candidates = np.argsort(pool.order)[recorded.candidates[pool.order]]  # as rows of the pool
    logits, positive = recorded.logits[pool.order], recorded.positive[pool.order]

    def lines(node: int) -> Iterator[Line]:
        for place, row in enumerate(candidates[node]):
            if place == 0:
                note = f"Its other view {'stays positive' if positive[node, 0] else 'is rejected'}"
            else:
                note = f"{ROW_NAMES[row]} {'is promoted to positive' if positive[node, place] else 'stays negative'}"
            logit = logits[node, place]
            yield line(note, f"p_{{{NAMES[node]}{ROW_NAMES[row]}}}", f"σ({number(logit)})", expit(logit))

    promoted = np.argwhere((pool.positive & ~pool.is_counterpart)[:NODES]) % NODES
    within = pool.same_class[tuple(promoted.T)].sum()
    rejected = np.flatnonzero(~positive[:NODES, 0])
    text = (
        "The discriminator scores each anchor's other view and its 4 nearest vectors. For the 12 anchors of view 1, it "
    )
    text += f"rejects {len(rejected) or 'none'} of the other views and promotes {counted(len(promoted), 'negative')}"
    text += f", {len(promoted) - within or 'none'} of them from another class." if len(promoted) else "."
    return Stage(
        name="label",
        title="Label pairs",
        text=text,
        terms=("label", "discriminator"),
        source=step.source("label"),
        pair_marks=(
            pool.positive_pairs("positive of the anchor it points to; a loop is its other view"),
            weighted_pairs("negative", "own other view rejected", np.column_stack([rejected, rejected])),
        ),
        values=(node_values("|P|", "positives of the anchor", positive[:NODES].sum(axis=1), decimals=0),),
        arithmetic=for_each_node(lines),
        focus=int(positive[:NODES, 1:].std(axis=1).argmax()),
    )


def _loss(step: "Step", pool: Pool) -> Stage:
    """Returns GRACE's stage of the loss, with what calibration changes in it."""
    stage = grace.loss_stage(step, pool)
    calibrated, plain = pool.own_class_share(pool.negative), pool.own_class_share(pool.negative | pool.positive)
    text = "Promoted pairs move from the denominator to the numerator, so a loss can be negative. "
    text += f"Of the negatives' S, {calibrated:.0%} lies on the anchor's own class; without calibration, {plain:.0%} "
    text += "would."
    with_most_positives = int(pool.positive[:NODES].sum(axis=1).argmax())
    return stage.model_copy(update={"text": text, "pair_marks": stage.pair_marks[:1], "focus": with_most_positives})
