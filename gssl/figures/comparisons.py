"""Compares numbers and formats percentages so that rounding cannot make them untrue."""

import math
from enum import IntEnum

MARGIN = 0.02


class Comparison(IntEnum):
    ABOVE = 0
    TIED = 1
    BELOW = 2


def compare(first: float, second: float, margin: float = MARGIN) -> Comparison:
    """Compares two numbers, counting a gap within `margin` as none."""
    gap = first - second
    return Comparison.ABOVE if gap > margin else Comparison.BELOW if gap < -margin else Comparison.TIED


def percent(share: float) -> str:
    """Formats a share with two digits of its distance from 0 or 1, so that 0% and 100% are never roundings."""
    distance = round(min(share, 1 - share), 6)
    decimals = max(-math.floor(math.log10(distance)) - 1, 0) if distance > 0 else 0
    number = f"{100 * share:z.{decimals}f}"
    return (number.rstrip("0").rstrip(".") if decimals else number) + "%"
