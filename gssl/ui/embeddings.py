"""Names, captions and scales embeddings that are shown side by side. Notebooks use it too, so it has no Streamlit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gssl.data.stored import GraphRef
from gssl.figures.theme import RAW
from gssl.figures.words import listed
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.export import file_stem
from gssl.runs.run import Run
from gssl.training.snapshot import GraphSample

Embeddings = Mapping[str, EmbeddingRef]  # by the name that the page shows
LIVE_AXIS_LIMIT = 2.4  # a snapshot's points have a root-mean-square radius of 1
LEAST_AXIS_LIMIT = 1.5


def distinct_names(runs: list[Run], reserved: Sequence[str] = (RAW,)) -> dict[str, str]:
    """Returns, by run id, the shortest names that tell the runs apart, also from the `reserved` names."""
    runs = list({run.id: run for run in runs}.values())
    titles = [run.spec.title for run in runs]
    names = {}
    for run in runs:
        name = run.spec.title if titles.count(run.spec.title) == 1 else run.label
        names[run.id] = f"{name} (outdated)" if run.outdated else name
    taken = [*names.values(), *reserved]
    return {key: name if taken.count(name) == 1 else f"{name} · {key[:6]}" for key, name in names.items()}


def by_name(graph: GraphRef, embeddings: Sequence[EmbeddingRef | None]) -> Embeddings:
    """Names the embeddings that `show_runs` gives. None stands for the raw features."""
    names = distinct_names([embedding.run for embedding in embeddings if embedding and embedding.run])
    named = {}
    for embedding in embeddings:
        if embedding and embedding.run:
            named[names[embedding.run.id]] = replace(embedding, graph=graph)
        else:
            named[RAW] = EmbeddingRef(graph)
    return named


def item_noun(graph: GraphRef) -> str:
    """Returns what a row of an embedding stands for: a node or, in a collection, a graph."""
    return "graph" if graph.graphs else "node"


def epoch_caption(embedding: EmbeddingRef) -> str:
    """Returns "epoch 40", or "epoch 40, its checkpoint"."""
    caption = f"epoch {embedding.weights_epoch}"
    return f"{caption}, its checkpoint" if embedding.is_checkpoint else caption


def epoch_unless_last(embedding: EmbeddingRef) -> str:
    """Returns the epoch's caption, or nothing if the embedding is simply that of the last epoch."""
    return "" if embedding.final and not embedding.is_checkpoint else epoch_caption(embedding)


def with_epoch(name: str, embedding: EmbeddingRef) -> str:
    """Returns "DGMAE at epoch 40", or only the name at the last epoch."""
    epoch = epoch_unless_last(embedding)
    return f"{name} at {epoch}" if epoch else name


def download_name(name: str, embedding: EmbeddingRef, content: str) -> str:
    """Returns the name, without its ending, of a file that holds `content` about this embedding."""
    return file_stem(name, embedding.graph.name, epoch_unless_last(embedding), content)


def chart_subject(embeddings: Embeddings) -> list[str]:
    """Returns the `subject` after which a chart of these embeddings names its files."""
    graph = next(iter(embeddings.values())).graph
    return [*(with_epoch(name, embedding) for name, embedding in embeddings.items()), graph.name]


def epochs_note(embeddings: Embeddings) -> str:
    """Returns a sentence with each run's epoch, since the slider can name only one of them."""
    names = [with_epoch(name, embedding) for name, embedding in embeddings.items() if epoch_unless_last(embedding)]
    return f"This is {listed(names)}." if names else ""


def classes_note(shown: int, classes: int) -> str:
    return f"Only the {shown} largest of {classes:,} classes are shown." if shown < classes else ""


def sample_note(graph: GraphRef, sample: GraphSample) -> str:
    """Returns what a projection's title adds when its points are not simply all the nodes."""
    if graph.graphs:
        return " · one point per graph"
    return f" · {len(sample.shown):,} of {graph.nodes:,} nodes" if len(sample.shown) < graph.nodes else ""


def axis_limit(embedding: EmbeddingRef) -> float | None:
    """Returns a limit for the axes of a run's PCA that is the same at every epoch. The raw features have none."""
    run = embedding.run
    if run is None:
        return None
    if embedding.live:
        return LIVE_AXIS_LIMIT
    last = embedding.snapshot if embedding.final else run.snapshot(run.last_epoch)
    return max(float(abs(last.points).max()), LEAST_AXIS_LIMIT)
