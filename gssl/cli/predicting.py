"""The command that predicts every node's class."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

import gssl
from gssl.cli.options import AsJson, GraphName
from gssl.cli.output import print_json, print_report, progress_bar
from gssl.cli.tuning import AS_IN_TRAIN


def predict(
    graph: GraphName,
    method: Annotated[
        str, Option(metavar="M", help="A name from `gssl methods`, an added embedding, or an id from `gssl runs`.")
    ] = "mixer",
    out: Annotated[Path | None, Option(metavar="FILE.csv", help="Write the predictions: .csv or .parquet.")] = None,
    replace: Annotated[bool, Option("--replace", help="Overwrite a file that does not hold predictions.")] = False,
    changes: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help=AS_IN_TRAIN)] = None,
    preset: Annotated[str, Option(help=AS_IN_TRAIN)] = "quick",
    seed: Annotated[int, Option(metavar="N", help=AS_IN_TRAIN)] = 0,
    device: Annotated[str, Option(help=AS_IN_TRAIN)] = "auto",
    as_json: AsJson = False,
) -> None:
    """Predict every node's class, and say what score to expect."""
    from gssl.runs.predictions import check_destination
    from gssl.settings import parse_assignments

    if out:
        check_destination(out, replace)
    request = partial(gssl.predict, preset=preset, seed=seed, device=device)
    with progress_bar() as progress:
        result = request(graph, method, settings=parse_assignments(changes or []), progress=progress)
    if out:
        result.save(out, replace=replace)
    if as_json:
        return print_json(result.as_dict() | {"out": str(out) if out else None})
    print_report(result.report())
    print(f"The predictions are in {out}." if out else "To write the predictions, add --out FILE.csv.")
