"""`Run` reads a run's folder, which opens whatever has happened to the graph or the method since."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gssl.errors import GsslError
from gssl.library.imports import Library, Names
from gssl.runs.spec import RunSpec
from gssl.settings import Record, show
from gssl.store import paths
from gssl.store.entry import SCRATCH, Damaged, Entry
from gssl.store.files import Matrix, is_fingerprint
from gssl.store.ownership import Ownership
from gssl.tasks.choice import default_split
from gssl.tasks.spec import all_tasks

if TYPE_CHECKING:  # these import SciPy, which commands that only list runs do without
    from gssl.analysis.panels import Panel
    from gssl.training.snapshot import GraphSample, Snapshot

MOST_CURVE_POINTS = 500
UNPACKED = "unpacked"  # the JSON file that marks a run from a pack


class Outcome(Record):
    """What a run records when it finishes."""

    seconds: float
    peak_bytes: int  # what training added to its device's memory in use
    finished: float  # Unix time
    frames: tuple[int, ...]  # the epochs of its snapshots
    chosen_epoch: int | None  # the checkpoint that the last snapshot shows, if the method keeps one
    collapsed: bool
    versions: dict[str, str]
    mix: dict[str, float] | None = None  # each signal's mean share over the splits, if the method mixes signals


@dataclass(frozen=True)
class History:
    """A run's training curves and validation scores, each as (points, 2) of epoch and value."""

    curves: dict[str, np.ndarray]
    validation: np.ndarray

    @property
    def losses(self) -> dict[str, np.ndarray]:
        return {name: points for name, points in self.curves.items() if "/" not in name}

    def panels(self) -> "list[Panel]":
        """Returns a panel of the losses, and one for each title among the curves named `Panel title/line`."""
        from gssl.analysis.panels import scatter

        groups: dict[str, dict[str, Any]] = {}
        for name, points in self.curves.items():
            title, _, line = name.rpartition("/")
            groups.setdefault(title or "Loss", {})[line] = points[:: 1 + len(points) // MOST_CURVE_POINTS].T
        return [scatter("curve", title, lines, x_title="Epoch") for title, lines in groups.items()]

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> "History":
        curves = {key.removeprefix("curve:"): values for key, values in arrays.items() if key.startswith("curve:")}
        validation = arrays["checks"]
        return cls(curves, validation[np.isfinite(validation[:, 1])])


@dataclass(frozen=True)
class Run:
    """One training of a method on a graph, and what it has stored."""

    spec: RunSpec

    @classmethod
    def find(cls, run_id: str) -> "Run | None":
        """Returns the finished or still training run with this id, or None."""
        if not is_fingerprint(run_id):  # it may come from a link, and is about to name a path
            return None
        spec = Entry.at("runs", run_id).read_as("spec", RunSpec)
        if not spec or spec.run_id != run_id or spec.task.name not in all_tasks():  # a task's file may have gone
            return None
        return cls(spec)

    def named(self, names: Names) -> "Run":
        """Returns the same run with its graph and any added embedding called what one person calls them."""
        spec = self.spec
        title = names.embedding(spec.added_embedding.folder.name, spec.title) if spec.added_embedding else spec.title
        graph = spec.graph.model_copy(update={"name": names.graph(spec.graph)})
        return Run(spec.model_copy(update={"title": title, "graph": graph}))

    @cached_property
    def id(self) -> str:
        return self.spec.run_id

    @cached_property
    def entry(self) -> Entry:
        return Entry.at("runs", self.id)

    @property
    def finished(self) -> bool:
        """Whether it was trained to the end and is readable. A damaged run gives False and raises nothing."""
        with suppress(GsslError):
            return self.entry.complete and bool(self.outcome)
        return False

    @property
    def baseline(self) -> bool:
        """Whether it has nothing to train, like the raw features."""
        return not (self.spec.epochs or self.spec.added_embedding or self.spec.mixes)

    @property
    def outdated(self) -> bool:
        """Whether the code that trained it has been edited since."""
        return self.spec.outdated

    @property
    def unpacked(self) -> bool:
        """Whether it came from a pack, and so was not trained with this store."""
        return (self.entry.folder / f"{UNPACKED}.json").exists()

    @property
    def label(self) -> str:
        """The method's title with what sets this run apart, as in "DGMAE (quick, seed 1)"."""
        spec, task = self.spec, self.spec.task
        details = []
        if spec.added_embedding:
            details.append("added")
        elif spec.settings:
            details.append(spec.preset)
            details += [f"{name}={show(value)}" for name, value in spec.changed.items()]
            if spec.seed:
                details.append(f"seed {spec.seed}")
        if task.kind.named_in_run_labels:
            details.append(task.name)
        details += task.chosen_levels
        if task.known:
            details.append(f"known {' + '.join(spec.known_names)}")
        if task.split and task.split != default_split(task.name, spec.graph):
            details.append(task.split)
        if self.unpacked:
            details.append("unpacked")
        return f"{spec.title} ({', '.join(details)})" if details else spec.title

    @cached_property
    def outcome(self) -> Outcome:
        return self.entry.read("outcome", Outcome)

    @property
    def warnings(self) -> list[str]:
        """The caveats that a reader of this finished run's results must know."""
        graph = self.spec.graph
        warnings = []
        if self.outcome.collapsed:
            warnings.append("The embedding has collapsed: all nodes share one vector.")
        if self.outdated:
            warnings.append("The code has changed since this run was trained. Train again for today's result.")
        if self.unpacked:
            warnings.append("This run was unpacked, so its training is unverified. Delete it to train it here.")
        if self.spec.added_embedding:
            warnings.append("This was trained elsewhere. If it saw test labels, its scores are too high.")
        elif graph.features == 0:
            warnings.append("This graph has no features, so degrees and links stand in for them.")
        if graph.altered:
            warnings.append(f"These files differ from the published ones: {', '.join(graph.altered)}.")
        return warnings

    @property
    def snapshot_epochs(self) -> tuple[int, ...]:
        return self.outcome.frames

    @property
    def last_epoch(self) -> int:
        return self.snapshot_epochs[-1]

    def epoch_near(self, fraction: float) -> int:
        """Returns the epoch of the snapshot nearest to this fraction of the training."""
        return min(self.snapshot_epochs, key=lambda epoch: abs(epoch - fraction * self.last_epoch))

    def sample(self) -> "GraphSample":
        """Returns the sample of the graph that its snapshots were taken on."""
        from gssl.training.snapshot import GraphSample

        sample = GraphSample.read(self.entry)
        return replace(sample, class_names=tuple(map(self.spec.graph.name_classes, sample.class_names)))

    def snapshot(self, epoch: int) -> "Snapshot":
        """Returns the snapshot at one of `snapshot_epochs`."""
        from gssl.training.snapshot import Snapshot

        snapshot = Snapshot.from_arrays(self.entry.read_arrays(f"frames/{epoch}", *Snapshot.KEYS))
        return replace(snapshot, panels_json=self.spec.graph.name_classes(snapshot.panels_json.decode()).encode())

    def sample_rows(self, epoch: int) -> Matrix:
        """Returns the (sampled nodes, hidden size) embedding at one of `snapshot_epochs`, to half precision."""
        return _scaled_rows(self.entry.read_arrays(f"frames/{epoch}", "rows", "scale"))

    def history(self) -> History:
        return History.from_arrays(self.entry.read_arrays("history"))

    def latest(self) -> "tuple[Snapshot, History] | None":
        """Returns the newest snapshot and curves of a run in training, or None before its first."""
        from gssl.training.snapshot import Snapshot

        try:
            arrays = self.entry.read_arrays(f"{SCRATCH}/live")
        except FileNotFoundError:
            return None
        return Snapshot.from_arrays(arrays), History.from_arrays(arrays)

    def latest_rows(self) -> tuple[int, Matrix]:
        """Returns the epoch of the newest snapshot's weights and its `sample_rows`. The run must be in training."""
        arrays = self.entry.read_arrays(f"{SCRATCH}/rows")
        return int(arrays["epoch"]), _scaled_rows(arrays)

    def epochs_so_far(self) -> list[int]:
        """Returns the epochs of the snapshots that a run in training has stored."""
        return sorted(int(path.stem) for path in (self.entry.folder / "frames").glob("*.npz"))

    def embedding(self, trained: bool = True) -> Matrix:
        """Returns the (nodes, hidden size) embedding from after training, or from before it."""
        key = "trained" if trained else "untrained"
        return self.entry.read_arrays("embedding", key)[key]

    def outputs(self, trained: bool = True) -> np.ndarray:
        """Returns what the task scores besides the embedding, with one row for each trial."""
        key = "trained_outputs" if trained else "untrained_outputs"
        return self.entry.read_arrays("embedding", key)[key]

    @property
    def weights_file(self) -> Path:
        """The safetensors file of the first trial's final weights. Runs of an earlier gssl have none."""
        return self.entry.folder / "weights.safetensors"

    def weights(self) -> dict[str, np.ndarray]:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        try:
            return load_file(self.weights_file)
        except (SafetensorError, TypeError):  # the second is for a type that NumPy lacks
            self.weights_file.unlink()  # which makes the run incomplete
            raise Damaged(self.weights_file.name) from None

    def node_ids(self) -> np.ndarray:
        return self.entry.read_arrays("embedding", "node_ids")["node_ids"]

    def novel_classes(self) -> list[int]:
        """Returns the classes that had no labels in the first trial of category discovery."""
        return (self.entry.read_as("task", dict[str, list[int]]) or {}).get("novel_classes", [])


def _scaled_rows(arrays: dict[str, Any]) -> Matrix:
    return arrays["rows"].astype(np.float32) * float(arrays["scale"])


def finished_runs(digest: str | None = None, library: Library | None = None) -> list[Run]:
    """Returns the finished runs on one graph or on all, the newest first, under the names that `library` has."""
    found = (Run.find(folder.name) for folder in (paths.home() / "runs").glob("*"))
    runs = [run for run in found if run and digest in (None, run.spec.graph.digest)]
    if library:
        names = library.names()
        runs = [run.named(names) for run in runs]
    return sorted((run for run in runs if run.finished), key=lambda run: -run.outcome.finished)


def damaged_runs(keeper: str) -> list[str]:
    """Returns the ids of the runs that someone keeps, and that are neither finished nor training."""
    kept = (Entry.at("runs", owned.run_id) for owned in Ownership.every() if keeper in owned.keepers())
    idle = {entry.folder.name: Run.find(entry.folder.name) for entry in kept if entry.own and not entry.being_made}
    return [run_id for run_id, run in idle.items() if run is None or not run.finished]


def run_lines(run_ids: list[str], library: Library) -> list[str]:
    """Returns a line that names each run, for a warning."""
    names = library.names()
    lines = []
    for run_id in dict.fromkeys(run_ids):
        if run := Run.find(run_id):
            run = run.named(names)
            lines.append(f"{run.label} on {run.spec.graph.name}, run {run_id}")
        else:
            lines.append(f"Run {run_id}")
    return lines
