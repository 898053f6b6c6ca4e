"""These functions read the lessons' files: those in `assets/lessons`, and those in a lecturer's folder."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from gssl.errors import GsslError, spelling
from gssl.store.paths import ASSETS
from gssl.views.lessons.checks import check_names
from gssl.views.lessons.schema import Lesson, parse_lesson
from gssl.views.lessons.slips import located, statement_ends

FOLDER_VARIABLE = "GSSL_LESSONS"
MAX_BYTES = 100_000
# A number in front orders the lessons, and Notepad may add .txt.
_FILE_NAME = re.compile(r"(?:(?P<order>\d+)[-_. ]+)?(?P<name>[^.~].*)\.toml(\.txt)?", re.IGNORECASE)


@dataclass
class Course:
    """The lessons of one folder in order, and the slip of each file that could not be read, both by name."""

    lessons: dict[str, Lesson] = field(default_factory=dict)
    slips: dict[str, str] = field(default_factory=dict)


def built_in_course() -> Course:
    return read_course(ASSETS / "lessons")


def lessons() -> dict[str, Lesson]:
    """Returns the built-in lessons by name."""
    return built_in_course().lessons


def own_course() -> Course:
    """Reads the folder that `gssl app --lessons` named. Without one, the course is empty."""
    folder = os.environ.get(FOLDER_VARIABLE)
    try:
        return read_course(Path(folder)) if folder else Course()
    except GsslError:  # its message has the folder's path, which is not for visitors
        return Course(slips={"": "The folder of lessons is gone or empty."})


def built_ins_beside(own: Course) -> dict[str, Lesson]:
    """Returns the built-in lessons, but for those whose names a lecturer's files have taken."""
    return {name: lesson for name, lesson in lessons().items() if name not in {*own.lessons, *own.slips}}


def read_course(folder: Path) -> Course:
    """Reads every lesson in a folder, or a single lesson's file. One file's slip does not stop the others."""
    if not folder.exists():
        raise GsslError(f"There is no folder {folder}.")
    found = []
    for file in [folder] if folder.is_file() else folder.iterdir():
        if (match := _FILE_NAME.fullmatch(file.name)) and file.is_file():
            found.append((float(match["order"] or "inf"), spelling(match["name"]), file))
    if not found:
        raise GsslError(f"{folder} holds no lesson. A lesson is a file whose name ends in .toml.")
    course = Course()
    files: dict[str, Path] = {}
    for _, name, file in sorted(found):
        if (first := files.setdefault(name, file)) != file:
            course.slips[file.name] = f"{file.name}, line 1: {first.name} has the name {name} too. Rename one of them."
            continue
        try:
            course.lessons[name] = _read_lesson(file.name, _read_text(file))
        except GsslError as error:
            course.slips[name] = str(error)
    return course


def _read_text(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise GsslError(f"{file.name}, line 1: A lesson has at most {MAX_BYTES:,} bytes.")
        return file.read_text("utf-8-sig").replace("\xa0", " ")  # pasted text brings no-break spaces
    except UnicodeDecodeError as error:
        line = 1 + error.object[: error.start].count(b"\n")
        raise GsslError(f"{file.name}, line {line}: This is not UTF-8. Save the file with that encoding.") from None
    except OSError as error:
        raise GsslError(f"{file.name} cannot be read: {error.strerror}.") from None


@lru_cache(maxsize=256)
def _read_lesson(file: str, text: str) -> Lesson:
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise GsslError(f"{file}, {_syntax_slip(text, str(error))}") from None
    with located(file, text):
        lesson = parse_lesson(document, file, text)
        check_names(lesson)
    return lesson


def _syntax_slip(text: str, message: str) -> str:
    """Rewords tomllib's message as "line 3: ...", with a hint at the usual causes."""
    lines = text.split("\n")
    position = re.search(r"at line (\d+)", message)
    number = int(position[1]) if position else statement_ends(lines)[-1] + 1  # that one never ends
    cause = message.partition(" (at ")[0]
    if re.search("=[\\s[]*[“”„‘’«]", lines[number - 1]):
        hint = ' Use straight quotes (").'
    else:
        hints = {
            "Invalid statement": " A line is key = value, [[steps]], or a comment after #.",
            "Invalid value": " Text goes in quotes.",
            "Illegal character '\\n'": ' Close the quotes, or put """ around text of several lines.',
            "Cannot overwrite a value": " A key is given twice, or [[steps]] is missing above it.",
        }
        hint = hints.get(cause, "")
    return f"line {number}: This is not valid TOML ({cause[0].lower()}{cause[1:]}).{hint}"
