"""A run's folder, read. It opens on its own, whatever has happened to the graph or the method since."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gssl.errors import GsslError
from gssl.library.imports import Library, Names
from gssl.runs.graph_jobs import Backdrop
from gssl.runs.spec import RunSpec
from gssl.settings import Record, show
from gssl.store import paths
from gssl.store.claims import Claims
from gssl.store.entry import SCRATCH, Entry
from gssl.store.files import Matrix, is_fingerprint
from gssl.tasks.choice import default_split

if TYPE_CHECKING:
    from gssl.analysis.panels import Panel
    from gssl.training.pictures import Picture


class Outcome(Record):
    seconds: float
    peak_bytes: int  # what training added to its device's memory in use
    finished: float  # Unix time
    frames: tuple[int, ...]  # their epochs
    chosen_epoch: int | None  # the checkpoint that the last frame shows, if the method keeps one
    collapsed: bool
    versions: dict[str, str]


@dataclass(frozen=True)
class History:
    """Each array is (points, 2): epoch and value."""

    curves: dict[str, np.ndarray]
    validation: np.ndarray

    @property
    def losses(self) -> dict[str, np.ndarray]:
        return {name: points for name, points in self.curves.items() if "/" not in name}

    def panels(self) -> "list[Panel]":
        """The losses, then the curves that a method named `Panel title/line`."""
        from gssl.analysis.panels import scatter

        groups: dict[str, dict[str, Any]] = {}
        for name, points in self.curves.items():
            title, _, line = name.rpartition("/")
            groups.setdefault(title or "Loss", {})[line] = points[:: 1 + len(points) // 500].T
        return [scatter("curve", title, lines, x_title="Epoch") for title, lines in groups.items()]

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> "History":
        curves = {key.removeprefix("curve:"): values for key, values in arrays.items() if key.startswith("curve:")}
        return cls(curves, arrays["checks"][np.isfinite(arrays["checks"][:, 1])])


@dataclass(frozen=True)
class Run:
    spec: RunSpec

    @classmethod
    def find(cls, run_id: str) -> "Run | None":
        """A finished or still training run. The id may come from a link, so it is checked before it names a path."""
        spec = Entry.at("runs", run_id).read_as("spec", RunSpec) if is_fingerprint(run_id) else None
        return cls(spec) if spec and spec.run_id == run_id else None

    def named(self, names: Names) -> "Run":
        """The same run, with its graph and any added embedding called what one person calls them."""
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
        """Trained to the end, and readable. One run that is not must not keep the others from being listed."""
        with suppress(GsslError):
            return self.entry.complete and bool(self.outcome)
        return False

    @property
    def baseline(self) -> bool:
        """It has nothing to train, as raw features have not."""
        return not self.spec.epochs and not self.spec.added_embedding

    @property
    def outdated(self) -> bool:
        """Would today's code train this differently?"""
        return self.spec.outdated

    @property
    def label(self) -> str:
        spec = self.spec
        changed = [f"{name}={show(value)}" for name, value in spec.changed.items()]
        details = [spec.preset, *changed, *([f"seed {spec.seed}"] if spec.seed else [])] if spec.settings else []
        details = ["added"] if spec.added_embedding else details
        details += [spec.task.name] if spec.task.name == "links" else []
        details += spec.task.chosen_levels
        details += [f"known {' + '.join(spec.known_names)}"] if spec.task.known else []
        details += (
            [spec.task.split]
            if spec.task.split and spec.task.split != default_split(spec.task.name, spec.graph)
            else []
        )
        return f"{spec.title} ({', '.join(details)})" if details else spec.title

    @cached_property
    def outcome(self) -> Outcome:
        return self.entry.read("outcome", Outcome)

    @property
    def warnings(self) -> list[str]:
        """What a reader of this finished run's figures must know."""
        graph = self.spec.graph
        found = (
            (self.outcome.collapsed, "The embedding has collapsed: all nodes share one vector."),
            (self.outdated, "The code has changed since this run was trained. Train again for today's result."),
            (self.spec.added_embedding, "This was trained elsewhere. If it saw test labels, its scores are too high."),
            (
                graph.features == 0 and not self.spec.added_embedding,
                "This graph has no features, so degrees and links stand in for them.",
            ),
            (graph.altered, f"These files differ from the published ones: {', '.join(graph.altered)}."),
        )
        return [text for holds, text in found if holds]

    def backdrop(self) -> Backdrop:
        return Backdrop.read(self.entry)

    def history(self) -> History:
        return History.from_arrays(self.entry.read_arrays("history"))

    def frame_at(self, share: float) -> int:
        """The recorded epoch nearest to this share of the training."""
        frames = self.outcome.frames
        return min(frames, key=lambda frame: abs(frame - share * frames[-1]))

    def picture(self, epoch: int) -> "Picture":
        from gssl.training.pictures import ARRAYS, Picture

        return Picture.from_arrays(self.entry.read_arrays(f"frames/{epoch}", *ARRAYS))

    def sample_rows(self, epoch: int) -> Matrix:
        """The embeddings of the graph's fixed sample at a recorded epoch."""
        arrays = self.entry.read_arrays(f"frames/{epoch}", "rows", "scale")
        return arrays["rows"].astype(np.float32) * float(arrays["scale"])

    def latest(self) -> "tuple[Picture, History] | None":
        """The newest view of a run in training, or None before its first."""
        from gssl.training.pictures import Picture

        try:
            arrays = self.entry.read_arrays(f"{SCRATCH}/live")
        except FileNotFoundError:
            return None
        return Picture.from_arrays(arrays), History.from_arrays(arrays)

    def embedding(self, trained: bool = True) -> Matrix:
        key = "trained" if trained else "untrained"
        return self.entry.read_arrays("embedding", key)[key]

    def outputs(self, trained: bool = True) -> np.ndarray:
        """What the task scores besides the embedding, one row for each split trained."""
        key = "trained_outputs" if trained else "untrained_outputs"
        return self.entry.read_arrays("embedding", key)[key]

    def novel_classes(self) -> list[int]:
        """In category discovery, those without labels in the setting on view."""
        return (self.entry.read_as("task", dict[str, list[int]]) or {}).get("novel_classes", [])

    def node_ids(self) -> np.ndarray:
        return self.entry.read_arrays("embedding", "node_ids")["node_ids"]


def finished_runs(digest: str | None = None, library: Library | None = None) -> list[Run]:
    """Of one graph or of all, the newest first. Whoever shows them to a person gives that person's library."""
    found = (Run.find(folder.name) for folder in (paths.home() / "runs").glob("*"))
    runs = [run for run in found if run and digest in (None, run.spec.graph.digest)]
    if library:
        names = library.names()
        runs = [run.named(names) for run in runs]
    return sorted((run for run in runs if run.finished), key=lambda run: -run.outcome.finished)


def damaged_runs(keeper: str) -> list[str]:
    """The ids of the runs that someone keeps, and that are neither finished nor training."""
    kept = (Entry.at("runs", claims.key) for claims in Claims.every() if keeper in claims.keepers())
    idle = (entry.folder.name for entry in kept if entry.own and not entry.being_made)
    return [run_id for run_id in idle if not ((run := Run.find(run_id)) and run.finished)]


def run_lines(run_ids: list[str], library: Library) -> list[str]:
    """A line that names each, for a warning."""
    names = library.names()
    runs = {run_id: (found := Run.find(run_id)) and found.named(names) for run_id in run_ids}
    return [f"{run.label} on {run.spec.graph.name}, run {key}" if run else f"Run {key}" for key, run in runs.items()]
