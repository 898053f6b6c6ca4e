"""The mixer weighs label-free signals on validation labels. Its algorithm is in `gssl.analysis.mixer`."""

import numpy as np

from gssl.analysis.mixer.mix import Mixer
from gssl.analysis.mixer.signals import DEFAULT_MIX, SIGNALS, components, shares, side_by_side, signals_of
from gssl.analysis.panels import Panel, by_category
from gssl.data.threads import one_blas_thread
from gssl.methods.about_file import read_about
from gssl.methods.contract import BaseMethod
from gssl.methods.given import Given, Truth
from gssl.settings import Record, labelled

MOST_VALUES = 16_000_000  # that one signal brings to the embedding


class MixerSettings(Record):
    embedding: str = labelled(
        "Embedding to join",
        default="",
        description="A label-free method such as dgmae, a run's id or an added embedding. It becomes one more signal.",
    )


class SignalMixer(BaseMethod):
    Settings = MixerSettings
    about = read_about("mixer.toml")
    transductive = "its signals are components of one graph's features and links"

    @one_blas_thread()
    def __init__(self, settings: MixerSettings, given: Given, device: object) -> None:
        super().__init__(settings, given, device)
        graph, shared = given.graph, given.shared
        if "signals" not in shared:
            shared["signals"], shared["shares"] = signals_of(graph, given.joined), []
        signals = shared["signals"]

        weights = {name: (DEFAULT_MIX | {"embedding": 1.0}).get(name, 0.0) for name in signals}
        if given.supervision:
            train, validation, classes = (
                given.supervision.train,
                given.supervision.validation,
                given.supervision.classes,
            )
            labels = np.maximum(train.spread(graph.node_count), validation.spread(graph.node_count))
            rare = given.supervision.rare
            self.fit = Mixer(signals, labels, train.nodes, validation.nodes, classes, graph.inputs, rare).fit()
            weights = self.fit.weights
        self.shares = shares(weights)

        shared["shares"].append(self.shares)
        shared["mix"] = {name: float(np.mean([split[name] for split in shared["shares"]])) for name in signals}
        if "embedding" not in shared:  # a run keeps only its first split's
            width = int(np.clip(MOST_VALUES // graph.node_count, 8, 64))
            shared["embedding"] = side_by_side(components(signals, width=width), weights)

    def embed(self) -> np.ndarray:
        return self.given.shared["embedding"]

    def predict(self) -> np.ndarray:
        return self.fit.logits

    def diagnostics(self, truth: Truth) -> list[Panel]:
        titles = [SIGNALS[name].title for name in self.shares]
        title = "The mix on the first split" if self.given.supervision else "The default mix"
        return [by_category("bars", title, titles, {"share": list(self.shares.values())}, y_title="Share")]
