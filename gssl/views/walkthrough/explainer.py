"""An explainer says how to set a method up on the small graph, and turns one recorded step of it into stages."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from gssl.errors import GsslError
from gssl.methods import registry
from gssl.settings import Value, show
from gssl.views.walkthrough.schema import KeySetting, Stage, Term
from gssl.views.walkthrough.state import SmallGraph, State

if TYPE_CHECKING:
    from gssl.methods.base import Method
    from gssl.views.walkthrough.recording import Step


@dataclass(frozen=True)
class Control:
    """The same method without its new idea, which trains beside it."""

    title: str  # as it reads within a sentence
    settings: dict[str, Value] = field(default_factory=dict)  # in place of the explainer's
    method: str = ""  # if it is another method, which then takes those of the explainer's settings that it has


class Explainer:
    """Each file in `explainers/` defines one subclass. The server imports these files, so they must not import torch.

    The file `cur_mgae.py` is the explainer `cur-mgae`, which runs the method of that name.
    """

    title: str
    question: str  # what the walkthrough answers
    order: int = 100  # its place in the list
    formula: tuple[tuple[Term, ...], ...] = ()
    key_setting: KeySetting | None = None
    settings: ClassVar[dict[str, Value]] = {}  # they must make the embedding two-dimensional
    setup: str = ""  # a sentence on how those settings simplify the method
    control: Control | None = None
    graph: SmallGraph = SmallGraph()  # the one that it opens on
    seed: int = 0
    steps_before: int = 0  # training steps before the recorded one
    steps_recorded: int = 1  # with 2, the stages of the step before the recorded one are kept too
    steps: int = 200  # of Train; it is also the setting `epochs`
    labelled: tuple[int, ...] = (0, 1, 4, 5, 8, 9)  # the nodes whose classes a method that uses labels may see
    known_classes: int = 3  # only classes below this are ever labelled

    def __init__(self, name: str) -> None:
        self.name = name
        self.sources: tuple[tuple[str, str], ...] = ()  # see `State.sources`

    def stages(self, step: "Step") -> list[Stage]:
        """Returns the stages of a recorded step."""
        raise NotImplementedError

    def check(self, graph: SmallGraph) -> None:
        """Raises a `GsslError` that says what to change, if the method cannot train on this graph."""

    def method_class(self) -> type["Method"]:
        """Imports the method. Only workers call this."""
        return registry.network(self.name)

    def points(self, method: "Method") -> np.ndarray:
        """Returns the (nodes, 2) embedding that Train draws. It is called in evaluation mode, without gradients."""
        return np.array(method.embed().tolist())

    def models(self, state: State) -> list[Control]:
        """Returns what Train shows side by side: the method as it is, and its control."""
        return [Control(self.title), *([self.control] if self.control else [])]

    @property
    def note(self) -> str:
        """The sentences under the walkthrough, which say how the method is set up and which step is shown."""
        if self.steps_before:
            shown = f"This is step {self.steps_before + 1} of training on this graph."
        else:
            shown = "This is the first step of training, so the weights are random."
        return f"{self.setup} {shown} Numbers are rounded, so a result may differ in its last digit.".strip()

    def state(self, graph: SmallGraph | None = None, setting: Value | None = None) -> State:
        """Returns a checked state, with defaults for what is left out. The setting may be text, as in a URL."""
        return State(method=self.name, graph=graph or self.graph, setting=self._option(setting), sources=self.sources)

    def _option(self, given: Value | None) -> Value | None:
        key = self.key_setting
        if key is None:
            return None
        options = {show(option): option for option in key.options}
        text = show(key.default if given is None else given).removesuffix(".0")
        if text not in options:
            raise GsslError(f"{key.label} can be {', '.join(options)} in this walkthrough, not {given!r}.")
        return options[text]
