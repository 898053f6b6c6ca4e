"""A step asks for a graph and for runs on it, which depend on the choice made in its control."""

from dataclasses import dataclass

from gssl.analysis.panels import Panel, until
from gssl.analysis.score import Score
from gssl.analysis.simrank import DEFAULT_DECAY
from gssl.data import catalogue, download
from gssl.data.stored import GraphRef
from gssl.errors import GsslError, choose, spelling
from gssl.jobs.job import Getter
from gssl.library.imports import Library
from gssl.runs.cards import method_card
from gssl.runs.loading import check_name, find_graph
from gssl.runs.node_table import ListNodes
from gssl.runs.run import Run
from gssl.runs.scores import Subject, score_jobs
from gssl.runs.spec import RunSpec, plan
from gssl.settings import resolve, split_options
from gssl.tasks.choice import choose_task
from gssl.views.lessons.schema import Setup
from gssl.views.lessons.slips import Slip, under
from gssl.views.mixer.jobs import BestMix, FindBestMix
from gssl.views.simrank.jobs import NodeRankings, RankNodes, SurveyRankings
from gssl.views.simrank.rankings import Survey

USUAL_PANELS = 2


@dataclass(frozen=True)
class StepPlan:
    """The graph and the runs of a step at one choice of its control. Most methods need the runs to have finished."""

    setup: Setup
    graph: GraphRef
    specs: dict[str, RunSpec]  # by the name that the text calls each
    get: Getter

    @property
    def subject(self) -> list[str]:
        """The methods and the graph, after which saved charts are named."""
        return [*dict.fromkeys(spec.title for spec in self.specs.values()), self.graph.name]

    def runs_by_title(self) -> dict[str, Run]:
        """Returns the runs by their methods' titles. Runs of one method add their names."""
        titles = [spec.title for spec in self.specs.values()]
        return {
            f"{spec.title} ({name})" if titles.count(spec.title) > 1 else spec.title: Run(spec)
            for name, spec in self.specs.items()
        }

    def epoch(self, run: Run) -> int:
        """Returns the epoch of the snapshot that is nearest to the step's `progress`."""
        return run.epoch_near(self.setup.progress)

    def scores(self, spec: RunSpec, subject: Subject = "trained") -> dict[str, Score]:
        """Returns a run's scores by metric. There are none without labels, nor for an encoder that never trains."""
        job = score_jobs(spec, self.setup.split).get(subject)
        return self.get(job) if job else {}

    def node_rankings(self) -> NodeRankings:
        """Returns the nodes that are most similar to a typical node."""
        node = self.get(ListNodes(graph=self.graph)).typical
        return self.get(RankNodes(graph=self.graph, run=None, node=node, decay=DEFAULT_DECAY))

    def survey(self) -> Survey:
        """Returns how often the most similar nodes share a node's class, over the whole graph."""
        return self.get(SurveyRankings(graph=self.graph, run=None, decay=DEFAULT_DECAY))

    def best_mix(self) -> BestMix:
        return self.get(FindBestMix(graph=self.graph))

    def panels(self) -> list[Panel]:
        """Returns those diagnostics of the first run that the step's `panels` name, or else the first few."""
        run = Run(next(iter(self.specs.values())))
        recorded = {title: panel for title, panel in panels_at(run, self.epoch(run)).items() if panel.kind != "table"}
        chosen = []
        for title in self.setup.panels or list(recorded)[:USUAL_PANELS]:
            with under("panels", word=title):
                chosen.append(recorded[choose("panel", title, recorded)])
        if not chosen:
            raise Slip(f"{run.spec.title} records no diagnostics.", "view")
        return chosen


def panels_at(run: Run, epoch: int) -> dict[str, Panel]:
    """Returns a run's diagnostics at one of its snapshots, and its curves up to there, by title."""
    return {panel.title: until(panel, epoch) for panel in [*run.snapshot(epoch).panels, *run.history().panels()]}


def plan_step(setup: Setup, get: Getter) -> StepPlan:
    """Loads the graph and plans the runs, without training them. Raises a Slip if a method does not fit."""
    with under("graph"):
        graph = find_graph(graph_name(setup), get)
    specs = {}
    for name, variant in setup.methods.items():
        with under("methods", name, word=variant.partition(":")[0]):
            method, settings = split_options(variant)
            card = None if is_added_embedding(method) else method_card(method, get)
            if card:
                resolve(card.settings, settings, f"setting of {card.name}")
                choose_task(card, graph, setup.task, None, None, setup.seed)
        with under("known" if setup.known else "split" if setup.split else "methods"):
            options = setup.model_dump(include={"preset", "task", "split", "known", "seed"})
            specs[name] = plan(method, graph, get, settings=settings, **options)
            score_jobs(specs[name], setup.split)  # refuses an unknown split
    return StepPlan(setup, graph, specs, get)


def is_added_embedding(method: str) -> bool:
    return spelling(method) in map(spelling, Library().embedding_names())


def recipe_of(graph: str) -> catalogue.Recipe | None:
    """Returns the catalogue's recipe behind a graph's name, or None for an imported graph."""
    start, _, _ = check_name(graph, Library().graphs())
    return start if isinstance(start, catalogue.Recipe) else None


def is_available(graph: str) -> bool:
    """Tells whether a graph needs no download."""
    recipe = recipe_of(graph)
    return recipe is None or not download.missing(recipe)


def graph_name(setup: Setup) -> str:
    """Returns the first of a step's graphs that needs no download, or else the last."""
    if not setup.graph:
        raise GsslError("This step names no graph.")
    return next(filter(is_available, setup.graph[:-1]), setup.graph[-1])
