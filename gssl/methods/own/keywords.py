"""Reads a module's constructor: its keywords become settings, and settings become its arguments again."""

import inspect
import math
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, Literal, get_args, get_origin

from gssl.errors import GsslError
from gssl.settings import REQUIRED, Setting, Value, from_literal, to_literal

SUPPLIED = ("device", "seed", "num_nodes")  # keywords that the run fills in
_KINDS: dict[type, Any] = {bool: "boolean", int: "integer", float: "number", str: "string"}
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def _parameters(kind: type) -> list[inspect.Parameter]:
    """Lists the constructor's parameters after `self`."""
    return list(inspect.signature(kind.__init__).parameters.values())[1:]  # type: ignore[misc]


def keywords(kind: type) -> dict[str, inspect.Parameter]:
    """Returns the constructor's named parameters after the first, which is the feature count."""
    return {parameter.name: parameter for parameter in _parameters(kind)[1:] if parameter.kind not in _VARIADIC}


def takes_any_keyword(kind: type) -> bool:
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in _parameters(kind))


def takes_edge_weight(kind: type) -> bool:
    """Tells whether both `forward` and `loss` have a parameter named `edge_weight`."""
    functions = getattr(kind, "forward", None), getattr(kind, "loss", None)
    return all(callable(one) and "edge_weight" in inspect.signature(one).parameters for one in functions)


def check_signatures(kind: type) -> None:
    """Raises unless the class can be built from a feature count, and called with `x` and `edge_index`."""
    weights = {"edge_weight": None} if takes_edge_weight(kind) else {}
    for name, result in (("forward", "the embedding"), ("loss", "a scalar tensor")):
        function = getattr(kind, name, None)
        wanted = f"{kind.__name__} needs a method {name}(self, x, edge_index) that returns {result}"
        if not callable(function) or getattr(function, "__name__", "") == "_forward_unimplemented":
            raise GsslError(f"{wanted}.")
        signature = inspect.signature(function)
        try:
            signature.bind("self", "x", "edge_index", **weights)
        except TypeError:
            raise GsslError(f"{wanted}, but has {name}({', '.join(signature.parameters)}).") from None
    first = next(iter(_parameters(kind)), None)
    if not first or first.kind >= first.KEYWORD_ONLY or kind.__init__.__module__ == "torch.nn.modules.module":  # type: ignore[misc]
        raise GsslError(f"{kind.__name__} needs a constructor whose first argument is the feature count.")


def settings_of(kind: type, fixed: Mapping[str, object]) -> list[Setting]:
    """Returns a setting for each keyword that is not `fixed`, and whose default is a Python literal or missing."""
    free = (parameter for name, parameter in keywords(kind).items() if name not in (*SUPPLIED, *fixed))
    return [setting for parameter in free if (setting := _setting(kind, parameter))]


def _setting(kind: type, parameter: inspect.Parameter) -> Setting | None:
    default, annotation = parameter.default, parameter.annotation
    about: dict[str, Any] = {"name": parameter.name, "help": f"A keyword of {kind.__name__}."}
    # With `from __future__ import annotations`, they are text.
    declared = {"int": int, "float": float}.get(annotation, annotation) if isinstance(annotation, str) else annotation
    if type(default) is int and declared is float:
        default = float(default)
    if type(default) in _KINDS and not (isinstance(default, float) and not math.isfinite(default)):
        named = get_args(annotation) if get_origin(annotation) is Literal and isinstance(default, str) else ()
        choices = tuple(choice for choice in named if isinstance(choice, str))
        fractions = type(default) is int and declared is not int  # `alpha=1` is often meant as 1.0
        return Setting(**about, kind=_KINDS[type(default)], default=default, choices=choices, fractions=fractions)
    literal = REQUIRED if default is parameter.empty else to_literal(default)
    return None if literal is None else Setting(**about, kind="string", default=literal, literal=True)


def construct(kind: type, features: int, values: Mapping[str, Value], others: Mapping[str, Any]) -> Any:
    """Builds the module from the `values` of its settings, and from `others`, which are passed on as they are."""
    # Defaults are copied, because one such as `act=nn.PReLU()` would carry its weights from one run into the next.
    arguments = {name: one.default for name, one in keywords(kind).items() if one.default is not one.empty}
    for setting in settings_of(kind, others):
        value = values.get(setting.name, setting.default)
        is_none = value == "None" != setting.default  # as in `--set norm=None`
        arguments[setting.name] = from_literal(value) if setting.literal or is_none else value
    return kind(features, **deepcopy(arguments | dict(others)))
