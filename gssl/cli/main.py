"""The `gssl` command. Each of its commands imports what it needs when it runs, so that `--help` is instant."""

import argparse
import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer
from typer import Option

import gssl
from gssl.cli import commands, doctor, importing, lessons, library, models, predicting, serve, sweeping, tuning
from gssl.errors import GsslError

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
_COMMANDS: dict[str, Callable[..., None]] = {
    "app": serve.app,
    "graphs": commands.graphs,
    "methods": commands.methods,
    "stats": commands.stats,
    "simrank": commands.simrank,
    "train": commands.train,
    "predict": predicting.predict,
    "embed": models.embed,
    "tune": tuning.tune,
    "sweep": sweeping.sweep,
    "verdict": sweeping.verdict,
    "prepare": lessons.prepare,
    "handout": lessons.handout,
    "import": importing.import_graph,
    "add-embedding": importing.add_embedding,
    "check": commands.check,
    "doctor": doctor.doctor,
    "runs": library.runs,
    "pack": models.pack,
    "unpack": models.unpack,
    "keep": library.keep,
    "delete": library.delete,
}
for name, command in _COMMANDS.items():
    cli.command(name)(command)


@cli.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    plugin: Annotated[list[str] | None, Option(metavar="FILE", help="Add your own method, for any command.")] = None,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """See how graph self-supervised learning behaves under homophily and heterophily.

    Without a command, opens the dashboard.
    """
    if version:
        print(gssl.__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        serve.app()


def _with_plugins_taken(arguments: list[str]) -> list[str]:
    """`--plugin` may stand before or after the command."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--plugin", action="append", default=[])
    taken, rest = parser.parse_known_args(arguments)
    for file in taken.plugin:
        gssl.add_plugin(file)
    return rest if taken.plugin else arguments


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # users' names may not fit the terminal's encoding
    try:
        sys.exit(cli(_with_plugins_taken(sys.argv[1:]), prog_name="gssl", standalone_mode=False))
    except (GsslError, argparse.ArgumentError) as error:
        message = str(error)
    except typer.TyperException as error:
        message = f"{error.format_message().rstrip('.')}. See `gssl --help`."
    except OSError as error:
        message = f"{error.strerror or error}" + f" ({error.filename})" * bool(error.filename) + "."
    print(f"gssl: {message}", file=sys.stderr)
    sys.exit(2)
