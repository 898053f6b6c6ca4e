"""Deleting on request, by one rule: you give up your own claim, and a thing goes once nobody else has one.

The host, whose disk it is, also overrides visitors' claims on runs, except on what a visitor has imported too.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from filelock import FileLock

from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.library.eviction import CONTENTS, Needs, stored_inputs
from gssl.library.records import Import, all_imports, imports_of
from gssl.store import files, paths
from gssl.store.claims import HOST, Claims
from gssl.store.entry import Entry, entries_in
from gssl.store.holds import held


def imports_lock() -> FileLock:
    """Held to add or delete an import, so that nobody deletes the content that another is just giving a name."""
    return Entry.at("imports").lock()


def _only_asked_by(run_id: str, owners: Collection[str]) -> bool:
    """A run that nobody is known to have asked for is the host's."""
    return (Claims(run_id).owners() or {HOST}).issubset(owners)


def _remove_runs(run_ids: Collection[str]) -> None:
    """All of them, or none if one is busy."""
    queued = held()
    if busy := [run_id for run_id in run_ids if run_id in queued or Entry.at("runs", run_id).being_made]:
        raise GsslError(f"The run {busy[0]} is still training or waiting. Cancel it first.")
    for run_id in run_ids:
        if Entry.at("runs", run_id).remove_if_idle():
            Claims(run_id).clear()
    for graph in filter(files.is_folder, files.listed(paths.home() / "results")):
        for scores in files.listed(graph):
            if scores.name in run_ids:
                Entry(scores).remove()


def delete_runs(run_ids: Collection[str], owner: str = HOST) -> None:
    _remove_runs({run_id for run_id in run_ids if owner == HOST or _only_asked_by(run_id, [owner])})
    for run_id in run_ids:
        Claims(run_id).withdraw(owner)


def _contents(imports: Iterable[Import]) -> set[str]:
    return {content for found in imports for content in found.contents}


@dataclass(frozen=True)
class Deletion:
    """Of some imports, with all that was derived from them. It can be looked at before it is carried out."""

    owners: Collection[str]
    chosen: list[Import]
    unnamed: Collection[str] = ()  # digests of further contents, which have no import of these owners

    @cached_property
    def _others(self) -> list[Import]:
        chosen = {found.path for found in self.chosen}
        return [found for found in all_imports() if found.path not in chosen]

    def _given_up(self, imports: list[Import]) -> set[str]:
        """Their contents, except what these owners still have under another name."""
        rest = [found for found in self._others if found not in imports]
        shared = {found.item.content for found in rest if found.item and found.item.shared}
        own = _contents(found for found in rest if found.owner in self.owners)
        return _contents(imports).union(self.unnamed) - own - shared

    @cached_property
    def imports(self) -> list[Import]:
        """Those chosen, and the same owners' embeddings of them."""
        graphs = self._given_up(self.chosen)
        return self.chosen + [
            found
            for found in self._others
            if found.owner in self.owners and found.item and found.item.graph.imported_digests & graphs
        ]

    @cached_property
    def _runs(self) -> dict[str, set[str]]:
        """The runs that are given up, be they stored, queued or only a sweep's scores, and what each was made from."""
        contents = self._given_up(self.imports)
        scored = {run.name: {digest} for digest in contents for run in files.listed(paths.home() / "results" / digest)}
        stored = {run_id: run.imported_digests for run_id, run in stored_inputs().items()}
        every = scored | held() | stored
        return {
            run_id: digests for run_id, digests in every.items() if files.is_fingerprint(run_id) and digests & contents
        }

    @cached_property
    def _going(self) -> set[str]:
        rest = [found for found in self._others if found not in self.imports]
        wanted = _contents(rest).union(*(found.needs for found in rest)) & _contents(self.imports)
        return {
            run_id
            for run_id, digests in self._runs.items()
            if _only_asked_by(run_id, self.owners) or (HOST in self.owners and not digests & wanted)
        }

    @property
    def kept_runs(self) -> list[str]:
        """The ids of the kept runs that these owners lose, or take from others."""
        keepers = {run_id: Claims(run_id).keepers() for run_id in sorted(self._runs)}
        return [run_id for run_id, by in keepers.items() if by and (run_id in self._going or by & {*self.owners})]

    def carry_out(self) -> None:
        with imports_lock():
            _remove_runs(self._going)
            for run_id in self._runs:
                Claims(run_id).withdraw(*self.owners)
            graphs = [found.item.graph.imported_digests for found in self.imports if found.item]
            loose = _contents(self.imports).union(*graphs, *self._runs.values())
            for found in self.imports:
                found.remove()
            _remove_unneeded(loose, Needs())


def _remove_unneeded(digests: set[str], needs: Needs) -> None:
    """Graphs and embeddings, with what was derived from them, rewirings included."""
    for digest in filter(files.is_fingerprint, digests):
        entries = [Entry.at(kind, digest) for kind in CONTENTS]
        if not any(entry in needs for entry in entries):
            derived = entries_in(paths.home() / "derived" / digest)
            rewired = {graph.digest for entry in derived if (graph := entry.read_as("graph", GraphRef))}
            for entry in (Entry.at("derived", digest), *entries):
                entry.remove()
            _remove_unneeded(rewired - {digest}, needs)


def forget_visitors() -> None:
    """Delete all that the visitors of a shared server imported or uploaded, and let go of the runs that they kept."""
    # A file that neither reads as a record nor lies where a visitor's would may be the user's own.
    theirs = [
        found
        for found in all_imports()
        if found.owner != HOST
        and files.is_folder(found.path.parent)
        and (found.contents or re.fullmatch("[0-9a-f]{24}", found.owner))
    ]
    claimed = Claims.every()
    visitors = {found.owner for found in theirs}.union(*(claims.owners() for claims in claimed)) - {HOST}
    # What one visitor has deleted may have stayed for the run of another, who came by a link.
    hosts, used = _contents(imports_of(HOST)), (run.imported_digests for run in stored_inputs().values())
    Deletion(visitors, theirs, {digest for digests in used if not digests & hosts for digest in digests}).carry_out()
    for claims in claimed:
        claims.withdraw(*visitors)
    for upload in entries_in(paths.home() / "uploads"):
        if upload.read_json("owner") != HOST:
            upload.remove()
