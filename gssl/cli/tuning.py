"""The command that tunes a method's settings."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gssl
from gssl.cli.options import AsJson, GraphName
from gssl.cli.output import print_json, print_report, progress_bar
from gssl.experiments import FRESH_SEEDS, USUAL_TRIALS

AS_IN_TRAIN = "As in `gssl train`."


def tune(
    method: Annotated[str, Argument(metavar="METHOD", help="A name from `gssl methods`.")],
    graph: GraphName,
    trials: Annotated[
        int | None, Option(metavar="N", help=f"How many choices to try; {USUAL_TRIALS} unless --minutes is given.")
    ] = None,
    minutes: Annotated[float | None, Option(metavar="M", help="End the search after this long.")] = None,
    space: Annotated[
        Path | None, Option(metavar="FILE.toml", help="Your own space: width = [64, 128], x = {low = 0, high = 1}.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Fixes the search, and is the first seed that is scored.")] = 0,
    seeds: Annotated[int, Option(metavar="N", help="How many fresh seeds score the winner.")] = FRESH_SEEDS,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Hold a setting at this value.")
    ] = None,
    preset: Annotated[str, Option(help="Where the search starts: quick or paper.")] = "quick",
    task: Annotated[str | None, Option(help=AS_IN_TRAIN)] = None,
    split: Annotated[str | None, Option(help=AS_IN_TRAIN)] = None,
    known: Annotated[list[str] | None, Option(metavar="A,B", help="For discovery: the known classes.")] = None,
    probe: Annotated[str, Option(help=AS_IN_TRAIN)] = "logistic",
    device: Annotated[str, Option(help=AS_IN_TRAIN)] = "auto",
    as_json: AsJson = False,
) -> None:
    """Search a method's settings on validation data. An interrupted search resumes."""
    from gssl.settings import parse_assignments

    listed = known[0] if known and len(known) == 1 else known  # given once, it is a list with commas
    run = partial(gssl.tune, preset=preset, task=task, split=split, known=listed, probe=probe, device=device)
    search = partial(run, trials=trials, minutes=minutes, space=space, seed=seed, seeds=seeds)
    with progress_bar() as progress:
        result = search(method, graph, settings=parse_assignments(changes or []), progress=progress)
    if as_json:
        return print_json(result.as_dict())
    print_report(result.report())
    if command := result.as_dict()["command"]:
        print(f"\nTo train the winner: {command}")
