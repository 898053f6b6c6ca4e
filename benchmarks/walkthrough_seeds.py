"""The walkthrough trains from one seed. This shows how typical that is, by the class separation from eight seeds."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np

from gssl.views.walkthrough.explainers import built_in
from gssl.views.walkthrough.training import train

SEEDS = range(8)


def rows(device: str) -> Iterator[dict[str, Any]]:
    for explainer in built_in().values():
        finals = {}
        for seed in {*SEEDS, explainer.seed}:
            seeded = copy(explainer)
            seeded.seed = seed
            traces = train(seeded, seeded.state(), seeded.steps, on_frame=lambda: None).traces
            finals[seed] = np.array([trace.frames[-1].separation for trace in traces])
        method, control = np.array([finals[seed] for seed in SEEDS]).T
        yield {
            "Method": traces[0].title,
            "Control": traces[1].title,
            "Shown": "{:.2f} against {:.2f}".format(*finals[explainer.seed]),
            "Mean": f"{method.mean():.2f} against {control.mean():.2f}",
            "Seeds ahead": f"{(method > control).sum()} of {len(SEEDS)}",
        }
