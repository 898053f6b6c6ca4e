"""A lecturer's own lessons are read, checked, shown and written as handouts."""

import base64
import gzip
import json
import re
import sys

import pytest

from gssl.analysis.mixer.signals import SIGNALS
from gssl.cli.main import main
from gssl.jobs.job import unwatched
from gssl.runs.run import finished_runs
from gssl.store.paths import APP, ASSETS
from gssl.views.lessons import preparing
from gssl.views.lessons.figures import VIEWS
from gssl.views.lessons.markup import to_html
from gssl.views.lessons.placeholders import graph_numbers
from gssl.views.lessons.reading import read_course
from tests.pages import MARKUP, settled, texts, visit

MANUAL = (APP / "docs" / "lessons.md").read_text("utf-8")
LESSON = '''title = "Clubs"

[[steps]]
title = "First"
story = """
It has {nodes} nodes,
and is {graph}."""
view = "scores"
graph = "karate"
methods = [
  "raw",
  "propagated:components={value}",
]
question = "Which wins?"
options = ["Propagated", "Neither", "Raw"]
compare = ["propagated", "raw"]
result = "SECRET {propagated:.0%}"
notes = [
  { when = "raw > 2", say = "Never." },
  { when = "propagated < 2", say = "SECRET note." },
]
moral = "SECRET moral."
control = { label = "PCs", values = [2, 3] }
'''


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "course").mkdir()
    monkeypatch.setenv("GSSL_LESSONS", str(tmp_path / "course"))
    monkeypatch.setattr(preparing.Umap, "compute", lambda *_: None)  # compiling it is tested with the built-in lessons
    return tmp_path / "course"


@pytest.fixture
def command(monkeypatch, capsys):
    """Gives a function that runs `gssl`, and returns its status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gssl", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ('"First"', "First", 4, "Text goes in quotes"),
        ('"First"', "“First”", 4, "straight quotes"),
        ('}."""', "}.", 5, "not valid TOML"),
        ("[[steps]]", "[steps]", 3, "double brackets"),
        ("[[steps]]", "[[step]]", 3, "Did you mean 'steps'"),
        ('title = "First"\n', "", 3, "'title' is missing"),
        ("question =", "questoin =", 14, "Did you mean 'question'"),
        ('"First"', "1", 4, "title must be text"),
        ('"karate"', '"karat"', 9, "Did you mean 'karate'"),
        ('"karate"', '"words:homophily=2"', 9, "at most 1"),
        ('"scores"', '"score"', 8, "Did you mean 'scores'"),
        ('"scores"', '"curves"', 10, "one method"),
        ('"scores"', '"confusion"', 8, "discovery"),
        ('"raw",\n', '"raww",\n', 11, "Did you mean 'raw'"),
        ('"raw",\n', '"raw", "raw",\n', 10, "need names"),
        (":components", ":componets", 12, "Did you mean 'components'"),
        ("[2, 3]", "[2, -2]", 23, "With PCs at -2: components must be at least"),
        ("[2, 3]", "[2, 3], start = 4", 23, "one of: 2, 3"),
        ("={value}", "=2", 23, "changes nothing"),
        ("{graph}", "{grpah}", 7, "Did you mean 'graph'"),
        ("{graph}", "{graph:.1%}", 7, "not a number"),
        ("{graph}", "{feature homophily}", 7, "has no value on karate"),
        ("{graph}", "{raw}", 7, "is a result"),
        ("{graph}", "{graph.__class__}", 7, "Unknown placeholder"),
        (":.0%}", ":999}", 17, "Unknown format"),
        (":.0%}", "", 17, "no partner"),
        ("propagated < 2", "propagatd < 2", 20, "Did you mean 'propagated'"),
        ("propagated < 2", "propagated >= 2", 20, "when compares"),
        ('say = "SECRET', 'sai = "SECRET', 20, "Did you mean 'say'"),
        ('"Neither", ', "", 16, "three options"),
        ("moral =", "top = 99\nmoral =", 22, "top must be less than or equal to 40, not 99"),
        ("moral =", 'task = "graphs"\nmoral =', 11, "needs a collection"),
        ("moral =", 'split = "publik"\nmoral =', 22, "Unknown split"),
        ("moral =", 'walkthrough = "dgmae:homophily=2"\nmoral =', 22, "at most 1"),
        ("moral =", 'walkthrough = "dgmae"\nstage = "maks"\nmoral =', 23, "Did you mean 'mask'"),
    ],
)
def test_a_slip_has_its_file_and_line_and_trains_nothing(old, new, line, message, folder, command):
    assert old in LESSON
    (folder / "1-a.toml").write_text(LESSON.replace(old, new), "utf-8")
    status, _, errors = command("prepare", "--lessons", folder)
    assert status == 2 and errors.startswith(f"gssl: 1-a.toml, line {line}: ") and errors.count("\n") == 1, errors
    assert message in errors and not finished_runs()


def test_files_are_read_as_people_save_them(folder):
    (folder / "10 Last one.TOML").write_bytes(LESSON.replace("\n", "\r\n").encode("utf-8-sig"))
    (folder / "2-notepad.toml.txt").write_text(LESSON)
    (folder / "3-notepad.toml").write_text(LESSON)
    (folder / "._2-notepad.toml").write_bytes(b"\0\5\26\7")
    (folder / "old.toml").write_bytes(LESSON.replace("First", "Café").encode("cp1252"))
    course = read_course(folder)
    assert list(course.lessons) == ["notepad", "last-one"]
    assert course.lessons["notepad"].steps == course.lessons["last-one"].steps
    assert "has the name notepad too" in course.slips["3-notepad.toml"]
    assert course.slips["old"].startswith("old.toml, line 4: This is not UTF-8")


def test_the_manual_names_every_view_and_its_examples_work(folder, command):
    assert all(f"`{name}`" in MANUAL for name in VIEWS)
    signal = "|".join(SIGNALS)
    general = (re.sub(f"^({signal})(?= alone| weight)|(?<=without ).*", "SIGNAL", name) for name in graph_numbers())
    assert all(f"`{re.sub(' by chance| of the node', '', name)}" in MANUAL for name in general)
    for index, example in enumerate(re.findall("```toml\n(.*?)```", MANUAL, re.S)):
        (folder / f"example{index}.toml").write_text(example, "utf-8")
    status, printed, _ = command("prepare", "--lessons", folder, "--json")
    assert status == 0 and json.loads(printed)["steps"] == 2


def test_every_view_draws_a_plugin_and_has_a_sentence(folder, monkeypatch):
    monkeypatch.setenv("GSSL_PLUGINS", str(ASSETS / "plugins"))
    steps = (
        f'[[steps]]\ntitle = "A"\nview = "{view}"\ngraph = "karate"\nmethods = "neighbour-guess:epochs=2"\n'
        for view in VIEWS
        if view not in ("umap", "confusion")
    )
    (folder / "a.toml").write_text('title = "All"\n' + "".join(steps))
    for (state,) in (step.values() for step in preparing.compute_lesson(read_course(folder).lessons["a"], unwatched)):
        assert state.scene.figures and state.scene.sentence and "nan" not in state.scene.sentence


def test_the_page_shows_slips_beside_the_other_lessons(folder, figures):
    (folder / "good.toml").write_text(LESSON.replace("First", MARKUP).replace("It has", MARKUP.replace("%{y}", "")))
    (folder / "bad.toml").write_text("title = ")
    (folder / "late.toml").write_text(LESSON.replace(":components", ":componets"))
    test = visit("lessons")
    assert [error.value.replace("\\", "").partition(":")[0] for error in test.error] == [
        "bad.toml, line 1",
        "late.toml, line 12",
    ]
    assert test.button("begin-dgmae")
    settled(test.button("begin-good").click().run())
    shown = " ".join(element.proto.body for element in test.get("html"))
    assert "34 nodes" in shown and "SECRET" not in shown and "<img" not in shown and "href='x'>" not in shown
    assert test.subheader[0].value.startswith(r"\!\[x")
    settled(test.button("option-1").click().run())
    assert figures and not test.error and ("Right." in texts(test) or "The result:" in texts(test))


def test_markdown_is_simple():
    assert to_html("*a* <script> [b](javascript:c)") == "<p><em>a</em> &lt;script&gt; [b](javascript:c)</p>\n"


def test_a_handout_has_every_choice_and_the_answers_only_on_request(folder, command, tmp_path):
    (folder / "a.toml").write_text(LESSON.replace("Clubs", "</title><script>"))
    assert [row["name"] for row in json.loads(command("handout", "--list", "--json")[1])][:2] == ["a", "homophily"]
    assert "Did you mean 'dgmae'" in command("handout", "dgmea", "--out", tmp_path / "a.html")[2]
    for flags in ([], ["--answers"]):
        assert command("handout", "a", "--out", tmp_path / "a.html", *flags)[0] == 0
        page = (tmp_path / "a.html").read_text("utf-8")
        charts = [gzip.decompress(base64.b64decode(data)) for data in re.findall('data-chart="(.*?)"', page)]
        assert len(charts) == 4 and charts[1] != charts[3] and b"SECRET" not in b"".join(charts)
        assert (page.count("SECRET"), page.count("Answer:")) == ((6, 2) if flags else (0, 0))
        assert "Never." not in page and "</title><script>" not in page and len(page) < 3e6
