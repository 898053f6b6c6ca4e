"""What a step needs at one value of its control: a graph, and runs on it."""

from dataclasses import dataclass

from gssl.data import catalogue, download
from gssl.data.stored import GraphRef
from gssl.lessons.text import Step
from gssl.runs.job import Getter
from gssl.runs.loading import find_graph
from gssl.runs.spec import RunSpec, plan
from gssl.settings import split_options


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


def stage(step: Step, choice: str, get: Getter) -> Stage:
    value, specs = step.control.values[choice], {}
    graph = find_graph(graph_at_hand(step).format(value=value), get, {})
    task, split, known = (step.training.get(key) for key in ("task", "split", "known"))
    for key, variant in step.runs.items():
        method, settings = split_options(variant.format(value=value))
        specs[key] = plan(method, graph, get, settings=settings, task=task, split=split, known=known)
    return Stage(step, value, graph, specs, get)
