"""Deletes runs and imports on request: you give up your ownership, and a thing goes once it has no other owner.

The host, whose disk it is, also deletes visitors' runs, except those on what a visitor has imported too.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from filelock import FileLock

from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.library.needs import CONTENT_FOLDERS, Needs, stored_inputs
from gssl.library.records import Import, all_imports, imports_of
from gssl.store import files, paths
from gssl.store.entry import Entry, entries_in
from gssl.store.holds import held
from gssl.store.ownership import HOST, Ownership


def imports_lock() -> FileLock:
    """Returns the lock for adding or deleting an import, which stops content from going just as it is being named."""
    return Entry.at("imports").lock()


def _owned_only_by(run_id: str, owners: Collection[str]) -> bool:
    """Tells whether a run has no owners but these. One without a recorded owner is the host's."""
    return (Ownership(run_id).owners() or {HOST}).issubset(owners)


def _remove_runs(run_ids: Collection[str]) -> None:
    """Removes all of these runs and their scores in sweeps, or none if one is queued or training."""
    queued = held()
    if busy := [run_id for run_id in run_ids if run_id in queued or Entry.at("runs", run_id).being_made]:
        raise GsslError(f"The run {busy[0]} is still training or waiting. Cancel it first.")
    for run_id in run_ids:
        if Entry.at("runs", run_id).remove_if_idle():
            Ownership(run_id).clear()
    for graph in filter(files.is_folder, files.listed(paths.home() / "results")):
        for scores in files.listed(graph):
            if scores.name in run_ids:
                Entry(scores).remove()


def delete_runs(run_ids: Collection[str], owner: str = HOST) -> None:
    """Withdraws an owner from runs, and removes those that nobody else owns. The host removes them all."""
    _remove_runs({run_id for run_id in run_ids if owner == HOST or _owned_only_by(run_id, [owner])})
    for run_id in run_ids:
        Ownership(run_id).withdraw(owner)


def _contents(imports: Iterable[Import]) -> set[str]:
    return {content for found in imports for content in found.contents}


@dataclass(frozen=True)
class Deletion:
    """The deletion of imports with all that was derived from them, which can be inspected before `carry_out`."""

    owners: Collection[str]
    chosen: list[Import]
    unnamed: Collection[str] = ()  # digests of further contents, which have no import of these owners

    @cached_property
    def _others(self) -> list[Import]:
        chosen = {found.path for found in self.chosen}
        return [found for found in all_imports() if found.path not in chosen]

    def _given_up(self, imports: list[Import]) -> set[str]:
        """Returns the digests of these imports, except those that the owners can still use under another name."""
        rest = [found for found in self._others if found not in imports]
        shared = {found.item.content for found in rest if found.item and found.item.shared}
        own = _contents(found for found in rest if found.owner in self.owners)
        return _contents(imports).union(self.unnamed) - own - shared

    @cached_property
    def imports(self) -> list[Import]:
        """The imports that go: those chosen, and the same owners' embeddings of them."""
        graphs = self._given_up(self.chosen)
        return self.chosen + [
            found
            for found in self._others
            if found.owner in self.owners and found.item and found.item.graph.imported_digests & graphs
        ]

    @cached_property
    def _runs(self) -> dict[str, set[str]]:
        """The inputs of each run that is given up, by id, be it stored, queued or only a sweep's scores."""
        contents = self._given_up(self.imports)
        scored = {run.name: {digest} for digest in contents for run in files.listed(paths.home() / "results" / digest)}
        stored = {run_id: run.imported_digests for run_id, run in stored_inputs().items()}
        every = scored | held() | stored
        return {
            run_id: digests for run_id, digests in every.items() if files.is_fingerprint(run_id) and digests & contents
        }

    @cached_property
    def _runs_to_remove(self) -> set[str]:
        """The ids of the runs that are given up and that nobody else has a right to."""
        rest = [found for found in self._others if found not in self.imports]
        wanted = _contents(rest).union(*(found.needs for found in rest)) & _contents(self.imports)
        return {
            run_id
            for run_id, digests in self._runs.items()
            if _owned_only_by(run_id, self.owners) or (HOST in self.owners and not digests & wanted)
        }

    @property
    def kept_runs(self) -> list[str]:
        """The ids of the kept runs that these owners lose, or take from others."""
        lost = []
        for run_id in sorted(self._runs):
            keepers = Ownership(run_id).keepers()
            if keepers and (run_id in self._runs_to_remove or keepers.intersection(self.owners)):
                lost.append(run_id)
        return lost

    def carry_out(self) -> None:
        """Deletes the imports, their runs, and the stored graphs and embeddings that nothing else needs."""
        with imports_lock():
            _remove_runs(self._runs_to_remove)
            for run_id in self._runs:
                Ownership(run_id).withdraw(*self.owners)
            graphs = [found.item.graph.imported_digests for found in self.imports if found.item]
            loose = _contents(self.imports).union(*graphs, *self._runs.values())
            for found in self.imports:
                found.remove()
            _remove_unneeded(loose, Needs())


def _remove_unneeded(digests: set[str], needs: Needs) -> None:
    """Removes the graphs and embeddings that nothing needs, with their derived results and rewired copies."""
    for digest in filter(files.is_fingerprint, digests):
        entries = [Entry.at(kind, digest) for kind in CONTENT_FOLDERS]
        if not any(entry in needs for entry in entries):
            derived = entries_in(paths.home() / "derived" / digest)
            rewired = {graph.digest for entry in derived if (graph := entry.read_as("graph", GraphRef))}
            for entry in (Entry.at("derived", digest), *entries):
                entry.remove()
            _remove_unneeded(rewired - {digest}, needs)


def forget_visitors() -> None:
    """Deletes all that a shared server's visitors imported or uploaded, and ends their ownership of runs."""
    # A file that neither reads as a record nor lies where a visitor's would may be the user's own.
    theirs = [
        found
        for found in all_imports()
        if found.owner != HOST
        and files.is_folder(found.path.parent)
        and (found.contents or re.fullmatch("[0-9a-f]{24}", found.owner))
    ]
    ownerships = Ownership.every()
    visitors = {found.owner for found in theirs}.union(*(ownership.owners() for ownership in ownerships)) - {HOST}
    # What one visitor has deleted may have stayed for the run of another, who came by a link.
    hosts = _contents(imports_of(HOST))
    left_behind: set[str] = set()
    for inputs in stored_inputs().values():
        if not inputs.imported_digests & hosts:
            left_behind |= inputs.imported_digests
    Deletion(visitors, theirs, left_behind).carry_out()
    for ownership in ownerships:
        ownership.withdraw(*visitors)
    for upload in entries_in(paths.home() / "uploads"):
        if upload.read_json("owner") != HOST:
            upload.remove()
