"""Writes the command and the Python lines that reproduce a run or give its predictions."""

import shlex

from gssl.methods import plugins, registry
from gssl.methods.own import classes
from gssl.runs.spec import RunSpec
from gssl.settings import Value, show

Options = dict[str, Value | list[str]]


def _options(spec: RunSpec, split: str | None) -> Options:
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


def _shell(verb: str, names: list[str], spec: RunSpec, options: Options) -> str:
    if classes.key_in(spec.code):
        return ""
    _, settings, plugin = _method(spec)
    flags = [word for name, value in settings.items() for word in ("--set", f"{name}={show(value)}")]
    for name, value in options.items():
        words = value if isinstance(value, list) else [str(value)]
        for word in words if any("," in word for word in words) else [",".join(words)]:
            flags += [f"--{name}", word]
    flags += ["--plugin", plugin] if plugin else []
    return shlex.join(
        ["gssl", verb, *([*flags, "--", *names] if any(name.startswith("-") for name in names) else names + flags)]
    )


def command(spec: RunSpec, split: str | None = None) -> str:
    """Returns the shell command that trains this run and scores it on `split`. A class from Python has none."""
    return _shell("train", [_method(spec)[0], spec.graph.name], spec, _options(spec, split))


def _arguments(spec: RunSpec, named: bool, options: Options) -> list[str]:
    """Returns the method, the graph and the keywords as Python."""
    method, settings, _ = _method(spec)
    keywords = options | ({"settings": settings} if settings else {})
    return [
        classes.expression(key) if (key := classes.key_in(spec.code)) else repr(method),
        repr(spec.graph.name) if named else "graph",
        *(f"{name}={value!r}" for name, value in keywords.items()),
    ]


def python(specs: list[RunSpec], splits: list[str | None], named: list[bool]) -> str:
    """Returns a script that trains these runs. A graph that is not `named` is taken to be the variable `graph`."""
    lines, added = [], dict[str, str]()
    for spec, split, known in zip(specs, splits, named, strict=True):
        arguments, plugin = _arguments(spec, known, _options(spec, split)), _method(spec)[2]
        lines += [f"result = gssl.train({', '.join(arguments)})", "print(result.scores)"]
        added |= {plugin: f"gssl.add_plugin({plugin!r})"} if plugin else {}
    imports = ["from functools import partial", ""] if any("gssl.train(partial(" in line for line in lines) else []
    return "\n".join([*imports, "import gssl", "", *added.values(), *lines])


def _predict_options(spec: RunSpec) -> Options:
    stated = ("preset", "seed", "device") if spec.epochs or spec.joined else ("preset", "seed")
    return {name: value for name, value in _options(spec, None).items() if name in stated}


def predict_command(spec: RunSpec) -> str:
    """Returns the shell command that writes this run's predictions. A class from Python has none."""
    options: Options = {"method": _method(spec)[0], **_predict_options(spec), "out": "predictions.csv"}
    return _shell("predict", [spec.graph.name], spec, options)


def predict_python(spec: RunSpec, named: bool) -> str:
    """Returns the expression for this run's predictions. A graph that is not `named` is the variable `graph`."""
    method, graph, *keywords = _arguments(spec, named, _predict_options(spec))
    return f"gssl.predict({', '.join([graph, method, *keywords])}).predictions"
