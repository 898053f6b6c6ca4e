"""This explains Cur-MGAE: how its curriculum chooses the edges to mask, and how it learns to reconstruct them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from scipy.special import expit

from gssl.errors import GsslError
from gssl.settings import Value
from gssl.views.walkthrough.arithmetic import arrows, line, listed, node_values, number, operand, weighted_sum
from gssl.views.walkthrough.explainer import Control, Explainer
from gssl.views.walkthrough.explainers._pairs import HOMOPHILIC, counted, pair_name, weighted_pairs
from gssl.views.walkthrough.explainers._shared import for_each_node, update_stage
from gssl.views.walkthrough.schema import KeySetting, Line, Stage, Term
from gssl.views.walkthrough.state import NAMES, NODES, PAIRS, SmallGraph

if TYPE_CHECKING:
    from gssl.views.walkthrough.recording import Step

CLEAR_GAP = 0.05  # between two mean residuals


class CurMGAE(Explainer):
    title = "Cur-MGAE"
    question = "How does Cur-MGAE choose which edges to mask?"
    order = 20
    formula = (
        (
            Term(text="R = (1 − p)^2", name="residual", meaning="an edge's difficulty, from its probability p"),
            Term(text=",  "),
            Term(text="s ← clip(s + ", name="score", meaning="an edge's selection score, from 0 to 1"),
            Term(text="λ", name="threshold", meaning="the threshold, which rises during training"),
            Term(text=" − R)", name="score"),
        ),
        (
            Term(text="L = ", name="loss", meaning="binary cross-entropy"),
            Term(text="−mean_{masked}", name="mask", meaning="over the masked edges"),
            Term(text=" ln p − mean_{non-edges} ln(1 − p)", name="loss"),
            Term(text=",  "),
            Term(text="p_{uv} = σ(MLP(", name="decoder", meaning="the decoder's probability of an edge"),
            Term(text="h_u ⊙ h_v", name="embedding", meaning="two embeddings, multiplied entry by entry"),
            Term(text="))", name="decoder"),
        ),
    )
    key_setting = KeySetting(
        name="pace",
        label="Pace λ₀",
        options=(10, 20, 30, 40, 50, 60, 80, 100),
        default=30,
        help="It scales the threshold λ. A higher pace admits hard edges to the mask sooner.",
    )
    settings: ClassVar[dict[str, Value]] = {
        "width": 2,
        "layers": 1,
        "decoder_width": 32,
        "dropout": 0,
        "learning_rate": 0.02,
        "scaling": "standard",
        "mask_ratio": 0.5,
    }
    setup = (
        "This is re-implemented from the paper, with an inferred schedule. "
        "The encoder is one GCN layer of size 2 on standardised features, without dropout, and β = γ = 1."
    )
    control = Control("Cur-MGAE without curriculum", {"curriculum": False})
    graph = HOMOPHILIC
    seed = 37
    steps_before = 40  # an untrained model finds all edges equally hard
    steps = 300  # the pace follows from this

    def check(self, graph: SmallGraph) -> None:
        if len(graph.edges) < 2:
            raise GsslError("Cur-MGAE masks some edges and encodes the others, so add edges until there are two.")
        if len(graph.edges) == len(PAIRS):
            raise GsslError("Cur-MGAE learns to tell edges from non-edges, so remove an edge.")

    def stages(self, step: "Step") -> list[Stage]:
        loss = step.losses["loss"]
        return [
            _difficulty(step),
            _pace(step, self),
            _select(step),
            _mask(step),
            _encode(step),
            _reconstruct(step),
            update_stage(step, f"The loss is {number(loss)}.", [_total_loss(step)], ["loss", "mask"], "update"),
        ]


def _edges_at(step: "Step", node: int) -> list[tuple[int, str]]:
    """Returns the position and the name of each of a node's edges."""
    return [(index, pair_name(edge)) for index, edge in enumerate(step.graph.edges) if node in edge]


def _isolated(node: int) -> list[Line]:
    return [Line(note=f"{NAMES[node]} has no edge, so the curriculum has nothing to decide for it.")]


def _focus(step: "Step") -> int:
    """Returns the node whose edges differ most in difficulty."""
    residuals = step["difficulty"].residuals
    spreads = [np.ptp(residuals[[edge for edge, _ in _edges_at(step, node)] or [0]]) for node in range(NODES)]
    return int(np.argmax(spreads))


def _difficulty(step: "Step") -> Stage:
    edges = np.array(step.graph.edges)
    logits, residuals = step["difficulty"].logits, step["difficulty"].residuals

    def lines(node: int) -> Iterator[Line]:
        for edge, name in _edges_at(step, node):
            note = f"The decoder gives {name} the logit {number(logits[edge])}, so p = {number(expit(logits[edge]))}"
            yield line(note, f"R_{{{name}}}", f"(1 − σ({number(logits[edge])}))^2", residuals[edge])

    within = np.array([step.graph.same_class(edge) for edge in step.graph.edges])
    easiest, hardest = residuals.argmin(), residuals.argmax()
    text = "The model scores each edge of the unmasked graph, and its own error R is the difficulty. "
    if np.ptp(residuals) < CLEAR_GAP:
        text += f"Here it finds all edges about equally hard, at {number(residuals.mean())}."
    else:
        text += f"{pair_name(edges[easiest])} is easiest and {pair_name(edges[hardest])} hardest."
        if within.any() and not within.all():
            between_mean, within_mean = residuals[~within].mean(), residuals[within].mean()
            verdict = "harder" if between_mean - within_mean > CLEAR_GAP else "not clearly harder"
            text += f" Edges between classes are {verdict} than those within: {number(between_mean)} against "
            text += f"{number(within_mean)}."
    return Stage(
        name="difficulty",
        title="Difficulty",
        text=text,
        terms=("residual", "decoder"),
        source=step.source("difficulty"),
        pair_marks=(weighted_pairs("selected", "edge, with its difficulty R", edges, residuals),),
        values=(node_values("h", "embedding on the unmasked graph", step.points_before),),
        arithmetic=for_each_node(lambda node: list(lines(node)) or _isolated(node)),
        focus=_focus(step),
    )


def _pace(step: "Step", explainer: Explainer) -> Stage:
    edges = np.array(step.graph.edges)
    threshold, residuals = step["pace"].threshold, step["difficulty"].residuals
    margins = threshold - residuals
    easy = margins > 0
    schedule = f"{step.settings.pace:g} / ({2 * explainer.steps // 3 + 1} − {explainer.steps_before})"

    def lines(node: int) -> Iterator[Line]:
        yield line(f"The pace λ₀ over a countdown, after {explainer.steps_before} steps", "λ", schedule, threshold)
        for edge, name in _edges_at(step, node):
            note = f"{name} is {'easy enough' if easy[edge] else 'too hard'}"
            yield line(note, f"λ − R_{{{name}}}", f"{number(threshold)} − {number(residuals[edge])}", margins[edge])

    return Stage(
        name="pace",
        title="Pace",
        text="A threshold λ rises during training, so that ever harder edges count as easy enough. "
        f"It has reached {number(threshold)}, which is above the difficulty of {easy.sum()} of the {len(edges)} edges.",
        terms=("threshold",),
        source=step.source("pace"),
        pair_marks=(
            weighted_pairs("positive", "easy enough, by λ − R", edges[easy], margins[easy]),
            weighted_pairs("negative", "too hard", edges[~easy], margins[~easy]),
        ),
        arithmetic=for_each_node(lines),
        focus=_focus(step),
    )


def _select(step: "Step") -> Stage:
    edges = np.array(step.graph.edges)
    threshold, residuals = step["pace"].threshold, step["difficulty"].residuals
    before, scores = step.weights_before["scores"], step["select"].scores
    admitted = scores >= 0.5

    def lines(node: int) -> Iterator[Line]:
        for edge, name in _edges_at(step, node):
            total = f"{number(before[edge])} + {number(threshold)} − {number(residuals[edge])}"
            note = f"{name} is {'admitted' if admitted[edge] else 'not admitted'}"
            yield line(note, f"s_{{{name}}}", f"min(max({total}, 0), 1)", scores[edge])

    return Stage(
        name="select",
        title="Select",
        text="Each edge adds λ − R to its selection score s, which it keeps from step to step, so one lucky prediction "
        f"is not enough. A score of 0.5 admits an edge, and {admitted.sum()} of the {len(edges)} have that.",
        terms=("score", "threshold"),
        source=step.source("select"),
        pair_marks=(weighted_pairs("positive", "admitted, with its score s", edges[admitted], scores[admitted]),),
        arithmetic=for_each_node(lambda node: list(lines(node)) or _isolated(node)),
        focus=_focus(step),
    )


def _mask(step: "Step") -> Stage:
    from gssl.nn.curriculum import MASKED_AS_EASY, MASKED_AT_RANDOM, VISIBLE

    edges, mask = np.array(step.graph.edges), step["mask"]
    easy, drawn = mask.roles == MASKED_AS_EASY, mask.roles == MASKED_AT_RANDOM
    roles = {VISIBLE: "stays visible", MASKED_AS_EASY: "is masked as easy", MASKED_AT_RANDOM: "is masked at random"}

    def lines(node: int) -> Iterator[Line]:
        size = f"min(max({mask.admitted}, {mask.floor}), {mask.cap})"
        yield line("The admitted edges, kept between a floor and a cap", "K", size, mask.size, decimals=0)
        yield Line(note=f"Half of K, rounded down, are the easiest edges: {easy.sum()}.")
        for edge, name in _edges_at(step, node):
            yield Line(note=f"{name} {roles[mask.roles[edge]]}.")

    if mask.admitted < mask.floor:
        size = f"Too few edges are admitted, so the mask has its least size, K = {mask.size}"
    elif mask.admitted > mask.cap:
        size = f"At most half of the edges may be masked, so K = {mask.size}"
    else:
        size = f"The mask is as large as the number of admitted edges, K = {mask.size}"
    return Stage(
        name="mask",
        title="Mask",
        text=f"{size}. It takes {counted(easy.sum(), 'easiest edge')} and {drawn.sum()} at random: without a random "
        "part, the model would rehearse the same edges for ever.",
        terms=("mask",),
        source=step.source("mask"),
        pair_marks=(
            weighted_pairs("selected", "masked as easy", edges[easy]),
            weighted_pairs("dropped", "masked at random", edges[drawn]),
        ),
        arithmetic=for_each_node(lines),
        focus=int(edges[easy if easy.any() else drawn][0, 0]),
    )


def _encode(step: "Step") -> Stage:
    edges, encoded = np.array(step.graph.edges), step["encode"]
    h = encoded.h[:, 0]
    weight, bias = (step.weights_before[f"encoder.stack.layers.0.{name}"] for name in ("weight", "bias"))
    messages = encoded.x @ weight
    linked = np.eye(NODES)
    for first, second in edges[encoded.visible]:
        linked[first, second] = linked[second, first] = 1
    degrees = linked.sum(axis=1)
    weights = linked / np.sqrt(np.outer(degrees, degrees))

    def lines(node: int) -> Iterator[Line]:
        name, senders = NAMES[node], np.flatnonzero(linked[node])
        own_message = weighted_sum(encoded.x[node], weight)
        yield line("Its message: standardised features times the rows of W", f"m_{name}", own_message, messages[node])
        note = f"The messages of {listed(senders)}, weighted by their degrees, plus a bias"
        total = f"ReLU({weighted_sum(weights[node, senders], messages[senders])} + {number(bias)})"
        yield line(note, f"h_{name}", total, h[node])

    changes = np.linalg.norm(h - step.points_before, axis=1)
    return Stage(
        name="encode",
        title="Encode",
        text=f"Messages pass only over the {counted(encoded.visible.sum(), 'visible edge')} and the self-loops, so the "
        f"embeddings cannot give a masked edge away. Masking moves {NAMES[changes.argmax()]}'s embedding most, by "
        f"{number(changes.max())}.",
        terms=("embedding",),
        source=step.source("encode"),
        pair_marks=(
            weighted_pairs("dropped", "masked", edges[~encoded.visible]),
            arrows("message", "message, with its weight", weights - np.diag(weights.diagonal())),
        ),
        values=(node_values("h", "embedding on the masked graph", h),),
        arithmetic=for_each_node(lines),
        focus=int(degrees.argmax()),
    )


def _total_loss(step: "Step") -> Line:
    positive, negative = np.split(step.outputs["decoder"][0], 2)
    parts = np.logaddexp(0, -positive).mean(), np.logaddexp(0, negative).mean()
    note = "The mean loss of the masked edges, plus that of the non-edges"
    return line(note, "L", " + ".join(map(number, parts)), step.losses["loss"])


def _reconstruct(step: "Step") -> Stage:
    h, recorded = step["encode"].h[:, 0], step["reconstruct"]
    positives, negatives = recorded.positives.T, recorded.negatives.T
    pairs, logits = np.vstack([positives, negatives]), step.outputs["decoder"][0]
    p_positive, p_negative = np.split(expit(logits), 2)

    def lines(node: int) -> Iterator[Line]:
        own_pairs = np.flatnonzero((pairs == node).any(axis=1))
        for index in dict.fromkeys([*own_pairs[:1], *own_pairs[-1:]]):  # a masked edge and a non-edge, if it has both
            u, v = sorted(pairs[index])
            name, logit = pair_name((u, v)), logits[index]
            is_edge = index < len(positives)
            products = ", ".join(f"{operand(a)} × {operand(b)}" for a, b in zip(h[u], h[v], strict=True))
            note = f"{name} is a {'masked edge' if is_edge else 'sampled non-edge'}"
            yield line(note, f"h_{NAMES[u]} ⊙ h_{NAMES[v]}", f"({products})", h[u] * h[v])
            expression = f"−ln(σ({number(logit)}))" if is_edge else f"−ln(1 − σ({number(logit)}))"
            loss = np.logaddexp(0, -logit if is_edge else logit)
            yield line(f"The MLP gives that the logit {number(logit)}", f"ℓ_{{{name}}}", expression, loss)
        if not len(own_pairs):
            yield Line(note=f"{NAMES[node]} is in no masked edge and no sampled non-edge.")
        yield _total_loss(step)

    return Stage(
        name="reconstruct",
        title="Reconstruct",
        text="The decoder must tell the masked edges from equally many random non-edges, by the embeddings alone. "
        f"On average it gives the masked edges p = {number(p_positive.mean())}, where 1 is right, and the non-edges "
        f"{number(p_negative.mean())}, where 0 is.",
        terms=("loss", "mask"),
        source=step.source("reconstruct"),
        pair_marks=(
            weighted_pairs("positive", "masked edge, with its p", positives, p_positive),
            weighted_pairs("negative", "sampled non-edge, with its p", negatives, p_negative),
        ),
        values=(node_values("h", "embedding on the masked graph", h),),
        arithmetic=for_each_node(lines),
        focus=int(positives[p_positive.argmax(), 0]),
    )
