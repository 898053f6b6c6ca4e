"""A pack is a zip file of runs and their graphs, laid out as in the store, with a manifest of checksums."""

import hashlib
import re
import zipfile
from collections.abc import Sequence
from typing import IO

from pydantic import Field

from gssl.errors import GsslError
from gssl.runs.run import UNPACKED, Run
from gssl.settings import Record
from gssl.store import files, paths
from gssl.store.entry import FORMAT, MARKER

MANIFEST = "gssl-pack.json"
# Scores and other derived results stay behind, so that the store which shows a score has computed it.
_MEMBER = re.compile(r"(runs|graphs)/[0-9a-f]{16}/([a-z_]{1,40}\.(json|npz|safetensors)|frames/[0-9]{1,9}\.npz)")


class Manifest(Record):
    format: int
    runs: tuple[str, ...] = Field(min_length=1)
    files: dict[str, str]  # the SHA-256 of every other member


def belongs_in_pack(name: str) -> bool:
    """Tells whether a path within the store is one that a pack may hold."""
    return bool(_MEMBER.fullmatch(name)) and name.rpartition("/")[2] not in (MARKER, f"{UNPACKED}.json")


def write_pack(runs: Sequence[Run], file: IO[bytes]) -> None:
    """Writes finished runs and their graphs as a pack. The runs carry the names that their packer knows."""
    if not runs:
        raise GsslError("Name at least one run to pack.")
    specs = {f"runs/{run.id}/spec.json": run.spec.model_dump_json().encode() for run in runs}
    for run in runs:
        run.spec.graph.check()
    folders = {entry.folder for run in runs for entry in (run.entry, run.spec.graph.entry)}
    found = (path.relative_to(paths.home()).as_posix() for folder in folders for path in folder.rglob("*.*"))
    checksums = {}
    with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:  # uncompressed: floats hardly shrink
        for name in sorted(filter(belongs_in_pack, found)):
            if name in specs:
                archive.writestr(name, specs[name])
                checksums[name] = hashlib.sha256(specs[name]).hexdigest()
            else:
                archive.write(paths.home() / name, name)
                checksums[name] = files.sha256(paths.home() / name)
        manifest = Manifest(format=FORMAT, runs=tuple(dict.fromkeys(run.id for run in runs)), files=checksums)
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
