"""These functions build a real method on the small graph, train it, and record the stages of one of its steps."""

import inspect
import linecache
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import FrameType, SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gssl import sources
from gssl.analysis.simrank import exact_diagonal
from gssl.data.graph import Graph
from gssl.methods import registry
from gssl.methods.base import Method
from gssl.methods.given import Given, Labelled, Supervision
from gssl.nn.kernels.lazy import FilteredFeatures, LowRank
from gssl.nn.kernels.sparse import Pattern, SparseMatrix
from gssl.settings import Value
from gssl.training.randomness import fork_rng, seed_everything
from gssl.views.walkthrough.explainer import Control, Explainer
from gssl.views.walkthrough.schema import Source
from gssl.views.walkthrough.state import CLASS_NAMES, NODES, SmallGraph, State

CPU = torch.device("cpu")


@dataclass
class Call:
    """One call of `Method.stage`, with its values as arrays."""

    name: str
    values: dict[str, Any]
    source: Source


@dataclass
class Step:
    """All that was recorded of one training step. Tensors have become NumPy arrays, as `to_arrays` makes them."""

    graph: SmallGraph
    settings: Any  # the method's
    method: Method  # after the step
    calls: list[Call]  # in order, beginning with any that the method made while it was built
    outputs: dict[str, list[Any]]  # what each submodule returned at each call, by a name such as "encoder.gate"
    losses: dict[str, float]  # what `Method.step` returned
    weights_before: dict[str, np.ndarray]  # the state dict
    weights_after: dict[str, np.ndarray]
    points_before: np.ndarray  # (nodes, 2), the embedding
    points_after: np.ndarray

    def __getitem__(self, name: str) -> SimpleNamespace:
        """Returns a stage's values as attributes. Of several calls with this name, the later ones take precedence."""
        values = {key: value for call in self.calls if call.name == name for key, value in call.values.items()}
        return SimpleNamespace(**values)

    def source(self, *names: str) -> tuple[Source, ...]:
        """Returns the source lines of these stages."""
        return tuple(dict.fromkeys(call.source for name in names for call in self.calls if call.name == name))


def to_arrays(value: Any) -> Any:
    """Copies tensors to NumPy. Lazy and sparse matrices become dense, and a `Pattern` its (2, entries) indices."""
    if isinstance(value, LowRank | FilteredFeatures):
        value = value.dense()
    elif isinstance(value, SparseMatrix):
        value = value.pattern.matrix(value.values).to_dense()
    elif isinstance(value, Pattern):
        value = value.indices()
    if isinstance(value, Tensor):
        return value.detach().to_dense().numpy().copy()
    if isinstance(value, list | tuple):
        return [to_arrays(part) for part in value]
    if isinstance(value, dict):
        return {key: to_arrays(part) for key, part in value.items()}
    return value


def source_of(function: Any) -> Source:
    """Returns a whole function's source, for a stage whose work is done outside the method's file."""
    lines, first_line = inspect.getsourcelines(function)
    return _source(inspect.getfile(function), first_line, lines)


def _source(filename: str, first_line: int, lines: list[str]) -> Source:
    path = Path(filename)
    shown = path.relative_to(sources.PACKAGE.parent).as_posix() if path.is_relative_to(sources.PACKAGE) else path.name
    return Source(file=shown, first_line=first_line, text=textwrap.dedent("".join(lines)).rstrip())


def _lines_above(frame: FrameType) -> Source:
    """Returns the lines above a call of `stage`, back to a blank line, another stage or the function's start."""
    filename = frame.f_code.co_filename
    linecache.checkcache(filename)  # a plugin may have been edited
    lines = linecache.getlines(filename)
    end = frame.f_lineno - 1
    while end > frame.f_code.co_firstlineno and not "".join(lines[end - 1 : end]).strip():
        end -= 1
    start = end
    while start > frame.f_code.co_firstlineno:
        above = "".join(lines[start - 1 : start]).strip()
        if not above or ".stage(" in above or above.endswith('"""'):
            break
        start -= 1
    return _source(filename, start + 1, lines[start:end])


@contextmanager
def _recording(calls: list[Call]) -> Iterator[None]:
    """Appends each stage that any method names to `calls`."""

    def keep(name: str, values: dict[str, Any], frame: FrameType) -> None:
        with torch.no_grad():
            calls.append(Call(name, to_arrays(values), _lines_above(frame)))

    Method.on_stage = keep
    try:
        yield
    finally:
        Method.on_stage = None


def build(explainer: Explainer, state: State, control: Control) -> Method:
    """Seeds the generators and returns the explainer's untrained method, or its control, on the state's graph."""
    explainer.check(state.graph)
    method_class = registry.network(control.method) if control.method else explainer.method_class()
    known = method_class.Settings.model_fields
    values: dict[str, Value] = {"epochs": explainer.steps} if "epochs" in known else {}
    values |= explainer.settings
    if explainer.key_setting and state.setting is not None:
        values[explainer.key_setting.name] = state.setting
    if control.method:
        values = {name: value for name, value in values.items() if name in known}
    values |= control.settings
    seed_everything(explainer.seed)
    return method_class(method_class.Settings(**values), _given(explainer, state.graph, method_class), CPU)


def _given(explainer: Explainer, small: SmallGraph, method_class: type[Method]) -> Given:
    edges = np.array(small.edges, dtype=int).reshape(-1, 2).T
    graph = Graph.build("walkthrough", NODES, np.hstack([edges, edges[::-1]]), small.features)
    supervision = None
    if method_class.about.uses_labels:
        nodes = np.array([node for node in explainer.labelled if small.classes[node] < explainer.known_classes], int)
        labelled = Labelled(nodes, np.array(small.classes)[nodes])
        # No checkpoint is ever restored here, so the validation nodes decide nothing.
        supervision = Supervision(labelled, labelled, len(CLASS_NAMES), explainer.known_classes)
    return Given(graph, supervision, simrank_diagonal=partial(exact_diagonal, graph.adjacency))


def points(explainer: Explainer, method: Method) -> np.ndarray:
    """Returns the method's (nodes, 2) embedding, and leaves its training as it would have been."""
    with torch.no_grad(), fork_rng(CPU):
        method.eval()
        embedding = explainer.points(method)
    method.train()
    return embedding


def record(explainer: Explainer, state: State) -> Step:
    """Trains a method for the explainer's `steps_before`, and records the step after them."""
    calls: list[Call] = []
    outputs: dict[str, list[Any]] = defaultdict(list)

    def keep_output(name: str, module: Any, inputs: Any, output: Any) -> None:
        with torch.no_grad():
            outputs[name].append(to_arrays(output))

    with fork_rng(CPU), torch.enable_grad():
        with _recording(calls):
            method = build(explainer, state, Control(explainer.title))
        for epoch in range(explainer.steps_before):
            is_recorded = epoch > explainer.steps_before - explainer.steps_recorded
            with _recording(calls) if is_recorded else nullcontext():
                method.step(epoch)
        if explainer.steps_before:
            seed_everything(explainer.seed)  # so that an edit changes the recorded step's draws as little as it can
        weights_before = to_arrays(method.state_dict())
        points_before = points(explainer, method)
        hooks = [module.register_forward_hook(partial(keep_output, name)) for name, module in method.named_modules()]
        with _recording(calls):
            losses = method.step(explainer.steps_before)
        for hook in hooks:
            hook.remove()
        return Step(
            graph=state.graph,
            settings=getattr(method, "settings", None),
            method=method,
            calls=calls,
            outputs=dict(outputs),
            losses={name: float(to_arrays(value)) for name, value in losses.items()},
            weights_before=weights_before,
            weights_after=to_arrays(method.state_dict()),
            points_before=points_before,
            points_after=points(explainer, method),
        )
