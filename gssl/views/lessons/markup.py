"""A lesson's text may use emphasis, code, lists and links. All else stays text, so that it can fetch nothing."""

from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("zero").enable(["emphasis", "backticks", "escape", "list", "link", "newline"])


def to_html(text: str) -> str:
    """Renders simple Markdown as paragraphs of HTML. Links open in a new tab."""
    return _MARKDOWN.render(text).replace("<a href=", '<a target="_blank" rel="noreferrer" href=')
