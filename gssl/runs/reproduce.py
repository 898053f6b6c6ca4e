"""Writes the command and the Python lines that reproduce a run."""

import shlex

from gssl.methods import plugins, registry
from gssl.methods.own import classes
from gssl.runs.spec import RunSpec
from gssl.settings import Value, show


def _options(spec: RunSpec, split: str | None) -> dict[str, Value | list[str]]:
    every: dict[str, Value | list[str] | None] = {
        "preset": spec.preset != "quick" and spec.preset,
        "task": spec.task.name != "nodes" and spec.task.name,
        "split": spec.task.split or (split != spec.graph.splits[0] and split),
        "known": [*spec.known_names, *spec.task.chosen_levels],
        "seed": spec.seed,
        "device": spec.device.partition(":")[0],
    }
    return {name: value for name, value in every.items() if value}


def _method(spec: RunSpec) -> tuple[str, dict[str, Value], str | None]:
    """Returns the method's name, the settings to state, and its file if that must be named too."""
    if spec.added_embedding:
        return spec.title, {}, None
    if classes.key_in(spec.code):
        return spec.method, spec.changed, None
    named = spec.method not in registry.built_in() and spec.method not in plugins.installed()
    file = plugins.file_of(spec.method)
    return spec.method, spec.changed, (file.name if file else f"{spec.method}.py") if named else None


def command(spec: RunSpec, split: str | None = None) -> str:
    """Returns the shell command that trains this run and scores it on `split`. A class from Python has none."""
    if classes.key_in(spec.code):
        return ""
    method, settings, plugin = _method(spec)
    flags = [word for name, value in settings.items() for word in ("--set", f"{name}={show(value)}")]
    for name, value in _options(spec, split).items():
        words = value if isinstance(value, list) else [str(value)]
        for word in words if any("," in word for word in words) else [",".join(words)]:
            flags += [f"--{name}", word]
    flags += ["--plugin", plugin] if plugin else []
    names = [method, spec.graph.name]
    return shlex.join(
        ["gssl", "train", *([*flags, "--", *names] if any(name.startswith("-") for name in names) else names + flags)]
    )


def python(specs: list[RunSpec], splits: list[str | None], named: list[bool]) -> str:
    """Returns a script that trains these runs. A graph that is not `named` is taken to be the variable `graph`."""
    lines, added = [], dict[str, str]()
    for spec, split, known in zip(specs, splits, named, strict=True):
        method, settings, plugin = _method(spec)
        options = _options(spec, split) | ({"settings": settings} if settings else {})
        arguments = [
            classes.expression(key) if (key := classes.key_in(spec.code)) else repr(method),
            repr(spec.graph.name) if known else "graph",
            *(f"{name}={value!r}" for name, value in options.items()),
        ]
        lines += [f"result = gssl.train({', '.join(arguments)})", "print(result.scores)"]
        added |= {plugin: f"gssl.add_plugin({plugin!r})"} if plugin else {}
    imports = ["from functools import partial", ""] if any("gssl.train(partial(" in line for line in lines) else []
    return "\n".join([*imports, "import gssl", "", *added.values(), *lines])
