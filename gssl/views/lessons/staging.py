"""What a step needs at one value of its control: a graph, and runs on it."""

from collections.abc import Mapping
from dataclasses import dataclass

from gssl.data import catalogue, download
from gssl.data.stored import GraphRef
from gssl.figures.comparisons import percent
from gssl.jobs.job import Getter
from gssl.runs.loading import find_graph
from gssl.runs.spec import RunSpec, plan
from gssl.settings import Value, split_options
from gssl.views.lessons.text import Step


@dataclass(frozen=True)
class Stage:
    step: Step
    value: str
    graph: GraphRef
    specs: dict[str, RunSpec]
    get: Getter


def listing_of(name: str) -> catalogue.Listing:
    return catalogue.listings()[name.partition(":")[0].partition("{")[0]]


def graph_at_hand(step: Step) -> str:
    return next(name for name in step.graphs if not download.missing(catalogue.recipe(listing_of(name).name)))


def _wiring(options: Mapping[str, Value]) -> str:
    extremes = {0.0: "spread evenly over the other classes", 1.0: "join each class to just two others"}
    crossing = extremes.get(float(options["structure"]), "join each class mostly to two others")
    return f"{percent(float(options['homophily']))} of edges stay within a class, and those that cross {crossing}"


def setting(step: Step, choice: str) -> dict[str, Value]:
    """Give the fields of a step's story and question at one choice of its control. They need no job."""
    value = step.control.values[choice]
    name = graph_at_hand(step).format(value=value)
    listing = listing_of(name)
    fields: dict[str, Value] = {"value": value, "choice": choice.lower(), "graph": f"**{listing.title}**"}
    if listing.options:
        options = catalogue.recipe(name).options
        fields |= options | {"graph": f"the **{listing.title}** graph", "wiring": _wiring(options)}
    elif name != listing.name:
        fields["graph"] = f"**{listing.title}**, with its edges rewired,"
    if step.control.replays:
        ends = {"0": "before training", "1": "at the end of training"}
        fields["moment"] = ends.get(value, f"about {float(value):.0%} of the way through training")
    return fields


def stage(step: Step, choice: str, get: Getter) -> Stage:
    value, specs = step.control.values[choice], {}
    graph = find_graph(graph_at_hand(step).format(value=value), get, {})
    task, split, known = (step.training.get(key) for key in ("task", "split", "known"))
    for key, variant in step.runs.items():
        method, settings = split_options(variant.format(value=value))
        specs[key] = plan(method, graph, get, settings=settings, task=task, split=split, known=known)
    return Stage(step, value, graph, specs, get)
