"""The Lessons page has six short lessons, in which a student predicts a result and then sees it."""

from gssl.ui.options import option
from gssl.views.lessons import page
from gssl.views.lessons.text import lessons

name = option("lesson", ["", *lessons()])
if name:
    page.lesson_step(name, option("step", range(1, len(lessons()[name].steps) + 1)))
else:
    page.lesson_list()
