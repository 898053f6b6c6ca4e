"""Every built-in method must pass the checks of `gssl check`. A new method file joins by itself."""

import numpy as np
import pytest

from gssl.data.matrices import dense
from gssl.methods import registry
from gssl.runs import method_checks
from gssl.runs.method_checks import train, variant

pytestmark = pytest.mark.usefixtures("two_repeats")
CARDS = {name: registry.load(name)[1] for name in registry.built_in()}


def short(method):
    return method_checks.short(CARDS[method])


@pytest.mark.parametrize(
    "check",
    [
        pytest.param(check, id=f"{method} {name}")
        for method, card in CARDS.items()
        for name, check in method_checks.checks(card)
    ],
)
def test_every_method_passes_its_checks(check):
    assert check() is None


@pytest.mark.parametrize("method", CARDS)
def test_a_collapsed_embedding_is_reported(method):
    ring = [np.arange(120), (np.arange(120) + 1) % 120]
    run = train(
        CARDS[method], CARDS[method].tasks[0], variant(features=np.zeros((120, 3)), edges=np.hstack([ring, ring[::-1]]))
    )
    rows = dense(run.embedding())
    collapsed = np.ptp(rows, axis=0).max() <= 1e-5 * abs(rows).max()
    assert collapsed or method == "sigma" or CARDS[method].mixes  # they see which nodes are neighbours
    assert any("collapsed" in warning for warning in run.warnings) == collapsed


@pytest.mark.gpu
@pytest.mark.parametrize(("method", "task"), [(name, task) for name, card in CARDS.items() for task in card.tasks])
def test_on_a_gpu(method, task):
    run = train(CARDS[method], task, variant(), device="cuda")
    assert run.spec.device.startswith("cuda") == CARDS[method].uses_torch and np.isfinite(dense(run.embedding())).all()


def switches():
    for name, card in CARDS.items():
        for setting in card.settings:
            options = setting.choices or ([not setting.default] if setting.kind == "boolean" else [])
            if setting.name != "scaling" and name not in ("graphmae", "grace"):
                yield from ((name, setting.name, option) for option in options if option != setting.default)


@pytest.mark.parametrize(("method", "setting", "value"), list(switches()))
def test_every_switch_runs_and_changes_the_result(method, setting, value):
    card = CARDS[method]
    task, default = (
        "graphs" if setting == "pooling" else card.tasks[0],
        next(one.default for one in card.settings if one.name == setting),
    )
    first, second = (
        dense(train(card, task, variant(), **{setting: option}).embedding()) for option in (default, value)
    )
    assert not np.array_equal(first, second)
