"""Links and lessons write a mix as each signal with its weight, as in `own:1,smooth:0.3`."""

from gssl.analysis.mixer.signals import DEFAULT_MIX, SIGNALS, Weights
from gssl.errors import GsslError, choose

BEST = "best"  # in place of a mix: the one that validation chooses
NONE = "none"
LOWEST, HIGHEST = 10**-2.25, 56  # of a signal that is on
BASELINE = next(iter(SIGNALS))  # the node's own features, which every mix is compared with
RUN_SIGNAL = "embedding"


def parse_mix(text: str) -> dict[str, float]:
    """Returns the weights that a text states. A signal without a number has weight 1."""
    weights = {}
    for part in text.split(",") if text != NONE else ():
        name, _, number = (word.strip() for word in part.partition(":"))
        try:
            weight = float(number or 1)
        except ValueError:
            weight = -1
        if not 0 <= weight <= HIGHEST:
            raise GsslError(f"A signal's weight is a number from 0 to {HIGHEST}, not {number!r}.")
        weights[choose("signal", name, SIGNALS)] = weight
    return on_sliders(weights)


def on_sliders(weights: Weights) -> dict[str, float]:
    """Returns the weights as sliders hold them: in their order, to two digits, and without those that are off."""
    rounded = {name: min(float(f"{weights.get(name, 0):.2g}"), HIGHEST) for name in SIGNALS}
    return {name: weight for name, weight in rounded.items() if weight >= LOWEST}


def mix_text(weights: Weights) -> str:
    return ",".join(f"{name}:{weight:g}" for name, weight in weights.items()) or NONE


DEFAULT_TEXT = mix_text(on_sliders(DEFAULT_MIX))
