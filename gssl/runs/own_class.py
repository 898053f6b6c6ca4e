"""Turns a class that was handed over in Python into the name of a method, which `plan`, tuning and sweeps accept."""

import difflib
import re
from collections.abc import Iterable, Mapping
from functools import partial
from numbers import Real
from typing import Any

from gssl.errors import GsslError, spelling
from gssl.library.imports import Library
from gssl.methods import plugins, registry
from gssl.methods.contract import BaseMethod
from gssl.methods.own import classes, keywords
from gssl.settings import to_literal

MethodLike = str | type | partial[Any]


def method_name(method: MethodLike, taken: Iterable[str] = ()) -> str:
    """Returns a name as it is, and offers a class in this process under its own name, unless that is `taken`.

    The keywords of a `functools.partial` are fixed, and are no settings.
    """
    if isinstance(method, str):
        return method
    kind, fixed = _unwrapped(method)
    reserved = {*registry.built_in(), registry.ADDED, *plugins.files(), *map(spelling, Library().embedding_names())}
    reserved |= {spelling(about.title) for about in registry.descriptions().values()}
    first = title = f"My {kind.__name__}" if spelling(kind.__name__) in reserved else kind.__name__
    count = 1
    while spelling(title) in {*reserved, *taken}:
        count += 1
        title = f"{first} {count}"
    name, variant = spelling(title), ", ".join(f"{key}={_label(value)}" for key, value in sorted(fixed.items()))
    registry.as_method(kind, fixed)  # refuses a class that is no method, before it can outdate any run
    classes.add(name, f"{title} [{variant}]" if variant else title, kind, fixed, variant)
    return name


def name_and_settings(method: MethodLike, given: Mapping[str, object]) -> tuple[str, dict[str, object]]:
    """Names a method as `method_name` does, and returns the `given` keywords that are settings.

    The others are fixed in the class's constructor: functions, classes and the like, and what goes to its `**kwargs`.
    """
    if isinstance(method, str):
        return method, dict(given)
    kind, fixed = _unwrapped(method)
    known = {setting.name: setting for setting in registry.as_method(kind, fixed)[1]}
    named = keywords.keywords(kind)

    def is_fixed(key: str, value: object) -> bool:
        if key in named and key in known:
            return to_literal(value) is None or not (known[key].literal or isinstance(value, str | Real))
        if key in named:
            return True
        return keywords.takes_any_keyword(kind) and not difflib.get_close_matches(key, known, cutoff=0.8)  # a typo

    more = {key: value for key, value in given.items() if is_fixed(key, value)}
    return method_name(partial(kind, **fixed | more)), {key: given[key] for key in given if key not in more}


def _unwrapped(method: Any) -> tuple[type, dict[str, object]]:
    from torch import nn

    kind, fixed = (method.func, method.keywords) if isinstance(method, partial) and not method.args else (method, {})
    if isinstance(kind, nn.Module):
        raise GsslError(
            f"Give the class {type(kind).__name__}, not an instance, and its arguments as keywords. "
            "gssl builds a new model for each run."
        )
    if not (isinstance(kind, type) and issubclass(kind, nn.Module | BaseMethod)):
        raise GsslError(f"A method is a name or a subclass of torch.nn.Module, not {_label(kind)}.")
    return kind, fixed


def _label(value: object) -> str:
    """Words a value briefly, and the same in every process."""
    text = getattr(value, "__name__", None) or re.sub(r" at 0x\w+", "", repr(value))
    return text if len(text) <= 40 and "\n" not in text else type(value).__name__
