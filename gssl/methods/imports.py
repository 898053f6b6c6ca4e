"""Finds the files that a method is written in, by following its `import` statements."""

import ast
import sys
import sysconfig
from collections.abc import Callable, Iterator
from importlib.util import resolve_name
from pathlib import Path

# Never a plugin's own code, even where they are installed from a checkout.
FRAMEWORKS = ("gssl", "torch", "torch_geometric")


def source_file(module: str) -> Path | None:
    """Finds a module's Python file on `sys.path` without importing the packages above it, which may import torch."""
    top, *rest = module.split(".")
    # Not `importlib.util.find_spec`, which answers from `sys.modules`, where another plugin's namesake may lie.
    spec = next(filter(None, (finder.find_spec(top, None) for finder in sys.meta_path)), None)
    if spec is None:
        return None
    inside = [Path(folder, *rest) for folder in spec.submodule_search_locations or ()]
    files = [file for path in inside for file in (path / "__init__.py", path.with_suffix(".py"))]
    files = files if rest else [Path(spec.origin or "")]
    return next((file for file in files if file.suffix == ".py" and file.is_file()), None)


def in_library(file: Path) -> bool:
    """Tells whether a file belongs to Python or to a package in any environment, and not to the user's project."""
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    return file.resolve().is_relative_to(standard) or bool({"site-packages", "dist-packages"} & {*file.parts})


def _named_in(text: bytes, package: str) -> Iterator[str]:
    """Yields whatever may be a module, from functions too, with the packages above each."""
    try:
        statements = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):  # importing it reports that, with the line
        return
    for node in statements:
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
        if isinstance(node, ast.ImportFrom):
            if node.level > len(package.split(".")) or (node.level and not package):
                continue
            parent = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{parent}.{name}" for name in names]
        for parts in (name.split(".") for name in names):
            yield from (".".join(parts[:end]) for end in range(1, len(parts) + 1))


def closure(
    module: str, file: Path, find: Callable[[str], Path | None], read: Callable[[Path], bytes]
) -> dict[str, Path]:
    """Gives the module's file and those of all that it imports, directly or not, as far as `find` knows them."""
    found, waiting, seen = {module: file}, [module], {module}
    while waiting:
        name = waiting.pop()
        package = name if found[name].name == "__init__.py" else name.rpartition(".")[0]
        for other in set(_named_in(read(found[name]), package)) - seen:
            seen.add(other)
            if path := find(other):
                found[other] = path
                waiting.append(other)
    return found
