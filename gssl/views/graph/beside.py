"""A second graph can stand beside the selected one. It follows the visitor from page to page."""

from functools import partial

from gssl.data.stored import GraphRef
from gssl.ui.graph_picker import chosen_graph, graph_box, graph_options_popover, named_graph
from gssl.ui.options import set_option
from gssl.ui.selection import selection

choose_beside = partial(set_option, "beside")


def beside_picker() -> None:
    """Draws the controls for the second graph. Call `chosen_graphs` afterwards, outside their row."""
    name = selection().options.get("beside", "")
    graph_box("Beside", "beside", name, choose_beside, placeholder="A second graph")
    if name:
        graph_options_popover("beside-dial", name, choose_beside)


def chosen_graphs() -> list[GraphRef]:
    """Returns the selected graph, and the one beside it if that is another."""
    graph, name = chosen_graph(), selection().options.get("beside")
    other = named_graph(name) if name else graph
    return [graph] if other.digest == graph.digest else [graph, other]
