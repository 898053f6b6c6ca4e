"""These commands compute lessons ahead of a lecture, and write them as handouts."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gssl.cli.options import AsJson
from gssl.cli.output import print_json, print_table, progress_bar
from gssl.errors import GsslError, choose

if TYPE_CHECKING:
    from gssl.views.lessons.reading import Course

LessonFolder = Annotated[
    Path | None, Option("--lessons", metavar="FOLDER", envvar="GSSL_LESSONS", help="A folder of your own lessons.")
]


def warn(message: str) -> None:
    print(f"gssl: {message}", file=sys.stderr)


def _warn_of_stand_ins(not_fetched: dict[str, str]) -> None:
    for name, fault in not_fetched.items():
        warn(f"another graph stands in for {name}. {fault}")


def prepare(folder: LessonFolder = None, as_json: AsJson = False) -> None:
    """Fetch and compute all that the built-in lessons or yours need, so that they work offline and at once."""
    from gssl.views.lessons import preparing
    from gssl.views.lessons.reading import read_course

    with progress_bar() as progress:
        done = preparing.prepare(progress, read_course(folder) if folder else None, warn)
    _warn_of_stand_ins(done["not_fetched"])
    if as_json:
        print_json(done)
    elif done["steps"]:
        print("Steps ready: {steps}. Runs kept: {runs}, of which {trained} were trained now.".format(**done))
    if done["slips"]:
        raise typer.Exit(2)


def handout(
    name: Annotated[str | None, Argument(metavar="LESSON", help="A name from `gssl handout --list`.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE.html", help="The page to write.")] = None,
    answers: Annotated[bool, Option("--answers", help="Add the answers.")] = False,
    folder: LessonFolder = None,
    list_lessons: Annotated[bool, Option("--list", help="List the lessons.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a lesson as one page that opens with no server and no network."""
    if not list_lessons and not (name and out):
        raise GsslError("Name a lesson and a file, as in `gssl handout dgmae --out dgmae.html`, or give --list.")
    from gssl.runs import export
    from gssl.views.lessons import preparing
    from gssl.views.lessons.handout import handout_html
    from gssl.views.lessons.reading import Course, built_ins_beside, read_course

    course = read_course(folder) if folder else Course()
    course.lessons |= built_ins_beside(course)
    if list_lessons or not name or not out:
        return _print_list(course, as_json)

    export.check_destination(out, (".html", ".htm"))
    name = choose("lesson", name, [*course.lessons, *course.slips])
    if name in course.slips:
        raise GsslError(course.slips[name])
    lesson = course.lessons[name]
    with progress_bar() as progress:
        not_fetched = preparing.fetch_graphs([lesson], progress)
        preparing.check_lesson(lesson, progress)
        content = handout_html(lesson, preparing.compute_lesson(lesson, progress), answers)
    export.write_file(out, lambda file: file.write(content))
    _warn_of_stand_ins(not_fetched)
    if as_json:
        print_json({"name": name, "file": str(out), "bytes": len(content), "answers": answers})
    else:
        print(f"Wrote {out} ({len(content) / 1e6:.1f} MB), {'with' if answers else 'without'} the answers.")


def _print_list(course: "Course", as_json: bool) -> None:
    for slip in course.slips.values():
        warn(slip)
    rows = [
        {"name": name, "title": lesson.title, "summary": lesson.summary, "steps": len(lesson.steps)}
        for name, lesson in course.lessons.items()
    ]
    if as_json:
        print_json(rows)
    else:
        print_table(["Name", "Title", "Steps"], ((row["name"], row["title"], row["steps"]) for row in rows))
