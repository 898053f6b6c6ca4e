"""The Lessons page has short lessons, in which a student predicts a result and then sees it."""

from gssl.ui.options import option
from gssl.views.lessons import page
from gssl.views.lessons.text import own_course, with_built_ins

own = own_course()
course = with_built_ins(own)
name = option("lesson", ["", *course.lessons])
if name:
    route = (
        own.lessons
        if name in own.lessons
        else {key: lesson for key, lesson in course.lessons.items() if key not in own.lessons}
    )
    page.lesson_step(route, name, option("step", range(1, len(route[name].steps) + 1)))
else:
    page.lesson_list(course, own)
