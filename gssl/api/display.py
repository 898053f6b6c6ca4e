"""A result describes itself once as a `Report`, which a notebook shows as HTML and a command prints."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape


@dataclass(frozen=True)
class Report:
    """A table of plain text, with sentences above and below it."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    above: Sequence[str] = ()
    below: Sequence[str] = ()
    appendix: "Report | None" = None

    def html(self) -> str:
        def paragraphs(lines: Sequence[str]) -> str:
            return "".join(f"<p>{escape(line)}</p>" for line in lines if line)

        def row(tag: str, cells: Sequence[object]) -> str:
            texts = (f'<{tag} style="text-align: left">{escape(str(cell).strip())}</{tag}>' for cell in cells)
            return f"<tr>{''.join(texts)}</tr>"

        body = "".join(row("td", cells) for cells in self.rows)
        table = f"<table><thead>{row('th', self.header)}</thead><tbody>{body}</tbody></table>" if body else ""
        content = (
            paragraphs(self.above) + table + paragraphs(self.below) + (self.appendix.html() if self.appendix else "")
        )
        # These classes keep MathJax from reading the dollar signs in a name as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'


class Reported:
    """A result that a notebook displays as its report."""

    def report(self) -> Report:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return self.report().html()
