"""The page "How it works" applies the player's actions, keeps its state in the URL, and marks stale numbers."""

import json

import pytest

from gssl.errors import GsslError
from gssl.server import workers
from gssl.views.walkthrough import page
from gssl.views.walkthrough.explainers import built_in
from gssl.views.walkthrough.jobs import Explain
from gssl.views.walkthrough.state import SmallGraph
from tests.pages import MARKUP, settled, texts, visit

pytestmark = pytest.mark.usefixtures("figures")
PATH = "000011112222-AB.BC"


@pytest.fixture
def actions(monkeypatch):
    """Gives the list of actions that the player sends at every rerun."""
    sent = []
    monkeypatch.setattr(page, "sent_actions", lambda key: [{"id": n + 1} | action for n, action in enumerate(sent)])
    return sent


def player_data(test):
    (component,) = test.get("bidi_component")
    return json.loads(component.proto.json)


def test_actions_reach_the_numbers_and_the_url_and_apply_once(actions):
    actions += [
        {"type": "edge", "node": 0, "other": 1, "value": False},
        {"type": "edge", "node": 4, "other": 2, "value": True},
        {"type": "edge", "node": 2, "other": 4, "value": True},
        {"type": "class", "node": 1, "value": 2},
        {"type": "setting", "name": "filter", "position": 1},
        {"type": "setting", "name": "of another method", "position": 2},
        {"type": "stage", "value": "filter"},
        {"type": "node", "value": "C"},
    ]
    test = visit("walkthrough", drawn=PATH)
    state = built_in()["message-passing"].state(SmallGraph.parse("020011112222-BC.CE"), "high-pass")
    data = player_data(test)
    assert data["walkthrough"] == Explain(state=state).result().model_dump(mode="json")
    assert (data["stage"], data["node"], data["editing"]["applied"]) == ("filter", "C", len(actions))
    link = page.link_options(state, "filter") | {"focus": "C"}
    assert link.items() <= test.session_state["selection"].options.items()

    test.session_state["selection"].options["drawn"] = PATH  # as after Back, while the old message is still there
    assert player_data(settled(test))["walkthrough"]["graph"]["edges"] == [[0, 1], [1, 2]]
    actions += [{"type": "homophily", "value": 0}]
    assert player_data(settled(test))["walkthrough"]["graph"]["homophily"] == 0


def test_another_method_keeps_the_graph_but_not_the_stage_or_setting():
    test = visit("walkthrough", drawn=PATH, stage="filter", key_setting="none")
    test.selectbox[0].select("graphmae")
    data = player_data(settled(test))
    assert (data["walkthrough"]["title"], data["stage"]) == ("GraphMAE", "")
    assert data["walkthrough"]["graph"]["edges"] == [[0, 1], [1, 2]]
    assert not test.warning


def test_each_wrong_part_of_a_link_is_named_as_text():
    test = visit("walkthrough", explain=MARKUP, drawn="12", key_setting=MARKUP)
    assert len(test.warning) == 3
    assert all("![x]" not in warning.value for warning in test.warning)
    assert "No walkthrough is called" in texts(test)
    assert not player_data(test)["editing"]["stale"]


def test_the_numbers_of_an_earlier_graph_are_stale_when_an_edit_is_refused(actions, monkeypatch):
    def refuse(job, report):
        raise GsslError("It needs an edge.")

    test = visit("walkthrough", drawn=PATH)
    monkeypatch.setattr(Explain, "compute", refuse)
    actions += [{"type": "edge", "node": 0, "other": 1, "value": False}]
    editing = player_data(settled(test))["editing"]
    assert (editing["stale"], editing["status"], editing["graph"]["edges"]) == (True, "It needs an edge.", [[1, 2]])
    assert not workers.jobs.active()
