"""DGMAE's `paper` preset with seed 0: test accuracy in %, ± over splits (on Cora, over test resamples)."""

from collections.abc import Iterator
from typing import Any

import gssl

# Tables 1 and 2 of the paper.
PUBLISHED = {"texas": 88.11, "cornell": 78.65, "wisconsin": 88.43, "actor": 36.61, "chameleon": 75.50, "cora": 84.93}


def rows(device: str) -> Iterator[dict[str, Any]]:
    for graph, published in PUBLISHED.items():
        adam, logistic = (
            gssl.train("dgmae", graph, preset="paper", probe=probe, device=device) for probe in ("adam", "logistic")
        )
        yield {
            "Graph": graph,
            "Published": published,
            "Ours, authors' probe": adam.all_scores["trained"]["accuracy"],
            "Ours, logistic probe": logistic.all_scores["trained"]["accuracy"],
            "Seconds": f"{adam.seconds:.0f}",
        }
