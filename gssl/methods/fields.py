"""These are the settings that many methods share. Each method gives a setting its own default."""

from typing import Annotated

from gssl.nn import features
from gssl.nn.batches import Direction
from gssl.settings import labelled

Epochs = Annotated[
    int, labelled("Epochs", ge=0, le=100_000, description="Training epochs; 0 is the untrained encoder.")
]
Patience = Annotated[
    int, labelled("Patience", ge=1, le=100_000, description="Stop after this many epochs without a lower loss.")
]
Width = Annotated[int, labelled("Hidden size", ge=2, le=8192, description="Size of the encoder's output.")]
Layers = Annotated[int, labelled("Layers", ge=1, le=8, description="Layers in the encoder.")]
LearningRate = Annotated[float, labelled("Learning rate", ge=0, le=1, description="Adam's step size.")]
WeightDecay = Annotated[float, labelled("Weight decay", ge=0, le=1, description="L2 penalty on the weights.")]
DropoutRate = Annotated[float, labelled("Dropout", ge=0, le=0.95, description="Dropout on a layer's input.")]
Scaling = Annotated[
    features.Scaling,
    labelled("Feature scaling", description="How features are scaled before training."),
]
EdgeDirection = Annotated[
    Direction,
    labelled(
        "Edge direction",
        description="In a directed graph, a node aggregates from the nodes it links to (to-targets), "
        "from those linking to it, as in PyG (to-sources), or from both.",
    ),
]
EdgeDrop = Annotated[
    float,
    labelled("Edge drop rate", ge=0, le=0.95, description="Probability that an augmented view drops an edge."),
]
FeatureDrop = Annotated[
    float,
    labelled("Feature mask rate", ge=0, le=0.95, description="Probability that an augmented view masks a feature."),
]
Temperature = Annotated[
    float,
    labelled("Temperature", "τ", ge=0.05, le=10, description="Lower values focus on the hardest negatives."),
]
BatchSize = Annotated[
    int,
    labelled("Batch size", ge=2, le=4096, description="Nodes in one step's contrastive loss, which bounds its memory."),
]
SampleNodes = Annotated[
    int,
    labelled(
        "Subgraph size",
        ge=0,
        le=10_000_000,
        description="Train on random-walk subgraphs of this many nodes; 0 is the whole graph.",
    ),
]
