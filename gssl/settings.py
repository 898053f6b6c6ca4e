"""Settings are typed, bounded options as plain data, so that one declaration feeds widgets, `--set` and validation."""

import ast
import math
import operator
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from numbers import Integral, Real
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from gssl.errors import GsslError, choose

Value = bool | int | float | str
REQUIRED = ""  # the default of a literal setting that must be given

_TYPES: dict[str, tuple[type, str]] = {
    "boolean": (bool, "true or false"),
    "integer": (int, "a whole number"),
    "number": (float, "a number"),
}


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind, config={"allow_inf_nan": False})


class Record(BaseModel):
    """A record is an immutable value that travels as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Setting(Record):
    """The type, range, default and wording of one setting."""

    name: str
    kind: Literal["boolean", "integer", "number", "string"]
    default: Value
    help: str
    title: str = ""  # the usual name, if that is not just `name` in words
    symbol: str = ""  # the paper's
    minimum: float | None = None
    maximum: float | None = None
    excluded: tuple[float, ...] = ()  # the limits that are not allowed themselves, from `gt` and `lt`
    choices: tuple[str, ...] = ()
    fractions: bool = False  # an integer setting takes other numbers too
    literal: bool = False  # a string setting takes any Python literal, as `to_literal` stores it

    @property
    def label(self) -> str:
        """The text on its widget, such as "Discrepancy weight λ"."""
        return f"{self.title or self.name.replace('_', ' ').capitalize()} {self.symbol}".strip()

    @property
    def allowed(self) -> str:
        if self.minimum is not None and self.maximum is not None:
            but = f", but not {' or '.join(map(show, self.excluded))}" if self.excluded else ""
            return f"{show(self.minimum)} to {show(self.maximum)}{but}"
        if self.literal:
            return "a Python value, such as 0.5, None or (64, 32)"
        return ", ".join(self.choices) or _TYPES.get("number" if self.fractions else self.kind, (str, "text"))[1]

    def parse(self, given: object) -> Value:
        """Converts a value or its text to this setting's type, and refuses one outside its limits."""
        if self.literal:
            literal = to_literal(from_literal(given) if isinstance(given, str) else given)
            if literal is None:
                raise GsslError(f"{self.name} must be {self.allowed}, not {given!r}.")
            return literal
        if self.kind == "string":
            return choose(self.name, str(given), self.choices) if self.choices else str(given)
        python_type, wording = _TYPES["number" if self.fractions else self.kind]
        try:
            value: Any = _adapter(python_type).validate_python(given)
        except ValidationError:
            raise GsslError(f"{self.name} must be {wording}, not {given!r}.") from None
        for limit, beyond, closed, open_ in (
            (self.minimum, operator.lt, "at least", "above"),
            (self.maximum, operator.gt, "at most", "below"),
        ):
            if limit is not None and (beyond(value, limit) or (value == limit and limit in self.excluded)):
                words = open_ if limit in self.excluded else closed
                raise GsslError(f"{self.name} must be {words} {limit:.12g}, not {value:.12g}.")
        return int(value) if self.fractions and value.is_integer() else value


def to_literal(value: object) -> Value | None:
    """Stores a Python value as a setting's: None, tuples, lists and dicts as their text. Other objects give None."""
    if isinstance(value, bool | str):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value) if math.isfinite(value) else None
    if value is None or type(value) in (tuple, list, dict):
        return repr(value) if from_literal(repr(value)) == value else None
    return None


def from_literal(value: Value) -> Any:
    """Returns the Python value that a text spells, or else the value itself."""
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return ast.literal_eval(str(value).capitalize() if value in ("true", "false") else str(value))
    return value


def labelled(title: str, symbol: str = "", **field: Any) -> Any:
    """Declares a pydantic `Field` whose widget shows its usual name and, if there is one, the paper's symbol."""
    return Field(title=title, json_schema_extra={"symbol": symbol}, **field)


def describe(model: type[Record]) -> tuple[Setting, ...]:
    """Lists the fields of a pydantic model in a form that needs no import of that model."""
    return tuple(
        Setting(
            name=name,
            kind=field["type"],
            default=field["default"],
            help=field.get("description", ""),
            title=model.model_fields[name].title or "",
            symbol=field.get("symbol", ""),
            minimum=field.get("minimum", field.get("exclusiveMinimum")),
            maximum=field.get("maximum", field.get("exclusiveMaximum")),
            excluded=tuple(field[key] for key in ("exclusiveMinimum", "exclusiveMaximum") if key in field),
            choices=field.get("enum", ()),
        )
        for name, field in model.model_json_schema()["properties"].items()
    )


def resolve(settings: Iterable[Setting], given: Mapping[str, object], kind: str = "setting") -> dict[str, Value]:
    """Returns every setting's value: the given one, checked, or else its default."""
    by_name = {setting.name: setting for setting in settings}
    values = {name: setting.default for name, setting in by_name.items()}
    for key, value in given.items():
        name = key if key in by_name else choose(kind, key, by_name)  # `K` and `k` may both be settings
        values[name] = by_name[name].parse(value)
    return values


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    """Turns `KEY=VALUE` texts into a dictionary."""
    values = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise GsslError(f"Expected KEY=VALUE, not {assignment!r}.")
        values[key.strip()] = value.strip()
    return values


def split_options(name: str) -> tuple[str, dict[str, str]]:
    """Splits a name such as `words:homophily=0.1,nodes=300` into its head and its options."""
    head, _, text = name.partition(":")
    return head, parse_assignments(filter(str.strip, text.split(",")))


def show(value: Value) -> str:
    """Formats a value as one would type it."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)
