"""A lesson's text may use emphasis, code, lists and links. All else stays text, so that it can fetch nothing."""

from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("zero").enable(["emphasis", "backticks", "escape", "list", "link", "newline"])


def to_html(text: str, inline: bool = False) -> str:
    """Renders simple Markdown as HTML: as paragraphs or, if `inline`, as part of one."""
    rendered = _MARKDOWN.renderInline(text) if inline else _MARKDOWN.render(text)
    return rendered.replace("<a href=", '<a target="_blank" rel="noreferrer" href=')
