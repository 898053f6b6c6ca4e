"""Finds the stored graphs and embeddings that imports and runs depend on."""

from pydantic import BaseModel

from gssl.data.stored import GraphRef
from gssl.library.records import all_imports
from gssl.methods.registry import ADDED
from gssl.settings import Value
from gssl.store import paths
from gssl.store.entry import Entry
from gssl.store.holds import held

CONTENT_FOLDERS = ("graphs", "embeddings")  # their entries are named by digest


class RunInputs(BaseModel):
    """The part of a run's spec that refers to other entries in the store."""

    graph: GraphRef
    method: str
    settings: dict[str, Value]

    @property
    def _added_embedding(self) -> set[str]:
        return {str(self.settings.get("content"))} if self.method == ADDED else set()

    @property
    def digests(self) -> set[str]:
        """The digests of all graphs and embeddings that the run was made from."""
        return self.graph.digests | self._added_embedding

    @property
    def imported_digests(self) -> set[str]:
        """The digests of those inputs that are not from the catalogue."""
        return self.graph.imported_digests | self._added_embedding


def stored_inputs() -> dict[str, RunInputs]:
    """Returns the inputs of every run that has a folder, by run id."""
    folders = (paths.home() / "runs").glob("?" * 16)
    return {folder.name: inputs for folder in folders if (inputs := Entry(folder).read_as("spec", RunInputs))}


class Needs:
    """The set of graph and embedding entries that an import, a stored run or a queued run needs."""

    def __init__(self) -> None:
        imports = all_imports()
        self._of_runs = {run_id: inputs.digests for run_id, inputs in stored_inputs().items()}
        self._of_others = set[str]().union(*(record.needs for record in imports), *held().values())
        self._some_unknown = any(not record.needs for record in imports)

    def forget_run(self, run_id: str) -> None:
        """Stops counting what a removed run needed."""
        self._of_runs.pop(run_id, None)

    def __contains__(self, entry: Entry) -> bool:
        digest = entry.folder.name
        # A damaged record that does not name its contents is an older one, whose entries have no tag.
        in_doubt = self._some_unknown and not entry.tagged and entry.own
        return in_doubt or digest in self._of_others or any(digest in digests for digests in self._of_runs.values())
