"""The page "How it works" asks what a method does in one training step."""

from gssl.methods import plugins
from gssl.ui.methods import plugin_faults, working_cards
from gssl.views.walkthrough import page
from gssl.views.walkthrough.jobs import offered

cards = working_cards() if plugins.files() else {}  # only plugins need them, and a first start has to read them
explainer = page.choose_method(offered(cards))
state = page.apply_actions(explainer, page.current_state(explainer))
page.show_walkthrough(explainer, state)
plugin_faults()
