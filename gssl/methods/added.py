"""This method returns an embedding that was trained elsewhere, so that it is scored and shown like any other."""

import numpy as np
from pydantic import Field

from gssl.errors import GsslError
from gssl.methods.card import About
from gssl.methods.contract import BaseMethod
from gssl.methods.given import Given
from gssl.settings import Record
from gssl.store.entry import Entry


class AddedSettings(Record):
    content: str = Field("", pattern="^[0-9a-f]{16}$", description="The digest of the stored embedding.")


class Added(BaseMethod):
    Settings = AddedSettings
    about = About(
        title="Added embedding",
        idea="This embedding was trained outside gssl, and added from a file.",
        tasks=("nodes", "graphs"),  # it may have seen every edge, so none can be held out
    )
    transductive = "it was trained elsewhere, and gssl has only its rows"

    def __init__(self, settings: AddedSettings, given: Given, device: object) -> None:
        super().__init__(settings, given, device)
        entry = Entry.at("embeddings", settings.content)
        if not entry.complete:
            raise GsslError("The stored copy of this embedding is gone or damaged. Add it again.")
        self.embedding = entry.read_arrays("embedding")["rows"]

    def embed(self) -> np.ndarray:
        return self.embedding
