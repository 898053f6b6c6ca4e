"""What may be called best. It is picked on validation data, and only then looked at on test data."""

from collections.abc import Iterable, Mapping, Sequence

from gssl.experiments.paired import difference
from gssl.experiments.summary import Key, Pooled, grouped

TIE = 1e-9  # equal means can differ by rounding


def highest(scores: Mapping[Key, float | None]) -> list[Key]:
    """The keys that share the highest score."""
    known = {key: score for key, score in scores.items() if score is not None}
    top = max(known.values(), default=0)
    return [key for key, score in known.items() if score > top - TIE]


def picked(results: Sequence[Pooled]) -> list[Pooled]:
    """Those with the highest validation score: several on a tie, and none while a run is still to come."""
    return highest({result: result.validation for result in results}) if all(one.ended for one in results) else []


def tuned(results: Iterable[Pooled]) -> list[list[Pooled]]:
    """For each method, graph and protocol, the results of all its settings."""
    return list(grouped(results, lambda one: (one.cell.title, one.cell.graph, one.cell.protocol)).values())


def picked_settings(results: Iterable[Pooled]) -> list[Pooled]:
    """Wherever a method ran with several settings, the one that validation picks. A tie goes to the first."""
    return [best[0] for settings in tuned(results) if len(settings) > 1 and (best := picked(settings))]


def finalists(results: Sequence[Pooled]) -> list[Pooled]:
    """Each method with the setting that validation picks for it, once all have ended."""
    if not all(result.ended for result in results):
        return []
    return [best[0] for settings in tuned(results) if (best := picked(settings))]


def clear_winner(results: Sequence[Pooled]) -> Pooled | None:
    """The method that validation picks, if its test score is also measurably above that of every other."""
    rivals = finalists(results)
    for best in picked(rivals):
        gaps = [difference(best.runs(), other.runs()) for other in rivals if other is not best]
        if gaps and all(gap and gap.low > 0 for gap in gaps):
            return best
    return None
