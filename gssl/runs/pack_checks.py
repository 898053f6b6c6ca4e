"""These checks treat a pack as untrusted: first its files as it is extracted, and then the graphs and runs in them.

A fault is a ValueError, or whatever a reader raises. Nothing that a pack names is imported or run.
"""

import inspect
import json
import math
import re
import shutil
import stat
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors import safe_open

from gssl.data.catalogue import listing_with_class_names
from gssl.data.checks import checked_labels
from gssl.data.graph import TEST, UNUSED, Collection, Graph
from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.importing.files import check_limit
from gssl.library import eviction
from gssl.runs import export
from gssl.runs.packing import MANIFEST, Manifest, belongs_in_pack
from gssl.runs.run import Run
from gssl.store import files
from gssl.store.entry import check_format

FREE_EXPANSION, EXPANSION_RATIO = 50_000_000, 20  # a pack that was zipped again may grow by this much
LARGEST_JSON = 20_000_000  # bytes
LONGEST_TEXT = 300  # characters in a title or a name


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def extract(pack: Path, folder: Path) -> tuple[str, ...]:
    """Writes a pack's files into an existing folder, and returns the ids of its runs."""
    with zipfile.ZipFile(pack) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        _require(MANIFEST in archive.namelist(), f"it has no {MANIFEST}, so `gssl pack` did not write it")
        for member in members:
            _check_member(member)
        _check_size(pack, sum(member.file_size for member in members), folder)
        written = files.parse(_read(archive, MANIFEST), dict)
        check_format(written.get("format"), pack.name)
        manifest = Manifest.model_validate(written)
        for name in manifest.files:
            _require(belongs_in_pack(name), f"{name[:80]!r} has no place in a pack")
        names = sorted(member.filename for member in members)
        _require(names == sorted([MANIFEST, *manifest.files]), "its files are not those that its manifest lists")
        for name, checksum in manifest.files.items():
            with archive.open(name) as source, files.atomic(folder / name) as target:
                shutil.copyfileobj(source, target)  # the reader stops at the size that the member declares
            _require(files.sha256(folder / name) == checksum, f"{name} does not match its checksum")
            _check_file(folder / name)
    return tuple(dict.fromkeys(manifest.runs))


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    """Reads a member. Without a limit, `zipfile` would inflate all its data before it looks at the declared size."""
    with archive.open(name) as member:
        return member.read(LARGEST_JSON)


def _check_member(member: zipfile.ZipInfo) -> None:
    name = repr(member.filename[:80])
    _require(stat.S_IFMT(member.external_attr >> 16) in (0, stat.S_IFREG), f"{name} is a link or a special file")
    _require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), f"{name} has an unusual compression")
    _require(member.file_size <= LARGEST_JSON or not member.filename.endswith(".json"), f"{name} is too large")


def _check_size(pack: Path, size: int, folder: Path) -> None:
    most = FREE_EXPANSION + EXPANSION_RATIO * pack.stat().st_size
    _require(size <= most, f"it would expand to {size / 1e6:,.0f} MB, far more than a pack of its size does")
    for room, place in ((eviction.cap(), "GSSL_STORE_GB allows"), (shutil.disk_usage(folder).free, "the disk has")):
        if size > room:
            raise GsslError(f"{pack.name} holds {size / 1e9:.3g} GB, and {place} {room / 1e9:.3g} GB.")


def _check_file(path: Path) -> None:
    if path.suffix == ".json":
        files.parse(path.read_bytes(), dict)
    elif path.suffix == ".safetensors":
        with safe_open(path, "numpy"):  # which checks the header against the file's size
            pass
    else:
        _check_array_headers(path)
        for array in files.read_arrays(path).values():
            if not isinstance(array, np.ndarray):
                array.check_format()  # SciPy's loops trust the indices
                check_limit(path.name, "features", array.shape[1])


def _check_array_headers(path: Path) -> None:
    """Requires plain arrays of numbers or text that take no more memory than their file does."""
    with zipfile.ZipFile(path) as archive:
        size = 0
        for member in archive.infolist():
            _require(member.compress_type == zipfile.ZIP_STORED, f"{path.name} is compressed, which gssl never does")
            with archive.open(member) as array:
                _require(np.lib.format.read_magic(array) == (1, 0), f"{path.name} holds an array of an unusual format")
                shape, _, dtype = np.lib.format.read_array_header_1_0(array)
            _require(dtype.kind in "biufU", f"{path.name} holds pickled objects or other things than numbers and text")
            size += math.prod(map(abs, shape)) * max(dtype.itemsize, 1)
        _require(size <= path.stat().st_size, f"{path.name} declares more values than it holds")


def checked_graph(ref: GraphRef) -> Graph:
    """Opens a graph and builds it anew, so that its digest vouches for the types of its arrays as for their bytes."""
    found = ref.model_copy(update={"origin": "", "named_after": ""}).open()
    _require(found.digest == ref.digest, f"the graph {ref.digest} does not match its digest")
    parts = {part: getattr(found, part) for part in inspect.signature(Graph.build).parameters if part != "nodes"}
    parts["class_names"] = found.stored_class_names
    built = Graph.build(nodes=found.node_ids.tolist(), **parts)
    collection = found.collection
    if collection:
        membership = collection.membership.astype(np.int64)
        steps = np.diff(membership, prepend=-1)
        in_order = steps.shape == found.labels.shape and steps[0] == 1 and np.isin(steps, (0, 1)).all()
        _require(in_order, f"the collection {ref.digest} does not list its graphs' nodes in order")
        collection = Collection(membership, checked_labels(collection.labels, None, membership[-1] + 1)[0])
    listing = listing_with_class_names({ref.named_after})
    named_after = ref.named_after if listing and len(listing.class_names) == built.class_count else ""
    graph = replace(built, collection=collection, named_after=named_after)
    valid_roles = all(split.min() >= UNUSED and split.max() <= TEST for split in graph.splits.values())
    _require(graph.digest == ref.digest and valid_roles, f"the graph {ref.digest} is malformed")
    return graph


def check_run(run: Run, graph: Graph) -> None:
    """Reads all that pages read of a run, and requires that it fits the graph."""
    spec, count = run.spec, graph.items.node_count
    texts = (spec.title, spec.method, spec.preset, spec.graph.name, *spec.known_names)
    texts += (spec.direction, *spec.settings, *spec.code, *spec.graph.altered)
    _require(
        all(text.isprintable() and len(text) <= LONGEST_TEXT for text in texts)
        and spec.changed.items() <= spec.settings.items()
        and re.fullmatch("cpu|cuda(:[0-9]{1,3})?", spec.device)
        and spec.epochs >= 0
        and run.label.isprintable(),
        f"the description of run {run.id} is malformed",
    )
    json.dumps(export.summary(run), allow_nan=False)
    fault = f"the arrays of run {run.id} do not fit its graph"
    _require(np.array_equal(run.node_ids(), graph.items.node_ids), fault)
    trials = len(spec.task.make(graph).trials)
    for trained in {True, not spec.epochs}:
        _require(_is_embedding(run.embedding(trained), count) and len(run.outputs(trained)) == trials, fault)

    sample = run.sample()
    _require(all(_are_indices(part, len(sample.nodes)) for part in (sample.shown, sample.linked, sample.random)), fault)
    _require(_are_indices(sample.nodes, count) and run.snapshot_epochs, fault)
    _require(np.array_equal(sample.labels, graph.items.labels[sample.shown_nodes]), fault)
    for epoch in run.snapshot_epochs:
        snapshot = run.snapshot(epoch)
        _require(isinstance(snapshot.panels, list) and snapshot.points.shape == (len(sample.shown), 2), fault)
        _require(_is_embedding(run.sample_rows(epoch), len(sample.nodes)), fault)
    run.history().panels()


def _is_embedding(rows: files.Matrix, count: int) -> bool:
    values = rows if isinstance(rows, np.ndarray) else rows.data
    return rows.ndim == 2 and rows.shape[0] == count and rows.shape[1] > 0 and bool(np.isfinite(values).all())


def _are_indices(indices: np.ndarray, count: int) -> bool:
    return indices.dtype.kind in "iu" and bool(((indices >= 0) & (indices < count)).all())
