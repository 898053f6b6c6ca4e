"""Words what the inspector shows, as sections of rows. All of it is plain text, which the browser never parses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gssl.analysis.mixer.signals import SIGNALS
from gssl.data.graph import UNLABELLED
from gssl.data.stored import GraphRef
from gssl.figures.comparisons import percent
from gssl.figures.theme import class_marker
from gssl.figures.words import counted
from gssl.runs.node_table import NodeTable
from gssl.views.inspector.jobs import TOP_FEATURES, Neighbour, NodeFacts, NodePrediction

SHOWN_ROWS = 5


@dataclass(frozen=True)
class Row:
    text: str
    value: str = ""
    note: str = ""
    colour: str = ""  # of its dot and its bar
    bar: float | None = None  # the share of the row that it fills
    is_node: bool = False  # whether `text` is an id, which a click selects


@dataclass(frozen=True)
class Section:
    title: str
    sentence: str = ""
    rows: Sequence[Row] = ()
    shown: int = SHOWN_ROWS  # the other rows wait behind a button
    busy: bool = False


def _number(value: float) -> str:
    """Writes a number with five significant digits, or with all those before the point."""
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e16 else f"{value:.5g}"


@dataclass(frozen=True)
class Node:
    """The inspected node, with what it takes to name other nodes and classes."""

    graph: GraphRef
    table: NodeTable
    class_names: Sequence[str]
    position: int

    @property
    def label(self) -> int:
        return int(self.table.labels[self.position])

    def class_name(self, label: int) -> str:
        name = self.class_names[label] if label >= 0 else "unlabelled"
        return f"class {name}" if name.isdigit() else name

    def class_row(self, label: int, value: str = "", note: str = "", bar: float | None = None) -> Row:
        return Row(self.class_name(label), value, note, class_marker(label)["color"], bar)

    def node_row(self, position: int, value: str = "") -> Row:
        label = int(self.table.labels[position])
        note = self.class_name(label) if label >= 0 else ""
        return Row(str(self.table.ids[position]), value, note, class_marker(label)["color"], is_node=True)


def attributes(node: Node, facts: NodeFacts) -> list[Section]:
    """Lists the node's top words, its attributes, and its largest other features."""
    rows = [Row("Top words", ", ".join(facts.words))] if facts.words else []
    rows += [Row(name, text) for name, text in facts.attributes.items()]
    sentence = ""
    if not node.graph.features:
        sentence = "This graph has no features."
    elif len(facts.features) == TOP_FEATURES < facts.non_zeros:
        sentence = f"{facts.non_zeros:,} of its {node.graph.features:,} features are not zero."
    elif not (rows or facts.features):
        sentence = "All its features are zero."
    shown = min(len(rows), SHOWN_ROWS) if sentence else SHOWN_ROWS
    rows += [Row(name, _number(value)) for name, value in facts.features]
    return [Section("Attributes", sentence, rows, shown)]


def prediction(node: Node, title: str, found: NodePrediction) -> list[Section]:
    """Gives the likeliest classes, says whether the node's label was fitted, and lists any signals behind them."""
    predicted = next(iter(found.probabilities))
    rows = [
        node.class_row(label, _probability(share), "predicted" if label == predicted else "", share)
        for label, share in found.probabilities.items()
    ]
    notes = []
    if found.expected.rare_class is not None and found.probabilities[predicted] < max(found.probabilities.values()):
        notes.append(found.expected.notes[0])  # on how the class is chosen
    if node.label >= 0:
        notes.append("Its own label was used in fitting.")
    if found.held_out >= 0:
        verdict = "rightly" if found.held_out == node.label else "wrongly"
        notes.append(f"With that held out, it is {verdict} predicted as {node.class_name(found.held_out)}.")
    if not found.expected.scores:
        notes.append(found.expected.sentence)
    if not found.contributions:
        return [Section(title, " ".join(notes), rows, shown=1)]
    return [Section(title, " ".join(notes), rows, shown=2), _signals(node, found, predicted)]


def _probability(share: float) -> str:
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def _signed(value: float) -> str:
    return f"{value:+z.2f}".replace("-", "−")


def _signals(node: Node, found: NodePrediction, predicted: int) -> Section:
    """Lists what each signal adds to the log odds, the largest first, in the colour of the class that it favours."""
    title = "Signals behind it"
    parts = {SIGNALS[name].title: part for name, part in found.contributions.items() if round(part, 2)}
    if not parts:
        return Section(title, "No signal sets it apart from the average node.")
    largest, rows = max(map(abs, parts.values())), []
    for name, part in sorted(parts.items(), key=lambda item: -abs(item[1])):
        colour = class_marker(predicted if part > 0 else found.runner_up)["color"]
        rows.append(Row(name, _signed(part), colour=colour, bar=abs(part) / largest))
    first, second = np.log(np.maximum([found.probabilities[predicted], found.probabilities[found.runner_up]], 1e-300))
    average = first - second - sum(found.contributions.values())
    sentence = (
        f"They move the log odds of {node.class_name(predicted)} against {node.class_name(found.runner_up)} "
        f"from the average node's {_signed(average)} to {_signed(first - second)}."
    )
    return Section(title, sentence + " They too rest on its own label." * (node.label >= 0), rows, shown=3)


def neighbours(node: Node, facts: NodeFacts) -> list[Section]:
    """Sums up the neighbours by class, and lists them."""
    if not facts.neighbours:
        return [Section("Neighbours", "It has no neighbours.")]
    return [_neighbour_classes(node, facts), _neighbour_list(node, facts)]


def _neighbour_classes(node: Node, facts: NodeFacts) -> Section:
    """Gives each class's number of neighbours and, where edges have weights, its share of those."""
    counts, weights = facts.class_counts, facts.class_weights
    sentence = f"It has {counted(sum(counts.values()), 'neighbour')}"
    if not np.isnan(homophily := node.table.homophily[node.position]):
        sentence += f", and a local homophily of {homophily:.2f}" + " among the labelled" * (UNLABELLED in counts)
    total, rows = sum(weights.values()), []
    for label in sorted(counts, key=lambda label: -weights[label]) if max(counts) >= 0 else ():
        share = weights[label] / total
        note = f"{percent(share)} of the weight" if node.graph.weighted else ""
        rows.append(node.class_row(label, f"{counts[label]:,}", note, share))
    return Section("Neighbours", f"{sentence}.", rows)


def _neighbour_list(node: Node, facts: NodeFacts) -> Section:
    """Lists the neighbours with their edges' weights, and with arrows unless each edge is the same both ways."""
    weighted, listed = node.graph.weighted, facts.neighbours
    directed = any(one.outgoing != one.incoming for one in listed)

    def edge(one: Neighbour) -> str:
        ways = {"→": one.outgoing, "←": one.incoming} if directed else {"": one.outgoing}
        present = {arrow: weight for arrow, weight in ways.items() if weight is not None}
        return " ".join(
            f"{arrow} {_number(weight)}" if weighted else arrow for arrow, weight in present.items()
        ).strip()

    notes = []
    if len(listed) < sum(facts.class_counts.values()):
        notes.append(f"The {len(listed)} heaviest." if weighted else f"The first {len(listed)}.")
    elif weighted and len(listed) > 1:
        notes.append("The heaviest first.")
    if directed:
        notes.append("→ is outgoing, ← incoming.")
    return Section("", " ".join(notes), [node.node_row(one.position, edge(one)) for one in listed])


def nearest(node: Node, title: str, none: str, scores: Mapping[int, float], note: str = "") -> list[Section]:
    """Lists the nodes with the highest scores, and counts those in the node's class. `none` stands for no list."""
    positions = list(scores)
    labels = node.table.labels[positions]
    labelled, sentence = int((labels >= 0).sum()), "" if positions else none
    if node.label >= 0 and labelled:
        among = f"the top {len(positions)}" if labelled == len(positions) else f"{labelled} with a label"
        sentence = f"In its class: {(labels == node.label).sum()} of {among}."
    rows = [node.node_row(at, f"{scores[at]:.3f}" if scores[at] >= 0.01 else f"{scores[at]:.2g}") for at in positions]
    return [Section(title, f"{sentence} {note}".strip(), rows)]
