"""Model selection: methods and settings are picked on validation data, and only then compared on test data."""

from collections.abc import Iterable, Mapping, Sequence

from gssl.experiments.paired import difference
from gssl.experiments.summary import AggregateResult, Key, grouped

TIE = 1e-9  # equal means can differ by rounding


def highest(scores: Mapping[Key, float | None]) -> list[Key]:
    """Returns the keys that share the highest score."""
    known = {key: score for key, score in scores.items() if score is not None}
    top = max(known.values(), default=0)
    return [key for key, score in known.items() if score > top - TIE]


def picked(results: Sequence[AggregateResult]) -> list[AggregateResult]:
    """Returns the results that share the best validation score, or none while a run is still to come."""
    return highest({result: result.validation for result in results}) if all(one.ended for one in results) else []


def settings_groups(results: Iterable[AggregateResult]) -> list[list[AggregateResult]]:
    """Groups the results that differ only in their settings."""
    return list(grouped(results, lambda one: (one.run.title, one.run.graph, one.run.protocol)).values())


def picked_settings(results: Iterable[AggregateResult]) -> list[AggregateResult]:
    """Returns the best result by validation of each method that ran with several settings. The first wins a tie."""
    return [best[0] for settings in settings_groups(results) if len(settings) > 1 and (best := picked(settings))]


def best_per_method(results: Sequence[AggregateResult]) -> list[AggregateResult]:
    """Returns each method's best result by validation, or none while a run is still to come."""
    if not all(result.ended for result in results):
        return []
    return [best[0] for settings in settings_groups(results) if (best := picked(settings))]


def clear_winner(results: Sequence[AggregateResult]) -> AggregateResult | None:
    """Returns the method that validation picks, if its test score is also significantly above every other's."""
    methods = best_per_method(results)
    for best in picked(methods):
        gaps = [difference(best.seed_scores(), other.seed_scores()) for other in methods if other is not best]
        if gaps and all(gap and gap.low > 0 for gap in gaps):
            return best
    return None
