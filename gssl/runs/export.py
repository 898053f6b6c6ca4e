"""These functions export runs, embeddings and tables as files and plain values."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import numpy as np

from gssl.data.matrices import dense
from gssl.errors import GsslError
from gssl.runs.run import Run
from gssl.store.files import Matrix, atomic

BLOCK_ROWS = 1024
NAME_WORDS = 10  # from each part of a file's name


def summary(run: Run) -> dict[str, Any]:
    """Returns what `--json` prints of a finished run."""
    spec, outcome = run.spec, run.outcome
    return {
        "run_id": run.id,
        "method": spec.method,
        "graph": spec.graph.name,
        "preset": spec.preset,
        "settings": spec.settings,
        "task": spec.task.name,
        "metric": spec.metric.key,
        "uses_labels": spec.task.split is not None,
        "seed": spec.seed,
        "device": spec.device.partition(":")[0],
        "direction": spec.direction or None,
        "edge_weights": spec.edge_weights or None,
        "seconds": round(outcome.seconds, 3),
        "finished": datetime.fromtimestamp(outcome.finished, UTC).isoformat(timespec="seconds"),
        "collapsed": outcome.collapsed,
        "outdated": run.outdated,
        "unpacked": run.unpacked,
        **({"mix": outcome.mix} if outcome.mix else {}),
    }


def as_text(cell: str) -> str:
    """Keeps a spreadsheet from reading a cell as a formula. Signed numbers are harmless and stay as they are."""
    return f"'{cell}" if re.match(r"[=@\t\r]|[+-](?![\d.]+\Z)", cell) else cell


def file_stem(*parts: str) -> str:
    """Returns a download's name without its ending: the parts' words and numbers, joined by hyphens."""
    return "-".join(word for part in parts for word in re.findall(r"\w+(?:\.\d+)?", part.lower())[:NAME_WORDS])


def check_destination(path: Path, endings: Collection[str] = ()) -> None:
    """Raises unless a file can be written at `path`, with one of `endings` if any are given.

    The file is put in place by renaming, which must never replace a folder, pipe or device.
    """
    if path.exists() and not path.is_file():
        raise GsslError(f"Cannot write {path}: it is not an ordinary file.")
    if not path.resolve().parent.is_dir():
        raise GsslError(f"Cannot write {path}: its folder does not exist.")
    if endings and path.suffix.lower() not in endings:
        raise GsslError(f"Cannot write {path}: its name must end in {', '.join(endings)}.")


def csv_rows(file: IO[bytes], rows: Iterable[Iterable[object]], separator: str = ",") -> None:
    # The writer quotes only those line breaks that are in its terminator, so it gets both and each line loses one.
    lines = SimpleNamespace(write=lambda line: file.write(line[:-2].encode() + b"\n"))
    csv.writer(lines, delimiter=separator, lineterminator="\r\n").writerows(rows)


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """Returns a CSV file in which no text can be read as a formula, and NaN is empty."""

    def safe(cell: object) -> object:
        if isinstance(cell, str):
            return as_text(cell)
        return cell if cell == cell else ""  # only NaN differs from itself

    file = io.BytesIO()
    csv_rows(file, (map(safe, row) for row in rows))
    return file.getvalue()


def _numbers(matrix: Matrix) -> Iterator[list[str]]:
    for start in range(0, matrix.shape[0], BLOCK_ROWS):
        yield from ([f"{value:.9g}" for value in row] for row in dense(matrix[start : start + BLOCK_ROWS]).tolist())


def _columns(matrix: Matrix) -> list[str]:
    return ["node", *(f"dim_{column}" for column in range(matrix.shape[1]))]


def _write_csv(file: IO[bytes], ids: np.ndarray, matrix: Matrix, classes: Sequence[str]) -> None:
    rows = ([as_text(node), *row] for node, row in zip(ids.tolist(), _numbers(matrix), strict=True))
    csv_rows(file, chain([_columns(matrix)], rows))


def _write_parquet(file: IO[bytes], ids: np.ndarray, matrix: Matrix, classes: Sequence[str]) -> None:
    import pyarrow
    from pyarrow import parquet

    parquet.write_table(pyarrow.table([ids.tolist(), *np.ascontiguousarray(dense(matrix).T)], _columns(matrix)), file)


def _write_projector(file: IO[bytes], ids: np.ndarray, matrix: Matrix, classes: Sequence[str]) -> None:
    """Zips the two files of TensorBoard's Embedding Projector. It knows no quoting, so white space is flattened."""
    lines = (
        "\t".join(as_text(" ".join(cell.split())) for cell in row) for row in zip(ids.tolist(), classes, strict=True)
    )
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("metadata.tsv", "\n".join(["node\tclass", *lines, ""]))
        with archive.open("vectors.tsv", "w", force_zip64=True) as vectors:
            csv_rows(vectors, _numbers(matrix), "\t")


WRITERS = {".csv": _write_csv, ".parquet": _write_parquet, ".zip": _write_projector}


def class_column(class_names: Sequence[str], labels: np.ndarray) -> list[str]:
    """Returns each label's class name, which is empty for an unlabelled node."""
    return np.array([*class_names, ""])[labels].tolist()


def write_file(path: Path, write: Callable[[IO[bytes]], object]) -> None:
    """Calls `write` on a file that appears at `path` only once it is whole."""
    check_destination(path)
    try:
        with atomic(path.resolve()) as file:
            write(file)
    except OSError as error:
        raise GsslError(f"Cannot write {path}: {error.strerror}.") from error


def write_rows(path: Path, ids: np.ndarray, embedding: Matrix, classes: Sequence[str]) -> None:
    """Writes an embedding by id as CSV, Parquet or the Projector's zip, by the name's ending. The last has classes."""
    check_destination(path, WRITERS)
    write_file(path, lambda file: WRITERS[path.suffix.lower()](file, ids, embedding, classes))


def write_embedding(run: Run, path: Path) -> None:
    """Writes a run's final embedding with `write_rows`."""
    classes = []
    if WRITERS.get(path.suffix.lower()) is _write_projector:
        items = run.spec.graph.open().items
        classes = class_column(items.class_names, items.labels)
    write_rows(path, run.node_ids(), run.embedding(), classes)
