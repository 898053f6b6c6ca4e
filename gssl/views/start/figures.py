"""The Start page's sentences and its bar chart are made from the shipped results."""

import plotly.graph_objects as go

from gssl.figures.comparisons import Comparison, compare
from gssl.figures.theme import NEUTRAL, RAW, series_colours
from gssl.views.compare.figures import score_bars
from gssl.views.start.example import Ablation, Slider, SliderStep


def averaging_effect(slider: Slider, step: SliderStep) -> tuple[str, str]:
    """Returns whether averaging the neighbours helps at one step of the slider, and sentences that explain it."""
    own, averaged = f"{slider.own_accuracy:.0%}", f"{step.accuracy:.0%}"
    chance = 1 / len(slider.class_means)
    match compare(step.accuracy, slider.own_accuracy):
        case Comparison.TIED:
            return "Averaging changes little.", f"Accuracy is {averaged} with it and {own} without."
        case Comparison.BELOW:
            return "Averaging hurts.", (
                "A node's neighbours are a mix of classes, so the averages crowd towards the middle. "
                f"Accuracy falls from {own} to {averaged}, where guessing gives {chance:.0%}."
            )
    if step.homophily > chance:
        return "Averaging helps.", (
            "Most neighbours share a node's class, so their average keeps the class and cancels the noise. "
            f"Accuracy rises from {own} to {averaged}."
        )
    return "Averaging helps again, because the mixing is regular.", (
        "Every class links evenly to the other two, so its averages gather opposite its own features. "
        f"Accuracy rises from {own} to {averaged}. Real heterophilic graphs are often less regular."
    )


def ablation_sentence(ablation: Ablation) -> str:
    """Compares DGMAE with its control and with the raw features."""
    pairs = list(zip(ablation.dgmae.values, ablation.control.values, strict=True))
    wins = sum(dgmae > control for dgmae, control in pairs)
    return (
        f"With its discrepancy loss, DGMAE scores {ablation.dgmae.mean:.1%}. The control, the same model with that "
        f"loss switched off, scores {ablation.control.mean:.1%}, and the raw features {ablation.raw.mean:.1%}. "
        f"DGMAE is ahead of the control with {wins} of {len(pairs)} seeds."
    )


def ablation_bars(ablation: Ablation) -> go.Figure:
    """Draws the test accuracy of DGMAE, its control and the baselines, with the spread over seeds."""
    scores = {
        f"DGMAE (λ = {ablation.discrepancy_weight:g})": ablation.dgmae,
        "Control (λ = 0)": ablation.control,
        "Untrained encoder": ablation.untrained,
        RAW: ablation.raw,
    }
    colours = dict(zip(scores, [*series_colours(["DGMAE", "DGMAE (control)"]), NEUTRAL, NEUTRAL], strict=True))
    return score_bars([("accuracy", scores)], colours)
