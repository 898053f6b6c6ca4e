"""Defines the command that checks an installation."""

from typing import Annotated

import typer
from typer import Option

from gssl.cli.options import AsJson
from gssl.cli.output import print_json, print_table, progress_bar


def doctor(device: Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")] = "auto", as_json: AsJson = False) -> None:
    """Check the store and the device, and train each main method briefly."""
    from gssl.runs.doctor import diagnose

    with progress_bar() as progress:
        found = diagnose(device, progress)
    if as_json:
        print_json(found.model_dump())
    else:
        print(", ".join(f"{name} {version or 'is missing'}" for name, version in found.versions.items()), end="\n\n")
        rows = [
            (check.check, "FAILED" if check.fault else "passed", "; ".join(filter(None, [check.detail, check.fault])))
            for check in found.checks
        ]
        print_table(["Check", "Result", "Details"], rows)
    if any(check.fault for check in found.checks):
        raise typer.Exit(1)
