"""Runs as files and plain values."""

import csv
import io
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gssl.data.matrices import dense
from gssl.errors import GsslError
from gssl.runs.run import Run
from gssl.store.files import atomic

BLOCK_ROWS = 1024


def summary(run: Run) -> dict[str, Any]:
    spec, outcome = run.spec, run.outcome
    return {
        "run_id": run.id,
        "method": spec.method,
        "graph": spec.graph.name,
        "preset": spec.preset,
        "settings": spec.settings,
        "task": spec.task.name,
        "uses_labels": spec.task.split is not None,
        "seed": spec.seed,
        "device": spec.device.partition(":")[0],
        "seconds": round(outcome.seconds, 3),
        "finished": datetime.fromtimestamp(outcome.finished, UTC).isoformat(timespec="seconds"),
        "collapsed": outcome.collapsed,
        "outdated": run.outdated,
    }


def as_text(cell: str) -> str:
    """Keep a spreadsheet from reading a cell as a formula. Signed numbers are harmless and stay as they are."""
    return f"'{cell}" if re.match(r"[=@\t\r]|[+-](?![\d.]+\Z)", cell) else cell


def check_destination(path: Path) -> None:
    """The file is put in place by renaming, which must never replace a folder, pipe or device."""
    if path.exists() and not path.is_file():
        raise GsslError(f"Cannot write {path}: it is not an ordinary file.")
    if not path.resolve().parent.is_dir():
        raise GsslError(f"Cannot write {path}: its folder does not exist.")


def write_embedding(run: Run, path: Path) -> None:
    """A CSV with a header, the node id first."""
    check_destination(path)
    embedding, ids = run.embedding(), run.node_ids()
    try:
        with atomic(path.resolve()) as file, io.TextIOWrapper(file, encoding="utf-8", newline="") as text:
            writer = csv.writer(text, lineterminator="\n")
            writer.writerow(["node", *(f"dim_{column}" for column in range(embedding.shape[1]))])
            for start in range(0, len(ids), BLOCK_ROWS):
                block = slice(start, start + BLOCK_ROWS)
                rows = zip(ids[block].tolist(), dense(embedding[block]).tolist(), strict=True)
                writer.writerows([as_text(node), *(f"{value:.9g}" for value in row)] for node, row in rows)
    except OSError as error:
        raise GsslError(f"Cannot write {path}: {error.strerror}.") from error
