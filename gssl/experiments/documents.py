"""Exports a sweep's results as CSV, LaTeX or a page of HTML. Users' names stay text in each."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence

import plotly.graph_objects as go

from gssl.experiments import appendix
from gssl.experiments.figures import sweep_figure
from gssl.experiments.file import Sweep
from gssl.experiments.findings import findings
from gssl.experiments.summary import AggregateResult, grouped
from gssl.experiments.table import Row, make_table, published
from gssl.runs.export import csv_bytes

_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}", "`": r"\`{}", "[": "{[}", "]": "{]}",
    "*": "{*}", "†": r"\dag{}", "±": r"$\pm$", "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}",
    "ł": r"\l{}", "æ": r"\ae{}",
}  # fmt: skip
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda") for letter in "αβγδεηθλμπρστφω"
}
_STYLE = """body { font: 16px/1.5 system-ui, sans-serif; color: #22232E; max-width: 70rem; margin: 2rem auto;
  padding: 0 1rem }
table { border-collapse: collapse; margin-top: 1.5rem } thead, tbody { border-bottom: 1px solid #8A8F9C }
th, td { padding: .3rem .8rem; text-align: right; white-space: nowrap } tr > :first-child { text-align: left }
.settings th, .settings td { text-align: left; vertical-align: top; white-space: normal }
pre { background: #F2F2F8; padding: 1rem; overflow: auto } small { color: #5A5F6C }"""
_CSV_HEADER = (
    "method,graph,group,split,score,mean,spread,spread_over,untrained,raw,clearly_best,mean_rank,seconds,peak_bytes,"
    "finished_seeds,published,error,protocol,validation,picked_setting,trials,chosen_settings,majority"
)
APPENDIX_LINES = 42  # of text in one LaTeX table, which cannot run over a page


def latex_text(text: str) -> str:
    """Escapes text as ASCII that any LaTeX engine compiles. A character that LaTeX lacks becomes its code point."""

    def spelled(character: str) -> str:
        letter, *marks = list(unicodedata.normalize("NFD", character))
        if character in _LATEX or character in _GREEK:
            return _LATEX.get(character) or f"$\\{_GREEK[character]}$"
        if character.isascii():
            return character if character.isprintable() else " "
        if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
            return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
        return f"U+{ord(character):04X}"

    return re.sub("-(?=-)", "-{}", "".join(map(spelled, unicodedata.normalize("NFC", text))))  # or -- becomes a dash


def row_cells(row: Row, escape: Callable[[str], str], bold: str) -> list[str]:
    """Returns the texts of a table's row. `bold` is the markup for a winner, with {} where the text goes."""
    scores = [
        (bold if best else "{}").format(escape(result.text if result else ""))
        + escape(" †" if picked else "")
        + escape("" if figure is None else f" [{figure:.1f}]")
        for result, best, picked, figure in zip(row.results, row.bold, row.picked, row.published, strict=True)
    ]
    return [escape(row.title), *scores, *row.costs]


def as_latex(sweep: Sweep, results: list[AggregateResult], with_published: bool) -> bytes:
    table = make_table(results, with_published)
    lines = [" & ".join(map(latex_text, table.header)) + r" \\"]
    for group, rows in table.groups.items():
        lines += [r"\midrule", rf"\multicolumn{{{len(table.header)}}}{{l}}{{\emph{{{latex_text(group)}}}}} \\"]
        lines += [" & ".join(row_cells(row, latex_text, r"\textbf{{{}}}")) + r" \\" for row in rows]
    title = sweep.title.rstrip(".")
    if title and not title.endswith("?"):
        title += "."
    caption = latex_text(f"{title} {table.summary}".lstrip())
    opening = [r"% Needs \usepackage{booktabs}", r"\begin{table*}", r"\centering\small", _caption(caption)]
    body = [
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        r"\toprule",
        *lines,
        r"\bottomrule",
        r"\end{tabular}",
        rf"\par\medskip\parbox{{\linewidth}}{{\footnotesize {latex_text(table.notes)}}}",
    ]
    return "\n".join([*opening, *body, r"\end{table*}", *_latex_appendix(results), ""]).encode()


def _caption(text: str) -> str:
    return rf"\caption{{{text}}}\smallskip"  # the standard classes leave no room below a caption


def _latex_appendix(results: list[AggregateResult]) -> list[str]:
    """Returns the lines of the tables of chosen settings, each of which fits a page."""
    pages: list[list[tuple[str, str, str]]] = []
    height = 0
    for own in grouped(appendix.rows(results), lambda row: row[0]).values():
        heights = [1 + max(len(row[0]) // 14, len(row[1]) // 14, len(row[-1]) // 50) for row in own]
        for index, row in enumerate(own):
            needed = heights[index] if index else sum(heights)  # a method's rows stay together if they can
            if not pages or height + needed > APPENDIX_LINES:
                pages.append([])
                height = 0
            pages[-1].append(row)
            height += heights[index]
    columns = "".join(f"p{{{share}\\linewidth}}" for share in (0.14, 0.14, 0.61))
    lines = []
    for page, rows in enumerate(pages):
        caption = latex_text("Chosen settings, continued." if page else appendix.caption(results))
        lines += ["", r"\begin{table*}", r"\centering\footnotesize", _caption(caption)]
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", " & ".join(appendix.HEADER) + r" \\"]
        for title, own in grouped(rows, lambda row: row[0]).items():
            lines.append(r"\midrule")
            for index, (_, *cells) in enumerate(own):
                texts = map(latex_text, ["" if index else title, *cells])
                lines.append(" & ".join(rf"\raggedright {text}" for text in texts) + r" \tabularnewline")
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{table*}"]
    return lines


def as_csv(sweep: Sweep, results: list[AggregateResult], with_published: bool) -> bytes:
    """Returns a CSV file with a row for each method and graph, and scores as fractions."""
    rows: list[list[object]] = [[*_CSV_HEADER.split(",")]]
    for row in make_table(results).rows:
        for result, best, picked in zip(row.results, row.bold, row.picked, strict=True):
            if not result:
                continue
            job = result.run.job
            score = result.score()
            paper = published(result) if with_published else None
            rows.append([
                *(row.title, result.run.graph, row.group, job.split if job else None, result.metric[0]),
                *((score.mean, score.spread, score.over) if score else (None, None, None)),
                *(baseline.mean if baseline else None for baseline in (result.score("untrained"), result.score("raw"))),
                *(best, row.rank, result.seconds, result.peak_bytes, len(result.evaluations)),
                round(paper[0] / 100, 4) if paper else None,
                *(result.failure, result.run.protocol, result.validation, picked),
                *(result.run.search and result.run.search.trials, appendix.chosen_settings(result)),
                majority.mean if (majority := result.score("majority")) else None,
            ])  # fmt: skip
    return csv_bytes(rows)


def as_html(
    sweep: Sweep,
    results: list[AggregateResult],
    with_published: bool,
    figure: go.Figure | None = None,
    lines: Sequence[str] = (),
) -> bytes:
    """Returns a report that opens offline. `figure` and `lines` replace the usual chart and opening sentences."""
    table = make_table(results, with_published)
    title = html.escape(sweep.title or "A gssl sweep")
    drawn = (figure or sweep_figure(results)).to_dict()
    rows = len({axis["domain"][0] for name, axis in drawn["layout"].items() if name.startswith("yaxis")})
    drawn["layout"] |= {"font": {"color": "#22232E", "family": "system-ui, sans-serif"}, "height": 60 + 400 * rows}
    config = {"showSendToCloud": False, "displaylogo": False, "toImageButtonOptions": {"format": "svg"}}
    chart = go.Figure(drawn, _validate=False).to_html(
        config=config, include_plotlyjs=True, full_html=False, validate=False
    )
    header = "".join(f"<th>{html.escape(name)}</th>" for name in table.header)
    bodies = "".join(
        f"<tbody><tr><td colspan='99'><em>{html.escape(group)}</em></td></tr>"
        + "".join(
            "<tr><td>" + "</td><td>".join(row_cells(row, html.escape, "<strong>{}</strong>")) + "</td></tr>"
            for row in rows
        )
        + "</tbody>"
        for group, rows in table.groups.items()
    )
    opening = "".join(f"<p>{html.escape(line)}</p>" for line in lines or findings(results))
    failures = "".join(f"<li>{html.escape(line)}</li>" for line in failure_lines(results))
    chosen = "".join(
        "<tr>" + "".join(f"<td>{html.escape(cell)}</td>" for cell in row) + "</tr>" for row in appendix.rows(results)
    )
    if chosen:
        head = "".join(f"<th>{name}</th>" for name in appendix.HEADER)
        chosen = f"<table class='settings'><thead><tr>{head}</tr></thead><tbody>{chosen}</tbody></table>"
        chosen = f"<h2>Appendix</h2><p>{html.escape(appendix.caption(results))}</p>{chosen}"
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>
<style>{_STYLE}</style>
<h1>{title}</h1>{opening}{chart}
<div style="overflow: auto"><table><thead><tr>{header}</tr></thead>{bodies}</table></div>
<p><small>{html.escape(table.caption)}</small></p><ul>{failures}</ul>{chosen}
<p>To repeat it, save this as <code>sweep.toml</code> and run <code>gssl sweep sweep.toml</code>.</p>
<pre>{html.escape(sweep.toml())}</pre></html>
""".encode()


def failure_lines(results: list[AggregateResult]) -> list[str]:
    return [f"{result.method_title} on {result.run.graph}: {result.failure}" for result in results if result.failure]


Exporter = Callable[[Sweep, list[AggregateResult], bool], bytes]
DOCUMENTS: dict[str, Exporter] = {".csv": as_csv, ".tex": as_latex, ".html": as_html}
