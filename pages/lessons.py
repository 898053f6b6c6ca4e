"""The Lessons page has short lessons, in which a student predicts a result and then sees it."""

from gssl.ui.options import option
from gssl.views.lessons import page
from gssl.views.lessons.reading import built_ins_beside, own_course

own = own_course()
built_in = built_ins_beside(own)
name = option("lesson", ["", *own.lessons, *built_in])
if name:
    lessons = own.lessons if name in own.lessons else built_in
    page.lesson_step(lessons, name, option("step", range(1, len(lessons[name].steps) + 1)))
else:
    page.lesson_list(own, built_in)
