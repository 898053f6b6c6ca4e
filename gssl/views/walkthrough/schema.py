"""These records are the plain JSON that the walkthrough's jobs return and its player draws.

Nodes are positions from 0. All text is plain text. In `Term.text` and in the fields named `symbol`, `_x`, `_{xy}`, `^x`
and `^{xy}` stand for subscripts and superscripts.
"""

from typing import Literal

from gssl.settings import Record, Value

NodeKind = Literal["masked", "labelled", "selected", "faded"]
PairKind = Literal["message", "selected", "dropped", "positive", "negative", "similar"]


class Term(Record):
    """A piece of a formula. The pieces are shown in a row, and a stage lights some of them by name."""

    text: str
    name: str = ""  # empty for a piece that is never lit, such as "="
    meaning: str = ""  # a few words that explain the symbol


class Source(Record):
    """Consecutive lines of a source file, without their common indentation."""

    file: str
    first_line: int
    text: str


class NodeMark(Record):
    """A mark on some nodes, with its entry in the legend."""

    kind: NodeKind
    label: str
    nodes: tuple[int, ...]


class Pair(Record):
    """Two nodes, which need not share an edge and may be the same node."""

    source: int
    target: int
    weight: float | None = None  # about -1 to 1; it sets the line's thickness, and is printed for the selected node


class PairMark(Record):
    """A mark on some pairs of nodes, with its entry in the legend. A directed one is drawn as arrows."""

    kind: PairKind
    label: str
    pairs: tuple[Pair, ...]
    directed: bool = False


class NodeValues(Record):
    """A scalar or a vector of up to four numbers beside each node, with its entry in the legend."""

    symbol: str  # such as "x" or "ẑ"
    label: str
    rows: tuple[tuple[float, ...] | None, ...]  # None where a node has no value
    decimals: int = 2


class Line(Record):
    """A line of arithmetic, shown as `symbol = expression = result` under its note. Any part may be empty."""

    note: str = ""
    symbol: str = ""
    expression: str = ""  # see `gssl.views.walkthrough.arithmetic`
    result: str = ""


class Stage(Record):
    """One stage of a training step, with all that is shown for it."""

    name: str  # for the URL
    title: str
    text: str  # a sentence or two, computed from the data
    terms: tuple[str, ...] = ()  # the names of the formula's terms to light
    source: tuple[Source, ...] = ()
    node_marks: tuple[NodeMark, ...] = ()
    pair_marks: tuple[PairMark, ...] = ()
    values: tuple[NodeValues, ...] = ()  # at most two
    arithmetic: tuple[tuple[Line, ...], ...] = ()  # the lines of each node
    focus: int = 0  # a node whose arithmetic shows the stage well, for when none is selected


class DrawnGraph(Record):
    """The small graph, as the player draws it."""

    names: tuple[str, ...]
    classes: tuple[int, ...]
    class_names: tuple[str, ...]
    edges: tuple[tuple[int, int], ...]
    features: tuple[tuple[float, ...], ...]
    homophily: float | None  # the share of edges within a class; None without edges


class KeySetting(Record):
    """The one setting of a method that a student can move, and the values that it can take."""

    name: str
    label: str
    options: tuple[Value, ...]
    default: Value
    help: str = ""


class Walkthrough(Record):
    """All stages of one training step, with every node's arithmetic."""

    title: str
    graph: DrawnGraph
    formula: tuple[tuple[Term, ...], ...]  # its rows
    stages: tuple[Stage, ...]
    note: str  # how the method was set up and which step this is


class Frame(Record):
    """A model's state after some training steps."""

    step: int
    points: tuple[tuple[float, float], ...]  # each node's two-dimensional embedding
    loss: float | None  # of the last step; None before the first
    separation: float | None  # from -1 to 1; None where the classes cannot be compared


class Trace(Record):
    """The frames of one model's training."""

    title: str
    frames: tuple[Frame, ...]


class Training(Record):
    """A method's training beside that of its control. Both have frames at the same steps."""

    traces: tuple[Trace, ...]  # the method, then its control if it has one
    steps: int  # of the whole training, which the frames may not have reached yet
    measure: str  # the name of `Frame.separation`
    feature_separation: float | None  # the same measure of the raw features
    text: str  # a sentence on the outcome; empty until the last frame
