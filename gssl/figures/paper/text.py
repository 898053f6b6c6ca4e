"""Sets a paper figure's type: its fonts and sizes, and Plotly's markup as wrapped plain text. Lengths are in points."""

import base64
import html
import io
import re
from functools import cache
from typing import Any

from fontTools import subset
from matplotlib import font_manager
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

SMALL, LARGE = 7, 8  # ticks, legends and notes; titles of axes and panels
LINE_HEIGHT = 1.25 * SMALL
_PREFERRED = ("Arial", "Liberation Sans")  # which have the same widths
_BUNDLED = "DejaVu Sans"


def unmarked(markup: object) -> str:
    """Returns the text that Plotly would show for this markup."""
    text = html.unescape(re.sub("<[^>]*>", "", str(markup).replace("<br>", "\n")))
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f]", " ", text)


def weight(markup: object) -> str:
    """Returns "bold" if all of the markup is, since Matplotlib sets a text in one weight."""
    return "bold" if re.fullmatch("<b>[^<]*</b>", str(markup)) else "normal"


def width_of(text: str, size: float = SMALL, weight: str = "normal") -> float:
    font = FontProperties(size=size, weight=weight)
    return max(
        text_to_path.get_text_width_height_descent(line, font, False)[0] if line else 0 for line in text.split("\n")
    )


def wrapped(text: str, width: float, size: float = SMALL, separators: tuple[str, ...] = (" · ", " ", "")) -> str:
    """Breaks lines that are too wide: at a middle dot if possible, else between words, else within one."""
    if "\n" in text:
        return "\n".join(wrapped(line, width, size, separators) for line in text.split("\n"))
    if not separators or not text or width_of(text, size) <= width:
        return text
    separator = separators[0]
    first, *parts = text.split(separator) if separator else list(text)
    lines = [first]
    for part in parts:
        if width_of(joined := lines[-1] + separator + part, size) <= width:
            lines[-1] = joined
        else:
            lines.append(part)
    return "\n".join(wrapped(line, width, size, separators[1:]) for line in lines)


@cache
def _characters(path: str) -> frozenset[str]:
    return frozenset(map(chr, font_manager.get_font(path).get_charmap()))


def families(characters: set[str]) -> list[str]:
    """Returns the usual font, followed by the installed ones that supply the characters which it lacks."""
    regular = (font for font in font_manager.fontManager.ttflist if font.weight == 400 and font.stretch == "normal")
    installed = {font.name for font in regular if font.fname.lower().endswith((".ttf", ".ttc"))}
    others = sorted(name for name in installed if "Last Resort" not in name)
    chosen: list[str] = []
    missing = {character for character in characters if character.isprintable()} | {"a"}
    for name in [*(name for name in _PREFERRED if name in installed), _BUNDLED, *others]:
        if not missing:
            break
        if supplied := missing & _characters(_font_file(name, "normal")):
            chosen.append(name)
            missing -= supplied
    return chosen


def _font_file(family: str, weight: str) -> Any:
    return font_manager.findfont(FontProperties(family=[family], weight=weight))


def with_fonts(svg: str, names: list[str]) -> str:
    """Embeds the glyphs that an SVG uses. Its text stays text, and so can be searched and edited."""
    used = html.unescape("".join(re.findall(r">([^<]*)</text>", svg)))
    rules = []
    for name in names:
        for style in ("normal", "bold") if "font-weight: 700" in svg else ("normal",):
            options = subset.Options(flavor="woff", font_number=0, layout_features=["kern"], hinting=False)
            options.drop_tables += ["FFTM", "meta"]
            subsetter, file = subset.Subsetter(options), io.BytesIO()
            subsetter.populate(text=used)
            with subset.load_font(str(_font_file(name, style)), options) as font:
                subsetter.subset(font)
                subset.save_font(font, file, options)
            source = f"data:font/woff;base64,{base64.b64encode(file.getvalue()).decode()}"
            rules.append(f"@font-face {{font-family: '{html.escape(name)}'; font-weight: {style}; src: url({source})}}")
    return svg.replace("</style>", "\n".join(["", *rules, "</style>"]), 1)
