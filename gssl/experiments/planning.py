"""Expands a sweep into its runs, spreads them over the GPUs and estimates their time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

from gssl.data import rewiring
from gssl.data.stored import GraphRef
from gssl.errors import GsslError, choose, spelling
from gssl.experiments.evaluation import Evaluate
from gssl.experiments.file import Sweep
from gssl.experiments.search import Search, plan_search, space_for
from gssl.experiments.space import own_space
from gssl.jobs.job import Getter
from gssl.library.imports import Library
from gssl.methods.card import PRESETS
from gssl.runs.cards import method_card
from gssl.runs.devices import choose_device, devices
from gssl.runs.loading import check_name, find_graph
from gssl.runs.scores import PROBES
from gssl.runs.spec import SEED, plan
from gssl.settings import Value, resolve, show, split_options
from gssl.tasks.spec import all_tasks

SweepJob = Evaluate | Search


@dataclass(frozen=True)
class PlannedRun:
    """One run of a sweep has either a job, or the reason why it cannot run."""

    method: str  # as the sweep names it
    title: str
    base_graph: str  # the graph as the sweep names it
    graph: str  # the full name, with its options
    graph_options: dict[str, Value]  # this run's values from the sweep's `[dial]`
    settings: dict[str, Value]  # those of the sweep's settings that the method has
    protocol: str  # whatever the sweep states of task, split and the like
    seed: int
    deterministic: bool  # whether the method gives the same embedding for every seed
    job: Evaluate | None = None
    refusal: str = ""
    fixed: dict[str, Value] = field(default_factory=dict)  # the settings in a variant's name
    search: Search | None = None  # until it is done, `job` has the preset's settings
    chosen: dict[str, Value] = field(default_factory=dict)  # for this graph alone, by the search or by hand

    def tuned(self) -> "PlannedRun":
        """Returns this run with the winner of its search, if it has a search that is done."""
        if not (self.job and self.search and self.search.done):
            return self
        winner = self.search.result().winner
        return replace(self, job=self.job.with_settings(winner), chosen=winner)

    def on_device(self, device: str) -> "PlannedRun":
        if not self.job or self.job.spec.added_embedding:
            return self
        search = self.search and self.search.on_device(device)
        return replace(self, job=self.job.with_spec(device=device), search=search)


def _grid_points(grid: Mapping[str, list[Value]]) -> Iterator[dict[str, Value]]:
    return (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))


def assignments(values: Mapping[str, Value]) -> list[str]:
    return [f"{name}={show(value)}" for name, value in values.items()]


def with_details(title: str, details: Iterable[str]) -> str:
    """Returns the title, followed in brackets by whichever details are not empty."""
    listed = ", ".join(filter(None, details))
    return f"{title} ({listed})" if listed else title


@dataclass(frozen=True)
class _Variant:
    name: str  # an entry of the sweep's `methods`, such as dgmae:discrepancy_weight=0
    method: str
    title: str
    fixed: dict[str, Value]
    grid: dict[str, list[Value]]
    deterministic: bool
    added: bool = False  # it is an embedding that was trained elsewhere
    space: dict[str, object] | None = None  # the user's own


def _variants(sweep: Sweep, get: Getter, library: Library) -> list[_Variant]:
    """Resolves the sweep's methods, so that a wrong name or value is refused before anything runs."""
    variants = []
    used: set[str] = set()
    added = {spelling(name): name for name in library.embedding_names()}
    spaces = {method_card(name, get).name: space for name, space in sweep.space.items()}
    for name in dict.fromkeys(sweep.methods):
        if embedding := added.get(spelling(name)):
            variants.append(_Variant(name, embedding, embedding, {}, {}, deterministic=True, added=True))
            continue
        head, given = split_options(name)
        card = method_card(head, get)
        settings = {setting.name: setting for setting in card.settings}
        values = resolve(card.settings, given, f"setting of {card.name}")
        fixed = {key: values[key] for key in (choose("setting", key, settings) for key in given)}
        grid = {
            key: [settings[key].parse(value) for value in listed]
            for key, listed in sweep.settings.items()
            if key in settings
        }
        used |= set(grid)
        title = with_details(card.title, assignments(fixed))
        free = {key: grid[key] for key in grid if key not in fixed}
        variants.append(_Variant(name, card.name, title, fixed, free, card.deterministic, space=spaces.get(card.name)))
        if card.name in spaces:
            own_space(card, spaces[card.name])
    if unused := set(sweep.settings) - used:
        raise GsslError(f"None of the sweep's methods has the setting {min(unused)!r}. See `gssl methods METHOD`.")
    return variants


def _protocol(sweep: Sweep) -> str:
    known = ",".join(map(str, sweep.known)) if isinstance(sweep.known, list) else sweep.known
    probe = None if sweep.probe == PROBES[0] else f"{sweep.probe} probe"
    preset = None if sweep.preset == PRESETS[0] else f"{sweep.preset} preset"
    return ", ".join(filter(None, [sweep.task, sweep.split, f"known {known}" if known else None, probe, preset]))


def _search(sweep: Sweep, variant: _Variant, job: Evaluate, first_seed: int, get: Getter) -> Search | None:
    """Returns the search that a run waits for. Seeds share one, unless each holds out other edges."""
    if not sweep.tune or variant.added:
        return None
    space = space_for(job.spec, get, [*variant.fixed, *variant.grid], variant.space)
    return plan_search(job.with_spec(seed=first_seed), space, sweep.tune) if space else None


def _plan_part(
    sweep: Sweep, get: Getter, library: Library, own: Mapping[str, GraphRef], device: str, baselines: bool
) -> Iterator[PlannedRun]:
    """Yields the runs of one table of a sweep file, without those of its `[[also]]` tables."""
    choose("preset", sweep.preset, PRESETS)
    choose("probe", sweep.probe, PROBES)
    if sweep.task:
        choose("task", sweep.task, all_tasks())
    seeds = [int(SEED.parse(seed)) for seed in dict.fromkeys(sweep.seeds)]
    variants = _variants(sweep, get, library)
    protocol = _protocol(sweep)
    request = partial(plan, preset=sweep.preset, task=sweep.task, split=sweep.split, known=sweep.known, library=library)
    device = choose_device(device, get)
    graphs = [
        (base_graph, point, rewiring.with_values(base_graph, point))
        for base_graph, point in product(dict.fromkeys(sweep.graphs), _grid_points(sweep.dial))
    ]
    for *_, name in graphs:
        check_name(name, own)
    # Along `[dial]` a method keeps its settings from the first graph, or its preset might switch architecture.
    first_settings: dict[tuple[str, str], dict[str, Value]] = {}

    def with_job(run: PlannedRun, variant: _Variant, graph: GraphRef | GsslError) -> PlannedRun:
        if isinstance(graph, GsslError):
            return replace(run, refusal=str(graph))
        key = variant.name, run.base_graph
        try:
            if sweep.dial and key not in first_settings:
                first_settings[key] = request(variant.method, graph, get, seed=run.seed, device=device).settings
            settings = first_settings.get(key, {}) | variant.fixed | run.settings
            spec = request(variant.method, graph, get, settings=settings, seed=run.seed, device=device)
            job = Evaluate.of(spec, sweep.split, sweep.probe, baselines)
            return replace(run, job=job, search=_search(sweep, variant, job, seeds[0], get))
        except GsslError as error:
            return replace(run, refusal=str(error))

    for base_graph, point, name in graphs:
        try:
            graph: GraphRef | GsslError = find_graph(name, get, own)
        except GsslError as error:
            graph = error
        full_name = graph.name if isinstance(graph, GraphRef) else name
        base = base_graph if point else full_name
        for variant in variants:
            if variant.added and isinstance(graph, GraphRef) and variant.method not in library.embeddings(graph):
                continue  # an embedding exists only for its own graph
            for grid, seed in product(_grid_points(variant.grid), seeds):
                run = PlannedRun(
                    variant.name, variant.title, base, full_name, point, grid, protocol, seed, variant.deterministic
                )
                yield with_job(replace(run, fixed=variant.fixed), variant, graph)


def plan_runs(
    sweep: Sweep,
    get: Getter,
    library: Library,
    device: str | None = None,
    baselines: bool = True,
    own: Mapping[str, GraphRef] | None = None,
) -> list[PlannedRun]:
    """Lists a sweep's runs. With `baselines`, each also scores its untrained encoder and the raw features."""
    tuned = {spelling(split_options(name)[0]) for part in sweep.parts if part.tune for name in part.methods}
    if idle := {spelling(name) for part in sweep.parts for name in part.space} - tuned:
        raise GsslError(f"The sweep has a space for {min(idle)}, but does not tune it. List it, and set tune = 30.")
    own = {**(own or library.graphs()), **sweep.objects}
    runs = [
        run for part in sweep.parts for run in _plan_part(part, get, library, own, device or part.device, baselines)
    ]
    if unused := {name for part in sweep.parts for name in part.methods} - {run.method for run in runs}:
        raise GsslError(f"The embedding {min(unused)} belongs to none of these graphs.")
    if (device or sweep.device).lower() not in ("auto", "cuda"):
        return runs
    gpus = [name for name in devices(get) if name != "cpu"]
    return _spread_over_gpus(runs, gpus, get) if len(gpus) > 1 else runs


def _spread_over_gpus(runs: list[PlannedRun], gpus: list[str], get: Getter) -> list[PlannedRun]:
    """Gives each run and search to the GPU with the least to do so far. Which GPU it was is no part of an id."""
    places = {}
    for jobs in (searches_to_do(runs), jobs_to_do(runs)):
        loads = dict.fromkeys(gpus, 0.0)
        for job in jobs:
            if job.spec.device != "cpu":
                gpu = places[job.entry] = min(loads, key=loads.__getitem__)
                loads[gpu] += job.seconds_to_do(get)

    def placed(run: PlannedRun) -> PlannedRun:
        search = run.search and run.search.on_device(places.get(run.search.entry, run.search.spec.device))
        return replace(run.on_device(places.get(run.job.entry, run.job.spec.device)), search=search) if run.job else run

    return list(map(placed, runs))


def searches_to_do(runs: list[PlannedRun]) -> list[Search]:
    """Returns the searches that have no result yet, each once."""
    return [job for job in {run.search.entry: run.search for run in runs if run.search}.values() if not job.done]


def jobs_to_do(runs: list[PlannedRun]) -> list[Evaluate]:
    """Returns the jobs that have no result yet or wait for a search, each once even if several runs share it."""
    waiting = (run.job for run in runs if run.job and (not run.job.done or (run.search and not run.search.done)))
    return list({job.entry: job for job in waiting}.values())


def seconds_to_do(jobs: Sequence[SweepJob], get: Getter) -> float:
    """Estimates how long the jobs take, which is the time of the busiest device."""
    lanes = {job.lane for job in jobs}
    return max((sum(job.seconds_to_do(get) for job in jobs if job.lane == lane) for lane in lanes), default=0)
