"""A search space says which settings a search varies, and over which values. It is derived, or the user's own."""

import re
from collections.abc import Iterable, Mapping

from gssl.errors import GsslError, choose
from gssl.methods.card import Card
from gssl.settings import Record, Setting, Value, show

RANGE_FORM = "{low = 0.001, high = 0.1, log = true}"
FEW_EPOCHS = 50  # longer training is only shortened, so that trials cost about what the preset does
# Every method's space has the settings with these usual names. Other switches and choices are often ablations.
_LEARNING_RATE = re.compile(r"(\w+_)?(learning_rate|lr)")
_WEIGHT_DECAY = re.compile("weight_decay|wd")
_SIZE = re.compile(
    r"width|(n_?|num_)?(hidden|hid)(_?(dim|size|channels|units))?"
    r"|(out|emb|embed|embedding|latent)_(dim|size|channels)|dim|d_model"
)
_DEPTH = re.compile(r"(n_|num_)?(layers|hops)|depth")
_OTHERS = re.compile("dropout|scaling|residual|(edge_)?direction|activation|encoder|norm")
_PROBABILITY = re.compile(r"drop|mask|(^|_)(rate|ratio|prob|probability|share|p)($|_)")
_NEVER = re.compile(r"eps|epsilon|tol|tolerance|patience|seed")
_SCALINGS = ("none", "unit-length", "standard")
_ENCODERS = ("gcn", "gat", "sage")  # these can stand in for each other, while another kind makes another method
# The best value of a setting depends most on the others of its group.
_GROUPS = (
    re.compile(r"(n_|num_)?layers|depth|encoder|norm|activation"),
    re.compile(f"{_LEARNING_RATE.pattern}|{_WEIGHT_DECAY.pattern}|epochs"),
)


class Range(Record):
    """The numbers from `low` to `high`, which are drawn evenly or, with `log`, evenly in their logarithm."""

    low: int | float
    high: int | float
    log: bool = False

    @property
    def whole(self) -> bool:
        """Whether the range holds only whole numbers."""
        return isinstance(self.low, int) and isinstance(self.high, int)


Values = Range | tuple[Value, ...]
Space = dict[str, Values]


def in_words(values: Values) -> str:
    if isinstance(values, Range):
        return f"{show(values.low)} to {show(values.high)}" + (", log scale" if values.log else "")
    return ", ".join(map(show, values))


def nearest(values: Values, value: Value) -> Value:
    """Returns the one of `values` that is closest to `value`. Among texts, that is `value` or else the first."""
    if isinstance(values, Range):
        return min(max(value, values.low), values.high)
    numbers = [] if isinstance(value, str) else [other for other in values if not isinstance(other, str)]
    fallback = value if value in values else values[0]
    return min(numbers, key=lambda other: abs(other - float(value)), default=fallback)


def default_space(card: Card, preset: Mapping[str, Value]) -> Space:
    """Returns ranges around the preset's values, for the method's key settings and for those that most methods have."""
    key = card.key_settings or [setting.name for setting in card.settings]
    space = {}
    for setting in card.settings:
        usual = any(names.fullmatch(setting.name) for names in (_LEARNING_RATE, _WEIGHT_DECAY, _SIZE, _DEPTH, _OTHERS))
        if setting.name == "epochs":
            usual = "patience" not in preset
        if usual or (setting.name in key and setting.name != "epochs" and not _NEVER.fullmatch(setting.name)):
            values = _around(setting, preset[setting.name], usual)
            if isinstance(values, Range) or len(values) > 1:
                space[setting.name] = values
    return space


def groups(space: Space) -> list[list[str]]:
    """Sorts a space's settings into those of the architecture, those of the optimiser and the rest, if it has any."""
    found = [[name for name in space if names.fullmatch(name)] for names in _GROUPS]
    rest = [name for name in space if not any(name in group for group in found)]
    return [group for group in (*found, rest) if group]


def _around(setting: Setting, value: Value, usual: bool) -> Values:
    """Returns the values to try for one setting, which include `value`, or none if there is no telling."""
    if setting.literal:
        return ()
    if isinstance(value, bool):
        return (False, True) if usual else ()
    if isinstance(value, str):
        wanted = {"scaling": (*_SCALINGS, value), "encoder": _ENCODERS if value in _ENCODERS else ()}
        choices = wanted.get(setting.name, setting.choices)
        return tuple(choice for choice in setting.choices if usual and choice in choices)
    if setting.name == "epochs" and value > FEW_EPOCHS:
        return _allowed(setting, [value // 3, 2 * value // 3, value])
    if setting.kind == "integer" and not (setting.fractions and value == 0 and _PROBABILITY.search(setting.name)):
        if _DEPTH.fullmatch(setting.name):
            return _allowed(setting, [max(value - 1, min(value, 1)), value, value + 1])
        scalable = usual or setting.maximum is not None
        return _allowed(setting, [value // 2 or value, value, 2 * value]) if scalable and value > 0 else ()
    return _numbers_around(setting, float(value))


def _numbers_around(setting: Setting, value: float) -> Values:
    if _WEIGHT_DECAY.fullmatch(setting.name):
        return _allowed(setting, [0.0, 1e-5, 1e-4, 1e-3, 5e-3, value])
    bounded = setting.maximum is not None and setting.maximum <= 1
    if re.search("momentum|ema|decay", setting.name) and 0.9 <= value < 1:
        return _allowed(setting, [0.9, 0.95, 0.99, 0.999, value])
    is_share = (bounded and (value >= 0.05 or value == 0)) or (_PROBABILITY.search(setting.name) and 0 <= value <= 1)
    if is_share and not _LEARNING_RATE.fullmatch(setting.name):
        low, high, log = max(value - 0.5, min(value, 0.05)), min(value + 0.5, max(value, 0.9)), False
    elif value > 0:
        factor = 10 if value < 0.05 else 4
        unknown_limit = setting.maximum is None and value < 1  # it may be a share under another name
        low, high, log = value / factor, min(value * factor, 1) if unknown_limit else value * factor, True
    else:
        return ()
    low = max(low, low if setting.minimum is None else setting.minimum)
    high = min(high, high if setting.maximum is None else setting.maximum)
    low, high = ((end + value) / 2 if end in setting.excluded else end for end in (low, high))
    return Range(low=float(f"{low:.12g}"), high=float(f"{high:.12g}"), log=log) if low < high else ()


def _allowed(setting: Setting, values: Iterable[float]) -> tuple[Value, ...]:
    """Returns those of the values that lie within the setting's limits, in order and each once."""
    found = []
    for value in sorted(set(values)):
        try:
            found.append(setting.parse(value))
        except GsslError:
            continue
    return tuple(found)


def own_space(card: Card, given: Mapping[str, object]) -> Space:
    """Checks a user's space. Each setting has a list of values, one value, or a range as a table."""
    settings = {setting.name: setting for setting in card.settings}
    space = {}
    for key, values in given.items():
        name = key if key in settings else choose(f"setting of {card.name}", str(key), settings)
        space[name] = _own_values(settings[name], values)
    if not space:
        raise GsslError(f"The space names no setting. Give each a list of values, or a range such as {RANGE_FORM}.")
    return {name: space[name] for name in settings if name in space}


def _own_values(setting: Setting, given: object) -> Values:
    name = setting.name
    if isinstance(given, Mapping):
        return _own_range(setting, given)
    if isinstance(given, tuple) and len(given) == 2 and setting.kind in ("integer", "number"):
        raise GsslError(f"{name} = {given} could be two values or a range. Give a list, or a dict of low and high.")
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not (values := tuple(dict.fromkeys(map(setting.parse, listed)))):
        raise GsslError(f"{name} lists no values.")
    return values


def _own_range(setting: Setting, given: Mapping[object, object]) -> Range:
    name = setting.name
    if setting.kind not in ("integer", "number") and not setting.literal:
        raise GsslError(f"{name} is not a number, so it needs a list of values. It allows {setting.allowed}.")
    parts = {choose(f"key in the range of {name}", str(key), Range.model_fields): part for key, part in given.items()}
    if not {"low", "high"} <= parts.keys():
        raise GsslError(f"The range of {name} needs both ends, as in {RANGE_FORM}.")
    log = Setting(name=f"{name}.log", kind="boolean", default=False, help="").parse(parts.get("log", False))
    ends = {end: setting.parse(parts[end]) for end in ("low", "high")}
    if any(isinstance(end, str) for end in ends.values()):
        raise GsslError(f"The ends of the range of {name} must be numbers.")
    if setting.fractions and any(isinstance(parts[end], float) for end in ends):
        ends = {end: float(value) for end, value in ends.items()}
    found = Range.model_validate(ends | {"log": log})
    if found.low >= found.high:
        raise GsslError(f"The range of {name} must rise from low to high, and not go from {in_words(found)}.")
    if found.log and found.low <= 0:
        raise GsslError(f"The range of {name} has a log scale, so low must be above 0.")
    return found
