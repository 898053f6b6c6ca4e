"""A lesson's step asks for a graph and for runs on it, which depend on the choice made in its control."""

from collections.abc import Mapping
from dataclasses import dataclass

from gssl.data import catalogue, download
from gssl.data.stored import GraphRef
from gssl.figures.comparisons import percent
from gssl.jobs.job import Getter
from gssl.runs.loading import find_graph
from gssl.runs.run import Run
from gssl.runs.spec import RunSpec, plan
from gssl.settings import Value, split_options
from gssl.views.lessons.text import Step


@dataclass(frozen=True)
class StepPlan:
    """The graph and the runs of a step, at one value of its control."""

    step: Step
    value: str
    graph: GraphRef
    specs: dict[str, RunSpec]  # by the name of their facts
    get: Getter

    def runs_by_title(self) -> dict[str, Run]:
        """Returns the runs by their methods' titles. Runs of one method add the name of their facts."""
        titles = [spec.title for spec in self.specs.values()]
        return {
            f"{spec.title} ({name})" if titles.count(spec.title) > 1 else spec.title: Run(spec)
            for name, spec in self.specs.items()
        }

    def epoch(self, run: Run) -> int:
        """Returns the epoch at which to show a finished run: the last, unless the control replays training."""
        return run.epoch_near(float(self.value)) if self.step.control.replays else run.last_epoch


def plan_step(step: Step, choice: str, get: Getter) -> StepPlan:
    """Loads the step's graph and plans its runs, without training them."""
    value = step.control.values[choice]
    graph = find_graph(_available_graph(step).format(value=value), get, {})
    task, split, known = (step.training.get(key) for key in ("task", "split", "known"))
    specs = {}
    for name, variant in step.runs.items():
        method, settings = split_options(variant.format(value=value))
        specs[name] = plan(method, graph, get, settings=settings, task=task, split=split, known=known)
    return StepPlan(step, value, graph, specs, get)


def story_fields(step: Step, choice: str) -> dict[str, Value]:
    """Returns what fills the braces in a step's story and question. It needs no job, so they appear at once."""
    value = step.control.values[choice]
    name = _available_graph(step).format(value=value)
    listing = listing_of(name)
    fields: dict[str, Value] = {"value": value, "choice": choice.lower(), "graph": f"**{listing.title}**"}
    if listing.options:
        options = catalogue.recipe(name).options
        fields |= options | {"graph": f"the **{listing.title}** graph", "wiring": _edges_in_words(options)}
    elif name != listing.name:
        fields["graph"] = f"**{listing.title}**, with its edges rewired,"
    if step.control.replays:
        ends = {"0": "before training", "1": "at the end of training"}
        fields["moment"] = ends.get(value, f"about {float(value):.0%} of the way through training")
    return fields


def listing_of(graph: str) -> catalogue.Listing:
    """Returns the catalogue's entry for one of a step's `graphs`, such as "cora{value}"."""
    return catalogue.listings()[graph.partition(":")[0].partition("{")[0]]


def is_available(graph: str) -> bool:
    """Tells whether one of a step's `graphs` needs no download."""
    return not download.missing(catalogue.recipe(listing_of(graph).name))


def _available_graph(step: Step) -> str:
    return next(filter(is_available, step.graphs))


def _edges_in_words(options: Mapping[str, Value]) -> str:
    extremes = {0.0: "spread evenly over the other classes", 1.0: "join each class to just two others"}
    crossing = extremes.get(float(options["structure"]), "join each class mostly to two others")
    return f"{percent(float(options['homophily']))} of edges stay within a class, and those that cross {crossing}"
