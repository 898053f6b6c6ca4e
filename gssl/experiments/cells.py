"""From a sweep to its runs."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from gssl.data import rewiring
from gssl.data.stored import GraphRef
from gssl.errors import GsslError, choose, spelling
from gssl.experiments.evaluation import Evaluate
from gssl.experiments.file import Sweep
from gssl.jobs.job import Getter
from gssl.library.imports import Library
from gssl.methods.card import PRESETS
from gssl.runs.cards import method_card
from gssl.runs.devices import choose_device, devices
from gssl.runs.estimate import estimate
from gssl.runs.loading import check_name, find_graph
from gssl.runs.scores import PROBES, score_jobs
from gssl.runs.spec import SEED, plan
from gssl.settings import Value, resolve, show, split_options
from gssl.tasks.spec import all_tasks

SCORING_SECONDS = 0.3  # for each thousand nodes, and as much again for none


@dataclass(frozen=True)
class Cell:
    """One run of a sweep, or why there can be none."""

    method: str  # as the sweep names it
    title: str
    family: str  # the graph as the sweep names it
    graph: str  # with the dial's options
    dial: dict[str, Value]
    grid: dict[str, Value]  # those of the sweep's settings that the method has
    protocol: str  # whatever the sweep states of task, split and the like
    seed: int
    deterministic: bool  # whether the method gives the same embedding for every seed
    job: Evaluate | None = None
    refusal: str = ""

    def on(self, device: str) -> "Cell":
        if not self.job or self.job.spec.added_embedding:
            return self
        return replace(
            self, job=self.job.model_copy(update={"spec": self.job.spec.model_copy(update={"device": device})})
        )


def _points(grid: Mapping[str, list[Value]]) -> Iterator[dict[str, Value]]:
    return (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))


def assignments(values: Mapping[str, Value]) -> list[str]:
    return [f"{name}={show(value)}" for name, value in values.items()]


def detailed(title: str, details: Iterable[str]) -> str:
    """The title, followed in brackets by whichever details are not empty."""
    listed = ", ".join(filter(None, details))
    return f"{title} ({listed})" if listed else title


@dataclass(frozen=True)
class _Variant:
    name: str
    method: str
    title: str
    fixed: dict[str, Value]
    grid: dict[str, list[Value]]
    deterministic: bool
    added: bool = False


def _variants(sweep: Sweep, get: Getter, library: Library) -> list[_Variant]:
    """A slip in a name or a value is refused before anything runs."""
    found, used = [], set()
    added = {spelling(name): name for name in library.embedding_names()}
    for name in dict.fromkeys(sweep.methods):
        if embedding := added.get(spelling(name)):
            found.append(_Variant(name, embedding, embedding, {}, {}, deterministic=True, added=True))
            continue
        head, given = split_options(name)
        card = method_card(head, get)
        settings = {setting.name: setting for setting in card.settings}
        values = resolve(card.settings, given, f"setting of {card.name}")
        fixed = {key: values[key] for key in (choose("setting", key, settings) for key in given)}
        grid = {
            key: [settings[key].parse(value) for value in every]
            for key, every in sweep.settings.items()
            if key in settings
        }
        used |= set(grid)
        title, free = detailed(card.title, assignments(fixed)), {key: grid[key] for key in grid if key not in fixed}
        found.append(_Variant(name, card.name, title, fixed, free, card.deterministic))
    if unused := set(sweep.settings) - used:
        raise GsslError(f"None of the sweep's methods has the setting {min(unused)!r}. See `gssl methods METHOD`.")
    return found


def _protocol(sweep: Sweep) -> str:
    known = ",".join(map(str, sweep.known)) if isinstance(sweep.known, list) else sweep.known
    stated = [sweep.task, sweep.split, known and f"known {known}", sweep.probe != PROBES[0] and f"{sweep.probe} probe"]
    return ", ".join(word for word in [*stated, sweep.preset != PRESETS[0] and f"{sweep.preset} preset"] if word)


def _part(
    sweep: Sweep, get: Getter, library: Library, own: Mapping[str, GraphRef], device: str, baselines: bool
) -> Iterator[Cell]:
    for kind, given, known in (
        ("preset", sweep.preset, PRESETS),
        ("probe", sweep.probe, PROBES),
        ("task", sweep.task or "nodes", all_tasks()),
    ):
        choose(kind, given, known)
    seeds = [int(SEED.parse(seed)) for seed in dict.fromkeys(sweep.seeds)]
    variants, device = _variants(sweep, get, library), choose_device(device, get)
    names = [
        (family, point, rewiring.with_values(family, point))
        for family in dict.fromkeys(sweep.graphs)
        for point in _points(sweep.dial)
    ]
    for *_, name in names:
        check_name(name, own)
    held: dict[tuple[str, str], dict[str, Value]] = {}
    request = partial(
        plan,
        get=get,
        preset=sweep.preset,
        task=sweep.task,
        split=sweep.split,
        known=sweep.known,
        device=device,
        library=library,
    )

    def job(variant: _Variant, family: str, graph: GraphRef, settings: dict[str, Value], seed: int) -> Evaluate:
        if sweep.dial and (variant.name, family) not in held:  # or the preset might switch architecture along the dial
            held[variant.name, family] = request(variant.method, graph, seed=seed).settings
        spec = request(variant.method, graph, settings=held.get((variant.name, family), {}) | settings, seed=seed)
        scoring = score_jobs(spec, sweep.split, sweep.probe)["trained"]
        return Evaluate(spec=spec, split=scoring.split, probe=scoring.probe, baselines=baselines)

    for family, point, name in names:
        try:
            graph: GraphRef | GsslError = find_graph(name, get, own)
        except GsslError as error:
            graph = error
        for variant in variants:
            if variant.added and isinstance(graph, GraphRef) and variant.method not in library.embeddings(graph):
                continue  # an embedding exists only for its own graph
            for settings, seed in product(_points(variant.grid), seeds):
                shown = name if isinstance(graph, GsslError) else graph.name
                cell = Cell(
                    variant.name,
                    variant.title,
                    family if point else shown,
                    shown,
                    point,
                    settings,
                    _protocol(sweep),
                    seed,
                    variant.deterministic,
                )
                try:
                    if isinstance(graph, GsslError):
                        raise graph
                    yield replace(cell, job=job(variant, family, graph, variant.fixed | settings, seed))
                except GsslError as error:
                    yield replace(cell, refusal=str(error))


def plan_cells(
    sweep: Sweep,
    get: Getter,
    library: Library,
    device: str | None = None,
    baselines: bool = True,
    own: Mapping[str, GraphRef] | None = None,
) -> list[Cell]:
    """With `baselines`, each run is also scored before training, and so are the raw features."""
    cells = [
        cell
        for part in sweep.parts
        for cell in _part(part, get, library, own or library.graphs(), device or part.device, baselines)
    ]
    if unused := {name for part in sweep.parts for name in part.methods} - {cell.method for cell in cells}:
        raise GsslError(f"The embedding {min(unused)} belongs to none of these graphs.")
    gpus = (
        [name for name in devices(get) if name != "cpu"] if (device or sweep.device).lower() in ("auto", "cuda") else []
    )
    return _shared_out(cells, gpus, get) if len(gpus) > 1 else cells


def _shared_out(cells: list[Cell], gpus: list[str], get: Getter) -> list[Cell]:
    """Each run goes to the GPU with the least to do so far. Which GPU it was is no part of a run's id."""
    loads, shared = dict.fromkeys(gpus, 0.0), []
    for cell in cells:
        if cell.job and cell.job.spec.device != "cpu" and not cell.job.done:
            gpu = min(loads, key=loads.__getitem__)
            loads[gpu] += _seconds(cell.job, get)
            cell = cell.on(gpu)
        shared.append(cell)
    return shared


def _seconds(job: Evaluate, get: Getter) -> float:
    scoring = SCORING_SECONDS * (1 + job.spec.graph.nodes / 1000) * (1 + job.baselines)
    return scoring + (0 if job.training.done else estimate(job.spec, get).seconds)


def jobs_to_do(cells: list[Cell]) -> list[Evaluate]:
    """Each once, though several cells may share it."""
    return [job for job in {cell.job.entry: cell.job for cell in cells if cell.job}.values() if not job.done]


def seconds_to_do(jobs: list[Evaluate], get: Getter) -> float:
    """That of the busiest device."""
    lanes = {job.lane for job in jobs}
    return max((sum(_seconds(job, get) for job in jobs if job.lane == lane) for lane in lanes), default=0)
