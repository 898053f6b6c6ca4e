"""Times whole commands from process start to exit, first with an empty store and then again."""

import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

LARGE = "synthetic:nodes=100000,degree=20,features=128,degrees=heavy-tailed"
COMMANDS = (
    "--help",
    "train mixer cora",
    "train mixer synthetic:nodes=100000",
    "train dgmae texas",
    "train dgmae cora",
    "stats cora",
    "stats squirrel",
    f"stats {LARGE}",
    "simrank cora --node 0",
    "simrank pubmed --node 0",
    f"simrank {LARGE} --node 0",
)


def seconds(arguments: list[str]) -> str:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "gssl", *arguments], check=True, stdout=subprocess.DEVNULL)
    return f"{time.perf_counter() - started:.2f}"


def rows(device: str) -> Iterator[dict[str, Any]]:
    for command in COMMANDS:
        arguments = command.split() + (["--device", device] if command.startswith("train") else [])
        yield {
            "Command": f"`gssl {command.replace(LARGE, 'LARGE')}`",
            "First, s": seconds(arguments),
            "Again, s": seconds(arguments),
        }
