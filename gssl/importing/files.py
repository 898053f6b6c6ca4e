"""This module reads a file's bytes or text, within limits on size that also hold after unpacking."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from gssl.errors import GsslError
from gssl.importing.log import shortened

LIMITS = {
    "nodes": 5_000_000,
    "rows": 50_000_000,
    "columns": 50_000,
    "cells": 250_000_000,
    "features": 1_000_000,
    "bytes": 2_000_000_000,
    # These formats are parsed into Python objects, at many times their size.
    "bytes of XML, GML, JSON or Pajek": 500_000_000,
    "cells in a sheet": 10_000_000,
}
# Any file may unpack to this size, and beyond it to this many times its own. Tables of mostly zeros reach about 250.
FREE_EXPANSION, EXPANSION_RATIO = 200_000_000, 300
REFUSED = {
    "Pickles can run code, so they are never loaded. Save the data as CSV, Parquet or .npz.": (
        ".pkl", ".pickle", ".gpickle", ".pt", ".pth", ".joblib",
    ),
    "Save it as .xlsx or CSV.": (".xls", ".xlsb", ".ods", ".numbers"),
    "Unpack it first; of compressed files only .gz is read.": (".zip", ".tar", ".tgz", ".bz2", ".xz", ".7z", ".zst"),
    "Save it as an edge table or GraphML.": (".dot", ".gv"),
}  # fmt: skip
HEAD_BYTES = 65_536
# How a format's files begin, by its usual suffix. These outweigh a file's name.
SIGNATURES = {
    ".xml": rb"<[?!]|<(\w+:)?(graphml|gexf)[\s>]",
    ".json": rb'\{\s*"[^"]*"\s*:|\[\s*\{\s*"',
    ".gml": rb"((#|Creator|Version)[^\n]*\s+)*+graph\s*\[\s*[a-zA-Z#]",
    ".mtx": rb"(?i)%+\s*MatrixMarket",
    ".paj": rb"(?i)(%[^\n]*\s+)*+\*(vertices\s+\d|network\b)",
    ".multiline": rb"(#[^\n]*\s+)*+(\S+ 0\s+)*+\S+ \d+\r?\n\S+ \{",
    ".mat": rb"MATLAB \d\.\d MAT-file",
    ".npy": rb"\x93NUMPY",
    ".npz": rb"(?s)PK\x03\x04.{26}[\w .-]+\.npy",
    ".parquet": rb"PAR1[\x00-\x1f]",
}
# A `.mtx` without its banner is a table.
SAME_FORMAT = {".graphml": ".xml", ".gexf": ".xml", ".cyjs": ".json", ".jsonl": ".json", ".pq": ".parquet", ".mtx": ""}
PARSED_AS_OBJECTS = (".xml", ".gml", ".json", ".paj", ".multiline")


def check_limit(name: str, what: str, count: int) -> None:
    """Raises `GsslError` if the file `name` has more of `what`, a key of `LIMITS`, than is allowed."""
    if count > LIMITS[what]:
        raise GsslError(f"{name} has more than the limit of {LIMITS[what]:,} {what}.")


@contextmanager
def reading_as(name: str, kind: str) -> Iterator[None]:
    """Turns any exception that a library's reader raises on a damaged file into a `GsslError` that names the file."""
    try:
        yield
    except GsslError:
        raise
    except Exception as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error) or type(error).__name__
        raise GsslError(f"Cannot read {name} as {kind}: {shortened(' '.join(cause.split()), 200)}") from error


@dataclass
class File:
    """This is a user's file. Libraries get its bytes and never its path, so that no message can show the folder."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def suffix(self) -> str:
        """Returns the usual suffix of the file's format, by how it begins or else by its name without `.gz`."""
        own = Path(self.name.lower().removesuffix(".gz")).suffix
        if any(own in suffixes for suffixes in REFUSED.values()) or not self.size:
            return own
        head = b""
        opener: Any = gzip.open if self._is_gzipped else open
        with suppress(OSError, EOFError, zlib.error), opener(self.path, "rb") as stream:  # `read` names such faults
            head = stream.read(HEAD_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
        found = (suffix for suffix, start in SIGNATURES.items() if re.match(start, head))
        return next(found, SAME_FORMAT.get(own, own))

    @property
    def _is_gzipped(self) -> bool:
        return self.name.lower().endswith(".gz")

    @cached_property
    def size(self) -> int:
        try:
            if not self.path.is_file():
                raise GsslError(f"There is no file {self.name}.")
            return self.path.stat().st_size
        except OSError as error:
            raise GsslError(f"Cannot read {self.name}: {error.strerror}.") from None

    @property
    def unpacked_limit(self) -> int:
        return min(max(FREE_EXPANSION, EXPANSION_RATIO * self.size), LIMITS["bytes"])

    def check_unpacked(self, size: int) -> None:
        if size > self.unpacked_limit:
            raise GsslError(f"{self.name} unpacks to more than the {self.unpacked_limit:,} bytes allowed for its size.")

    def _check_size(self, size: int) -> None:
        what = "bytes of XML, GML, JSON or Pajek" if self.suffix in PARSED_AS_OBJECTS else "bytes"
        check_limit(self.name, what, size)

    def read(self) -> bytes:
        """Returns the bytes, unpacked if gzipped. It refuses empty and oversized files, and formats such as pickles."""
        for advice, suffixes in REFUSED.items():
            if self.suffix in suffixes:
                raise GsslError(f"Cannot read {self.name}. {advice}")
        self._check_size(self.size)
        try:
            content = self.path.read_bytes()
        except OSError as error:
            raise GsslError(f"Cannot read {self.name}: {error.strerror}.") from None
        if self._is_gzipped:
            with reading_as(self.name, "gzip"):
                # Seeking measures the size without holding what it passes.
                self.check_unpacked(gzip.GzipFile(fileobj=io.BytesIO(content)).seek(self.unpacked_limit + 1))
                content = gzip.decompress(content)
        if not content or content.isspace():
            raise GsslError(f"{self.name} is empty.")
        self._check_size(len(content))
        return content

    def text(self) -> str:
        """Returns the content as UTF-8 text, or raises a `GsslError` that names the first row that is not."""
        try:
            text = io.TextIOWrapper(io.BytesIO(self.read()), encoding="utf-8-sig").read()
        except UnicodeDecodeError as error:
            row = error.object.count(b"\n", 0, error.start) + 1
        else:
            if "\0" not in text:
                return text
            row = text.count("\n", 0, text.index("\0")) + 1
        raise GsslError(f"{self.name}, row {row}: this is not UTF-8 text. Save the file as UTF-8 (Excel: CSV UTF-8).")

    def archive(self) -> io.BytesIO:
        """Returns the bytes of a zip file, after checking its unpacked size, which `zipfile` never exceeds."""
        stream = io.BytesIO(self.read())
        self.check_unpacked(sum(member.file_size for member in zipfile.ZipFile(stream).infolist()))
        stream.seek(0)
        return stream
