"""Settings and quick rules that many methods have. Each method gives a setting its own default."""

from typing import Annotated

from pydantic import Field

from gssl.nn import features

Epochs = Annotated[int, Field(ge=0, le=100_000, description="Training steps; 0 is the untrained encoder.")]
Width = Annotated[int, Field(ge=2, le=8192, description="Size of the encoder's output.")]
Layers = Annotated[int, Field(ge=1, le=8, description="Layers in the encoder.")]
LearningRate = Annotated[float, Field(ge=0, le=1, description="Adam's step size.")]
WeightDecay = Annotated[float, Field(ge=0, le=1, description="Penalty on large weights.")]
DropoutRate = Annotated[float, Field(ge=0, le=0.95, description="Dropout on a layer's input.")]
Scaling = Annotated[features.Scaling, Field(description="How features are scaled before training.")]
EdgeDrop = Annotated[float, Field(ge=0, le=0.95, description="Chance that a view loses an edge.")]
FeatureDrop = Annotated[float, Field(ge=0, le=0.95, description="Chance that a view loses a feature column.")]
Temperature = Annotated[float, Field(ge=0.05, le=10, description="τ: lower values focus on the nearest negatives.")]
BatchSize = Annotated[int, Field(ge=2, le=4096, description="Nodes contrasted in one step, which bounds its memory.")]
SampleNodes = Annotated[
    int,
    Field(ge=0, le=10_000_000, description="Train on random-walk subgraphs of this many nodes; 0 is the whole graph."),
]
