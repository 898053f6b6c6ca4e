"""The page "How it works" asks what a method does in one training step."""

from gssl.methods import plugins
from gssl.runs.cards import DescribeBuiltIns
from gssl.ui.methods import plugin_faults, working_cards
from gssl.ui.selection import selection
from gssl.views.walkthrough import page
from gssl.views.walkthrough.explainers import built_in
from gssl.views.walkthrough.jobs import offered

# Only generic walkthroughs need the cards. A first start has to read them, and a written walkthrough does not wait.
wants_generic = plugins.files() or selection().options.get("explain", "") not in ("", *built_in())
cards = working_cards() if wants_generic or DescribeBuiltIns().done else {}
explainer = page.choose_method(offered(cards))
state = page.apply_actions(explainer, page.current_state(explainer))
page.show_walkthrough(explainer, state)
plugin_faults()
