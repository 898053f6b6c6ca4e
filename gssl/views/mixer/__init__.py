"""The Mixer page has a slider for each of a graph's signals, and shows which of them carry its classes.

`validation` scores mixes in a worker, `jobs` stores what it finds, `figures` and `sentences` draw and word that, and
`page` lays it out. The sliders and their pictures are one component: `sliders` and the files in `browser`.
"""

from gssl.views import Page

PAGE = Page(order=3, title="Mixer", icon="tune", url="signals")
