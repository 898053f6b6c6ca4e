"""Compares numbers and formats percentages so that rounding cannot make them untrue."""

import math
from enum import IntEnum

MARGIN = 0.02


class Standing(IntEnum):
    ABOVE = 0
    LEVEL = 1
    BELOW = 2


def standing(first: float, second: float, margin: float = MARGIN) -> Standing:
    """Compares two numbers, counting a gap within `margin` as none."""
    gap = first - second
    return Standing.ABOVE if gap > margin else Standing.BELOW if gap < -margin else Standing.LEVEL


def percent(share: float) -> str:
    """Formats a share with two digits of its distance from 0 or 1, so that 0% and 100% are never roundings."""
    distance = round(min(share, 1 - share), 6)
    decimals = max(-math.floor(math.log10(distance)) - 1, 0) if distance > 0 else 0
    number = f"{100 * share:z.{decimals}f}"
    return (number.rstrip("0").rstrip(".") if decimals else number) + "%"
