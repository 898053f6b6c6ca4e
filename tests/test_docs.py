"""The docs' examples run, and their links lead somewhere."""

import re
import shlex
import shutil
import sys

import pytest

from gssl.cli.main import main
from gssl.store.paths import APP

PAGES = [APP / "README.md", *sorted((APP / "docs").glob("*.md"))]
# The README's comparison runs with these in place of its downloads and its budget.
SMALLER = {
    '["texas", "cornell", "wisconsin"]': '["karate"]',
    '"tune": 8, "seeds": [0, 1, 2]': '"tune": 2, "settings": {"epochs": 2, "width": 8}',
}


def blocks(language):
    return [block for page in PAGES for block in re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)]


@pytest.mark.parametrize("code", blocks("python"), ids=range(len(blocks("python"))))
def test_python_examples(code, tmp_path, monkeypatch, capsys, inline_jobs, two_repeats):
    monkeypatch.chdir(tmp_path)
    for printed, quick in SMALLER.items():
        code = code.replace(printed, quick)
    exec(code, {})
    printed = capsys.readouterr().out
    assert printed and "NaN" not in printed
    for name in re.findall(r'"(\w+\.(?:tex|pdf))"', code):
        assert (tmp_path / name).stat().st_size and b"& failed" not in (tmp_path / name).read_bytes()


@pytest.mark.parametrize("block", [block for block in blocks("sh") if "gssl " in block], ids=lambda block: block[:20])
def test_command_examples(block, tmp_path, monkeypatch, inline_jobs, two_repeats):
    monkeypatch.chdir(tmp_path)
    for folder in ("sample", "plugins"):
        shutil.copytree(APP / "assets" / folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "sweep.toml").write_text(next(block for block in blocks("toml") if "[settings]" in block))
    for line in filter(lambda line: line.startswith("gssl "), block.splitlines()):
        monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
        with pytest.raises(SystemExit) as ended:
            main()
        assert not ended.value.code, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
