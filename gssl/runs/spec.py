"""A run's specification holds all that decides its result, and its id is the hash of that."""

from collections.abc import Mapping

from pydantic import ValidationInfo, field_validator

from gssl import sources
from gssl.analysis.scoring import Metric
from gssl.data.stored import GraphRef
from gssl.errors import GsslError, choose, spelling
from gssl.jobs.job import Getter
from gssl.library.imports import Library
from gssl.methods import registry
from gssl.methods.card import PRESETS
from gssl.methods.registry import ADDED
from gssl.runs.cards import described, method_card
from gssl.runs.devices import choose_device
from gssl.runs.edges import DIRECTIONS, WEIGHTS, direction_used, weights_used
from gssl.runs.graph_jobs import GraphProfile
from gssl.runs.versions import training_code
from gssl.settings import REQUIRED, Record, Setting, Value, split_options
from gssl.store.entry import Entry
from gssl.store.files import fingerprint, is_fingerprint
from gssl.tasks.base import Known
from gssl.tasks.choice import choose_task
from gssl.tasks.spec import TaskSpec

SEED = Setting(name="seed", kind="integer", default=0, minimum=0, maximum=2**32 - 1, help="Fixes all randomness.")


class RunSpec(Record):
    """A checked request for a run, with nothing left open. `plan` makes it."""

    graph: GraphRef
    method: str
    code: dict[str, str]  # the hashes of the method's files
    settings: dict[str, Value]
    task: TaskSpec
    seed: int
    device: str
    engine: str | int  # the hash of the code that all methods share; a number in older runs
    # How the first request for this run was worded; no part of its identity.
    title: str
    preset: str
    changed: dict[str, Value]
    known_names: tuple[str, ...]
    direction: str = ""  # one of `DIRECTIONS` if the graph is directed; it follows from the fields above
    mixes: bool = False  # as on its card
    dense_features: bool = False  # likewise
    ignores_edge_weights: bool | dict[str, Value] | None = None  # likewise
    joined: "RunSpec | None" = None  # the run whose embedding joins the mix

    @field_validator("known_names")
    @classmethod
    def _name_classes(cls, names: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        """Names the known classes of a run that was stored with their numbers."""
        graph = info.data.get("graph")
        return tuple(map(graph.name_classes, names)) if graph else names

    @property
    def run_id(self) -> str:
        device_type = self.device.partition(":")[0]
        return fingerprint(
            [
                self.graph.digest,
                self.method,
                self.code,
                self.settings,
                self.task.model_dump(),
                self.seed,
                device_type,
                self.engine,
                *([self.joined.run_id] if self.joined else []),
            ]
        )

    @property
    def outdated(self) -> bool:
        """Tells whether any code that trained this run has been edited since."""
        code = sources.current()
        return self.engine != training_code(code, self.task) or registry.edited(self.method, self.code, code)

    @property
    def edge_weights(self) -> str:
        """One of `WEIGHTS`, or nothing if the graph has no weights or the embedding was trained elsewhere."""
        applies = self.graph.weighted and self.method != ADDED
        return weights_used(self.ignores_edge_weights, self.settings) if applies else ""

    @property
    def edges_note(self) -> str:
        """Says what the method made of the edges' directions and weights. It is empty if they have neither."""
        return f"{DIRECTIONS.get(self.direction, '')} {WEIGHTS.get(self.edge_weights, '')}".strip()

    @property
    def epochs(self) -> int:
        return int(self.settings.get("epochs", 0))

    @property
    def metric(self) -> Metric:
        """The score by which this run is compared with others."""
        return self.task.kind.metric(self.graph)

    @property
    def validation_metric(self) -> str:
        """The name of what the validation curve measures."""
        return self.task.kind.validation_metric(self.graph)

    @property
    def lane(self) -> str:
        """The lane that trains this run. Each GPU after the first has its own."""
        return "training" if self.device in ("cpu", "cuda:0") else f"training on {self.device}"

    @property
    def added_embedding(self) -> Entry | None:
        """The stored embedding, if this run stands for one that was trained elsewhere."""
        return Entry.at("embeddings", str(self.settings["content"])) if self.method == ADDED else None


def plan(
    method: str,
    graph: GraphRef,
    get: Getter,
    *,
    preset: str = "quick",
    settings: Mapping[str, object] | None = None,
    task: str | None = None,
    split: str | None = None,
    known: Known = None,
    seed: object = 0,
    device: str = "auto",
    library: Library = Library(),
) -> RunSpec:
    """Checks a request and settles all that it leaves open. `method` may also name an embedding in `library`."""
    code = sources.current(max_age=0)
    added = {spelling(name): item for name, item in library.embeddings(graph).items()}.get(spelling(method))
    if added:
        card = described(ADDED, get).model_copy(update={"title": added.name})
        settings, preset, seed, device = {**(settings or {}), "content": added.content}, PRESETS[0], 0, "cpu"
    elif spelling(method) in map(spelling, library.embedding_names()):
        raise GsslError(f"The embedding {method} belongs to another graph than {graph.name}.")
    else:
        card = method_card(method, get)
    preset, seed = choose("preset", preset, PRESETS), int(SEED.parse(seed))
    chosen = choose_task(card, graph, task, split, known, seed)
    profile = get(GraphProfile.for_task(graph, chosen))
    usual, _ = card.resolve(preset, graph.name, profile, {})
    values, _ = card.resolve(preset, graph.name, profile, settings or {})
    if missing := [setting.name for setting in card.settings if setting.literal and values[setting.name] == REQUIRED]:
        raise GsslError(f"{card.title} has no default for {' or '.join(missing)}. Give a value, as in {missing[0]}=64.")
    joined = None
    if card.mixes and (name := str(values["embedding"])):
        joined = _joining(name, graph, get, seed, device, library)
    return RunSpec(
        graph=graph,
        method=card.name,
        code=card.sources,
        settings=values,
        task=chosen,
        seed=seed,
        device=choose_device(device, get, card.uses_torch),
        engine=training_code(code, chosen),
        title=card.title,
        preset=preset,
        known_names=tuple(graph.class_names()[label] for label in chosen.known),
        changed={name: value for name, value in values.items() if value != usual[name] and not added},
        direction=direction_used(card, values, graph, get),
        mixes=card.mixes,
        dense_features=card.dense_features,
        ignores_edge_weights=card.ignores_edge_weights,
        joined=joined,
    )


def _joining(name: str, graph: GraphRef, get: Getter, seed: int, device: str, library: Library) -> RunSpec:
    """Finds the run whose embedding is to join a mix. `name` is a run's id, a method or an added embedding."""
    if not is_fingerprint(name):
        method, settings = split_options(name)
        spec = plan(method, graph, get, settings=settings, seed=seed, device=device, library=library)
    elif (entry := Entry.at("runs", name)).complete and (stored := entry.read_as("spec", RunSpec)):
        spec = stored
    else:
        raise GsslError(f"There is no finished run {name} whose embedding could join the mix.")
    if spec.graph.digest != graph.digest:
        raise GsslError(f"The run {name} belongs to another graph than {graph.name}.")
    if spec.task.uses_labels:
        raise GsslError(f"{spec.title} learns from labels, which its embedding would leak. Join a label-free run.")
    return spec
