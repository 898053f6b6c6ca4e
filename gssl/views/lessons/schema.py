"""These models are the format of a lesson's file, which docs/lessons.md describes."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, ValidationError

from gssl.errors import choose
from gssl.figures.comparisons import MARGIN, Comparison, compare
from gssl.settings import Record, Value, show
from gssl.views.lessons.slips import Slip, located, under
from gssl.views.simrank.rankings import MAX_TOP

SIGNS = {">": Comparison.ABOVE, "~": Comparison.TIED, "<": Comparison.BELOW}
MAX_CHOICES = 12
_TYPES = {
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "float_type": "a number",
    "tuple_type": "a list in square brackets",
    "list_type": "a list in square brackets",
    "bool_type": "numbers, texts, true or false",  # the first type that a `Value` is tried as
    "dict_type": "a list in square brackets or a table in braces",
}

Model = TypeVar("Model", bound=Record)
Result = TypeVar("Result")
Texts = Annotated[tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class Control(Record):
    """The one setting that a student can change."""

    label: str = Field(min_length=1)
    values: dict[str, Value] = Field(min_length=1, max_length=MAX_CHOICES)  # by the choice that the student sees
    start: Value | None = None

    @property
    def first_choice(self) -> str:
        """The choice that the step opens on, and that the prediction is for."""
        return next(iter(self.values)) if self.start is None else as_text(self.start)

    def for_each_choice(self, function: Callable[[str], Result]) -> dict[str, Result]:
        """Calls `function` on each choice. A slip that only some choices have is blamed on the control."""
        results, slips = {}, {}
        for choice in self.values:
            try:
                results[choice] = function(choice)
            except Slip as slip:
                slips[choice] = slip
        for choice, failure in slips.items():
            if results:
                raise Slip(f"With {self.label} at {choice}: {failure}", "control", "values", choice, word=choice)
            raise failure
        return results


class Setup(Record):
    """The keys of a step that say what to compute and show, with `{value}` filled in for one choice."""

    view: str = ""
    graph: Texts = ()  # the first that needs no download is used, or else the last
    methods: dict[str, str] = Field(default_factory=dict, max_length=6)  # by the name that the text calls each
    preset: str = "quick"
    task: str | None = None
    split: str | None = None
    known: str | tuple[str | int, ...] | None = None
    seed: int = Field(0, ge=0, lt=2**32, strict=True)
    progress: float = Field(1, ge=0, le=1, strict=True)  # the share of the training that has passed
    top: int = Field(10, ge=1, le=MAX_TOP, strict=True)
    panels: Texts = ()
    mixes: Texts = ()
    walkthrough: str = ""
    stage: str = ""


class Note(Record):
    """A sentence that appears only when it is true of the numbers on view."""

    say: str
    when: str = ""  # as in "dgmae > graphmae and dgmae <~ 0.5", where ~ is level within the margin
    at: Value | None = None  # the only choice of the control that it is for

    @property
    def comparisons(self) -> list[list[str]]:
        """The clauses of `when`, each as a number's name, the signs that may hold, and another name."""
        clauses = self.when.split(" and ") if self.when else []
        return [[part.strip() for part in re.split("([<~>]+)", clause)] for clause in clauses]

    def holds(self, numbers: Mapping[str, Value], choice: str, margin: float) -> bool:
        if self.at is not None and as_text(self.at) != choice:
            return False
        return all(
            compare(float(numbers[first]), float(numbers[second]), margin) in map(SIGNS.get, signs)
            for first, signs, second in self.comparisons
        )


class StepText(Record):
    """The keys of a step that the student reads."""

    title: str = Field(min_length=1)
    story: str = ""
    question: str = ""
    options: tuple[str, ...] = ()
    compare: tuple[str, ...] = ()  # two numbers: the first option is right if the first is above the second
    answer: str = ""  # in place of `compare`
    margin: float = Field(MARGIN, ge=0, strict=True)
    caption: str = ""
    result: str = ""
    notes: tuple[Note, ...] = ()
    moral: str = ""
    control: Control = Control.model_construct(label="", values={"": ""})  # stands for none


class Step(StepText):
    setups: dict[str, Setup]  # by the control's choice


class _Heading(Record):
    title: str = Field(min_length=1)
    summary: str = ""
    steps: list[Any] = Field(min_length=1)


@dataclass(frozen=True, eq=False)
class Lesson:
    title: str
    summary: str
    steps: list[Step]
    file: str  # its name, without the folder
    source: str

    def locating_slips(self) -> AbstractContextManager[None]:
        """Returns a context in which a slip gets this lesson's file and line."""
        return located(self.file, self.source)


def as_text(value: Value) -> str:
    return value if isinstance(value, str) else show(value)


def parse_lesson(document: dict[str, Any], file: str, source: str) -> Lesson:
    """Checks the keys and types of a TOML document, and raises a Slip at the first that is wrong."""
    if isinstance(document.get("steps"), dict):
        raise Slip("Each step begins with [[steps]], in double brackets.", "steps")
    heading = _validated(_Heading, _with_keys(document, _Heading.model_fields))
    steps = []
    for index, table in enumerate(heading.steps):
        with under("steps", index):
            steps.append(_step(table))
    return Lesson(heading.title, heading.summary, steps, file, source)


def _step(table: Any) -> Step:
    given = _with_keys(table, [*StepText.model_fields, *Setup.model_fields])
    setup = {key: given.pop(key) for key in Setup.model_fields if key in given}
    if "control" in given:
        with under("control"):
            given["control"] = _control(given["control"])
        if not any("{value}" in str(value) for value in setup.values()):
            raise Slip("This control changes nothing. Put {value} into the graph, a method or another key.", "control")
    for index, note in enumerate(given["notes"] if isinstance(given.get("notes"), list) else []):
        with under("notes", index):
            given["notes"][index] = _validated(Note, _with_keys(note, Note.model_fields))
    text = _validated(StepText, given)
    setups = text.control.for_each_choice(lambda choice: _setup(setup, text.control, choice))
    return Step(**dict(text), setups=setups)


def _control(table: Any) -> Control:
    given = _with_keys(table, Control.model_fields)
    values = given.get("values")
    if isinstance(values, list):
        given["values"] = {as_text(value): value for value in values}
    elif isinstance(values, dict) and any(isinstance(value, dict) for value in values.values()):
        raise Slip('A choice with a dot in its name needs quotes, as in "0.5" = 0.5.', "values")
    control = _validated(Control, given)
    if control.first_choice not in control.values:
        raise Slip(f"start must be one of: {', '.join(control.values)}.", "start")
    return control


def _setup(table: dict[str, Any], control: Control, choice: str) -> Setup:
    given = {}
    for key, value in table.items():
        if "{value}" in str(value) and not control.label:
            raise Slip("{value} needs a control in this step.", key, word="{value}")
        given[key] = _with_value(value, control.values[choice])
    methods = given.get("methods")
    if isinstance(methods, str | list):
        listed = [str(method) for method in methods] if isinstance(methods, list) else [methods]
        given["methods"] = {method.partition(":")[0].strip(): method for method in listed}
        if len(given["methods"]) < len(listed):
            raise Slip('Two runs of one method need names, as in { a = "dgmae", b = "dgmae:hops=2" }.', "methods")
    return _validated(Setup, given)


def _with_value(given: Any, value: Value) -> Any:
    """Fills in `{value}` throughout. Where it stands alone, the value keeps its type."""
    if isinstance(given, list):
        return [_with_value(item, value) for item in given]
    if isinstance(given, dict):
        return {key: _with_value(item, value) for key, item in given.items()}
    if given == "{value}":
        return value
    return given.replace("{value}", as_text(value)) if isinstance(given, str) else given


def _with_keys(table: Any, known: Iterable[str]) -> dict[str, Any]:
    """Returns a copy of a table, once all of its keys are found among the known ones."""
    if not isinstance(table, dict):
        raise Slip(f"Expected a table with keys such as {next(iter(known))}, not {table!r}.", word=str(table))
    for key in table:
        with under(key, word=key):
            if (meant := choose("key", key, known)) != key:
                raise Slip(f"Unknown key {key!r}. Did you mean {meant!r}?")
    return dict(table)


def _validated(model: type[Model], given: dict[str, Any]) -> Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
    key = first["loc"][0]
    if first["type"] == "missing":
        raise Slip(f"The key {key!r} is missing.")
    if first["type"] in _TYPES:
        message = f"{key} must be {_TYPES[first['type']]}, not {first['input']!r}."
    elif first["msg"].startswith("Input should"):
        message = f"{key} must{first['msg'].removeprefix('Input should')}, not {first['input']!r}."
    else:
        message = f"{key} must{first['msg'].partition('should')[2].replace(' after validation', '')}."
    raise Slip(message, *first["loc"], word=str(first["input"]))
