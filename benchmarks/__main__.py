"""Prints each chosen benchmark as a Markdown table. Every one starts from an empty store."""

import argparse
import os
import tempfile
from importlib import import_module

BENCHMARKS = (
    "epochs", "analysis", "commands", "pages", "interactions", "dial", "load", "importing", "scale", "scale_training",
    "estimates", "live", "walkthrough", "walkthrough_page", "walkthrough_seeds", "sliders", "baselines",
)  # fmt: skip

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; by default all")
parser.add_argument("--device", default="cpu")
options = parser.parse_args()
if unknown := set(options.names) - set(BENCHMARKS):
    parser.error(f"unknown benchmark: {', '.join(unknown)}")

for name in options.names or BENCHMARKS:
    module = import_module(f"benchmarks.{name}")
    print(f"\n## {name}\n\n{module.__doc__}\n")
    with tempfile.TemporaryDirectory() as home:
        os.environ["GSSL_HOME"] = home
        for index, row in enumerate(module.rows(options.device)):
            if index == 0:
                print(f"| {' | '.join(row)} |\n|{' --- |' * len(row)}")
            print(f"| {' | '.join(map(str, row.values()))} |", flush=True)
