"""How a run's scores and costs are worded, alike on pages and in commands."""

from gssl.jobs.job import about
from gssl.runs.estimate import Estimate
from gssl.runs.scores import Subject
from gssl.runs.spec import RunSpec


def main_metric(spec: RunSpec) -> tuple[str, str]:
    """The score that a run is judged by: its key, and its name within a sentence."""
    if spec.task.name == "discovery":
        return "all", "accuracy"
    by_rank = spec.task.name == "links" or (spec.task.name == "nodes" and spec.graph.classes == 2)
    return ("auc", "ROC AUC") if by_rank else ("accuracy", "accuracy")


def validation_metric(spec: RunSpec) -> str:
    """What the curve drawn during training measures."""
    return "accuracy on known classes" if spec.task.name == "discovery" else main_metric(spec)[1]


def protocol_note(spec: RunSpec, split: str | None, probe: str | None = "logistic") -> str:
    if spec.task.name == "links":
        return (
            "A tenth of the edges, hidden from training, against as many non-edges. "
            "Pairs are scored by the method's decoder, or else by centred cosine."
        )
    if spec.task.name == "graphs":
        return "An RBF SVM on each graph's pooled embedding, under 10-fold cross-validation."
    if spec.task.name == "discovery":
        return (
            f"Uses labels of the known classes. Test nodes of the {split} split, "
            "under one matching of clusters to classes; Old and New are its known and novel classes. "
            "Raw features are clustered by semi-supervised k-means."
        )
    if spec.task.split:
        return (
            f"Uses labels: trained anew for each fold of the {split} split, "
            "and scored on that fold's test nodes. Raw features are scored by a linear probe."
        )
    return (
        f"Test nodes of the {split} split, by a {probe} probe chosen on validation nodes. The cluster scores, "
        "NMI and ARI compare k-means with the classes."
    )


def subject_titles(spec: RunSpec) -> dict[Subject, str]:
    return {"trained": spec.title, "raw": "Raw features", "untrained": "Untrained encoder"}


def cost_in_words(cost: Estimate) -> str:
    memory = f"{cost.memory / 1e9:.1f} GB" if cost.memory >= 1e9 else f"{max(round(cost.memory / 1e7), 1)}0 MB"
    return f"{about(cost.seconds)} and {memory}"
