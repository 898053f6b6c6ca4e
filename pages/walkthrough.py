"""The page "How it works" asks what a method does in one training step."""

from gssl.ui.methods import plugin_faults, working_cards
from gssl.views.walkthrough import page
from gssl.views.walkthrough.jobs import offered

explainer = page.choose_method(offered(working_cards()))
state = page.apply_actions(explainer, page.current_state(explainer))
page.show_walkthrough(explainer, state)
plugin_faults()
