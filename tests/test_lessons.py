"""Each lesson's claim holds on its built-in graph, and `gssl prepare` leaves nothing to compute."""

import numpy as np
import pytest

from gssl.errors import GsslError
from gssl.lessons import preparing
from gssl.lessons.scenes import reveal
from gssl.lessons.staging import stage
from gssl.lessons.text import lessons
from gssl.runs.job import Job, unwatched
from gssl.runs.run import finished_runs
from gssl.runs.train_job import Train
from gssl.store.claims import Claims
from gssl.ui import server
from tests.pages import labelled, settled, texts, visit


@pytest.fixture(autouse=True)
def no_real_graphs(monkeypatch):
    monkeypatch.delenv("GSSL_DATA", raising=False)


@pytest.mark.parametrize("name", lessons())
def test_the_claims_hold_and_the_page_shows_them(name, figures):
    for number, step in enumerate(lessons()[name].steps, start=1):
        figures.clear()
        test = visit("lessons", lesson=name, step=str(number))
        assert not figures and step.moral not in texts(test)
        labelled(test.button, step.options[step.expected]).click()
        shown, staged = texts(settled(test)), stage(step, step.control.start, Job.get)
        facts = reveal(staged).facts
        assert step.outcome(facts) == step.expected, (step.title, facts)
        assert "Right." in shown and step.result.format_map(facts) in shown and figures
        assert np.isfinite([facts[fact] for fact in step.compare]).all()
        assert all(stage(step, choice, Job.get) for choice in step.control.values)


def test_after_prepare_a_lesson_needs_no_job_and_says_that_it_is_stored(figures, monkeypatch):
    monkeypatch.setattr(preparing, "lessons", lambda: {"simrank": lessons()["simrank"]})
    done = preparing.prepare(unwatched)
    assert (done["runs"], done["trained"], list(done["not_fetched"])) == (4, 4, ["texas"])
    assert all(Claims(run.id).keepers() for run in finished_runs()) and preparing.prepare(unwatched)["trained"] == 0

    def refuse(job, visitor):
        raise GsslError(f"{type(job).__name__} was not prepared")

    monkeypatch.setattr(server.jobs, "submit", refuse)
    for number, step in enumerate(lessons()["simrank"].steps, start=1):
        test = visit("lessons", lesson="simrank", step=str(number))
        labelled(test.button, step.options[2]).click().run()
        for choice in step.control.values:
            test.session_state[f"control-simrank-{number}"] = choice
            assert not settled(test).error and "The result:" in texts(test)
    assert "Stored" in texts(test) and Train(spec=finished_runs()[0].spec).done
