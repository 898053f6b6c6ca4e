"""Makes a `Method` of a torch module with `forward(x, edge_index)` and `loss(x, edge_index)`."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import ConfigDict
from torch import Tensor, nn

from gssl.data.graph import both_ways
from gssl.data.matrices import dense
from gssl.data.weights import magnitudes, scaled_weights, weighted_both_ways
from gssl.errors import GsslError
from gssl.methods import fields
from gssl.methods.base import Method
from gssl.methods.card import About
from gssl.methods.given import Given
from gssl.methods.own import keywords
from gssl.methods.own.version import Version
from gssl.nn.batches import global_pool
from gssl.settings import Record, Setting, describe

# The keywords by which a module may set one of the training's settings itself.
_OWN_NAMES = {"epochs": ("epochs",), "learning_rate": ("learning_rate", "lr"), "weight_decay": ("weight_decay", "wd")}


class TrainingSettings(Record):
    """These are the settings that gssl adds to the module's own keywords."""

    epochs: fields.Epochs = 200
    learning_rate: fields.LearningRate = 0.001
    weight_decay: fields.WeightDecay = 0.0
    direction: fields.EdgeDirection = "to-sources"


class AnySettings(Record):
    """This holds values under any names. They were checked against the card when the run was planned."""

    model_config = ConfigDict(extra="allow")


class ModuleMethod(Method):
    """Trains a module on the whole graph with Adam, one step an epoch. `adapt` makes a subclass for each module."""

    Settings = AnySettings
    module_class: ClassVar[type[nn.Module]]
    fixed: ClassVar[Mapping[str, object]]  # keywords that no setting can hold, such as functions
    settings: ClassVar[tuple[Setting, ...]]
    names: ClassVar[dict[str, str]]  # what each of `TrainingSettings` is called among `settings`

    def __init__(self, settings: AnySettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        values = {setting.name: setting.default for setting in self.settings} | dict(settings)
        self.options = TrainingSettings.model_validate({usual: values[name] for usual, name in self.names.items()})
        self._inputs: tuple[Tensor, ...] = ()

        run = {"device": device, "seed": torch.initial_seed(), "num_nodes": given.graph.node_count}
        supplied = {name: value for name, value in run.items() if name in keywords.keywords(self.module_class)}
        features = given.graph.inputs.shape[1]
        outside = Version(self.module_class, {}).tensors
        module = keywords.construct(self.module_class, features, values, {**supplied, **self.fixed})
        if not outside.isdisjoint(map(id, module.parameters())):
            module = deepcopy(module)  # it holds a global layer, which would carry its weights into the next run
        self.module = module.to(device)
        self._initialise_lazy_layers()

    def _initialise_lazy_layers(self) -> None:
        """Runs the module once if it has layers with `in_channels=-1`, so that all its weights exist."""
        if any(map(nn.parameter.is_lazy, self.module.parameters())):
            self.module.eval()
            self.call(self.module)
            self.call(self.module.loss)
            self.module.train()

    def inputs(self) -> tuple[Tensor, ...]:
        """Returns dense `x`, `edge_index` and any `edge_weight`, made anew if the module has changed them in place."""
        if not self._inputs or any(tensor._version for tensor in self._inputs):
            graph, direction = self.given.graph, self.options.direction
            edges = both_ways(graph.edges) if direction == "both" else graph.edges
            edges = edges[::-1] if direction == "to-targets" else edges
            self._inputs = self.tensor(dense(graph.inputs)), self.tensor(np.ascontiguousarray(edges))
            if graph.weights is not None and not self.about.ignores_edge_weights:
                weights = magnitudes(graph.weights)
                weights = weighted_both_ways(graph.edges, weights)[1] if direction == "both" else weights
                self._inputs += (self.tensor(scaled_weights(weights)),)
        return self._inputs

    def call(self, function: Callable[..., Any]) -> Any:
        """Calls `forward` or `loss`. If they take an `edge_weight`, it is None for an unweighted graph, as in PyG."""
        x, edge_index, edge_weight = (*self.inputs(), None)[:3]
        return function(x, edge_index, **{} if self.about.ignores_edge_weights else {"edge_weight": edge_weight})

    @cached_property
    def optimiser(self) -> torch.optim.Adam:
        options = self.options
        return torch.optim.Adam(self.module.parameters(), options.learning_rate, weight_decay=options.weight_decay)

    def step(self, epoch: int) -> dict[str, Tensor]:
        scalars = self._scalars(self.call(self.module.loss))
        self.optimiser.zero_grad()
        scalars["loss"].backward()
        self.optimiser.step()
        return scalars

    def _scalars(self, returned: Any) -> dict[str, Tensor]:
        """Checks what `loss` returned, and gives the loss with any other numbers of a dictionary, by name."""
        named = dict(returned) if isinstance(returned, Mapping) else {"loss": _first(returned)}
        loss, subject = named.get("loss"), f"{self.module_class.__name__}.loss"
        if "loss" not in named:
            raise GsslError(f'{subject} returned a dictionary without the key "loss", which names what to minimise.')
        if not isinstance(loss, Tensor):
            raise GsslError(f"{subject} must return a tensor, not {_described(loss)}. Do not call .item() on it.")
        if loss.numel() != 1:
            raise GsslError(f"{subject} must return one number, not {_described(loss)}. Take its .mean().")
        if not loss.requires_grad:
            raise GsslError(f"{subject} has no gradient. Compute it from parameters, without .detach() or no_grad.")
        tensors = {name: self.tensor(one) if isinstance(one, int | float) else one for name, one in named.items()}
        return {
            str(name): one.reshape(()) for name, one in tensors.items() if isinstance(one, Tensor) and one.numel() == 1
        }

    def embed(self) -> Tensor:
        graph, z = self.given.graph, _first(self.call(self.module))
        if not isinstance(z, Tensor) or z.ndim != 2 or len(z) != graph.node_count or not z.shape[1]:
            raise GsslError(
                f"{self.module_class.__name__}.forward must return a tensor with a row for each of the "
                f"{graph.node_count} nodes, not {_described(z)}."
            )
        return global_pool(z.float(), graph.collection.membership, "sum") if graph.collection else z.float()


def _first(returned: Any) -> Any:
    return returned[0] if isinstance(returned, tuple) and returned else returned


def _described(value: object) -> str:
    if isinstance(value, Tensor):
        return f"the shape {tuple(value.shape)}"
    return "None" if value is None else f"a {type(value).__name__}"


def adapt(kind: type[nn.Module], fixed: Mapping[str, object]) -> type[ModuleMethod]:
    """Returns the method that trains this module."""
    keywords.check_signatures(kind)
    own = {setting.name: setting for setting in keywords.settings_of(kind, fixed)}
    names, added = {}, {}
    for usual in describe(TrainingSettings):
        # A module's own `direction` means something else, so gssl's steps aside.
        free = "edge_direction" if usual.name == "direction" and usual.name in own else usual.name
        name = names[usual.name] = next((name for name in _OWN_NAMES.get(usual.name, ()) if name in own), free)
        default = own[name].default if name in own and not own[name].literal else usual.default
        added[name] = usual.model_copy(update={"name": name, "default": usual.parse(default)})
    settings = {"epochs": added["epochs"]} | own | added
    idea = " ".join((vars(kind).get("__doc__") or "").strip().partition("\n\n")[0].split())
    about = About(
        title=kind.__name__,
        idea=idea or f"{kind.__name__} is a torch module that learns from its own loss.",
        tasks=("nodes", "links", "graphs"),
        dense_features=True,
        ignores_edge_weights=not keywords.takes_edge_weight(kind),
    )
    parts = {"module_class": kind, "fixed": fixed, "settings": tuple(settings.values()), "names": names, "about": about}
    return type(kind.__name__, (ModuleMethod,), parts)
