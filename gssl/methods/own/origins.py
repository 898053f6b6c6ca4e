"""The store notes where each plugin and class was last seen, so that any process can tell which runs are outdated.

Only loading that plugin or class writes a note. A run from elsewhere therefore never leads gssl to a file.
"""

import ast
import os
import symtable
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import ModuleType

from gssl import sources
from gssl.settings import Record
from gssl.store import paths
from gssl.store.files import fingerprint, read_as, write_json

Definition = tuple[str, str, str]  # a file, a name in it, and the hash of the statements that define that name


class Origin(Record):
    """A plugin's note has only its file. A class's has a file if it is defined at the top level of one."""

    file: str = ""
    versions: tuple[str, ...] = ()  # the hashes that the class has had in this place, the latest last
    definitions: tuple[Definition, ...] = ()  # of the class and of all that it uses, as far as they are in files


def _note(key: str, place: str) -> Path:
    """A class has a note for each script or notebook that defines it, since many are called `Model`."""
    return paths.home() / "origins" / fingerprint(key) / f"{fingerprint(place)}.json"


def recall(key: str, place: str = "") -> Origin | None:
    return read_as(_note(key, place), Origin)


def remember(key: str, origin: Origin, place: str = "") -> None:
    if recall(key, place) != origin:
        with suppress(OSError):  # a store that cannot be written still serves its runs
            write_json(_note(key, place), origin.model_dump())


def of_version(key: str, version: str) -> list[Origin]:
    """Returns the notes of the places where a class has had this version."""
    notes = (read_as(note, Origin) for note in sorted(_note(key, "").parent.glob("*.json")))
    return [note for note in notes if note and version in note.versions]


def notebook() -> str:
    """Returns the running notebook's path where VS Code or Jupyter tells it, and otherwise the working folder."""
    in_vs_code = getattr(sys.modules.get("__main__"), "__vsc_ipynb_file__", None)
    return str(in_vs_code or os.environ.get("JPY_SESSION_NAME") or Path.cwd())


def definition_hash(file: str, name: str) -> str:
    """Hashes the statements of a file that define a class or function. It is empty if the file has none or is gone."""
    try:
        return _definition_hash(Path(file), name, sources.stamp(Path(file).stat()))
    except (OSError, SyntaxError, ValueError):
        return ""


@lru_cache(maxsize=512)
def _definition_hash(file: Path, name: str, stamp: sources.Stamp) -> str:
    statements = [one for one in _definition(file, name) if not isinstance(one, ast.Import | ast.ImportFrom)]
    for node in (node for statement in statements for node in ast.walk(statement)):
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    return fingerprint(list(map(ast.dump, statements))) if statements else ""


def define(file: str, name: str, module_name: str) -> object:
    """Returns a class from a file, of which it runs only what the class needs, so a script does not train again."""
    path = Path(file)
    module = ModuleType(f"gssl_script_{fingerprint(file)}")
    module_name += ".__init__" if path.name == "__init__.py" else ""
    module.__file__, module.__package__ = file, module_name.rpartition(".")[0]
    root = str(path.parents[module_name.count(".")])
    sys.path += [] if root in sys.path else [root]
    sys.modules[module.__name__] = module
    exec(compile(ast.Module(_definition(path, name), []), file, "exec"), vars(module))
    return getattr(module, name, None)


def _definition(file: Path, name: str) -> list[ast.stmt]:
    """Returns the top-level statements that bind a name or, in turn, any name that those statements read."""
    body = ast.parse(file.read_bytes()).body
    if not any(isinstance(statement, ast.ClassDef | ast.FunctionDef) and statement.name == name for statement in body):
        return []
    needed = {name, "*"}
    while True:
        chosen = [statement for statement in body if needed.intersection(_bound(statement))]
        read = {used for statement in chosen for used in _globals_read(statement)}
        if read <= needed:
            return chosen
        needed |= read


def _globals_read(statement: ast.stmt) -> Iterator[str]:
    """Yields the global names that a statement reads. A function's own `x` or `data` is not the script's."""
    tables = [symtable.symtable(ast.unparse(statement), "", "exec")]
    for table in tables:
        tables += table.get_children()
        yield from (one.get_name() for one in table.get_symbols() if one.is_global() and one.is_referenced())


def _bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
        return {"*"}  # like `import *`, it is always needed
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in statement.names}
    if isinstance(statement, ast.ClassDef | ast.FunctionDef):
        return {statement.name}
    if isinstance(statement, ast.Try):
        return {name for inner in statement.body for name in _bound(inner)}
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return {node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)}
    return set()
