"""A step's `walkthrough`, such as "dgmae:homophily=0.2,node=C", names one state of the How it works page."""

from dataclasses import dataclass

from gssl.errors import choose
from gssl.jobs.job import Getter
from gssl.runs.cards import cards_and_faults
from gssl.settings import Setting, split_options
from gssl.views.lessons.schema import Setup
from gssl.views.lessons.slips import under
from gssl.views.walkthrough.explainers import built_in
from gssl.views.walkthrough.jobs import Explain, offered
from gssl.views.walkthrough.schema import Walkthrough
from gssl.views.walkthrough.state import NAMES, SmallGraph, State

TRAINING_STAGE = "train"
_HOMOPHILY = Setting(name="homophily", kind="number", default=0, minimum=0, maximum=1, help="")


@dataclass(frozen=True)
class WalkthroughPlan:
    """A recorded training step, with the stage and the node that the player opens on."""

    state: State
    walkthrough: Walkthrough
    stage: str
    node: str  # empty for the stage's own choice


def plan_walkthrough(setup: Setup, get: Getter) -> WalkthroughPlan:
    """Records the step's walkthrough. Raises a Slip if it names an unknown method, option or stage."""
    with under("walkthrough"):
        name, given = split_options(setup.walkthrough)
        explainers = built_in() if name in built_in() else offered(cards_and_faults(get)[0])
        explainer = explainers[choose("walkthrough", name, explainers)]
        key_setting = explainer.key_setting.name if explainer.key_setting else ""
        known = list(filter(None, ["homophily", "drawn", "node", key_setting]))
        options = {choose("option of the walkthrough", key, known): value for key, value in given.items()}
        graph = SmallGraph.parse(options["drawn"]) if "drawn" in options else explainer.graph
        if "homophily" in options:
            graph = graph.with_homophily(float(_HOMOPHILY.parse(options["homophily"])))
        node = choose("node", options["node"], NAMES) if "node" in options else ""
        state = explainer.state(graph, options.get(key_setting))
        walkthrough = get(Explain(state=state))
    stages = [*(stage.name for stage in walkthrough.stages), TRAINING_STAGE]
    with under("stage"):
        return WalkthroughPlan(state, walkthrough, choose("stage", setup.stage or stages[0], stages), node)
