"""Six short lessons: predict, then see a real result."""

import streamlit as st

from gssl.ui.options import option
from gssl.ui.text import escape, say, title
from gssl.views.lessons.page import go_to, lesson_step
from gssl.views.lessons.text import lessons

name = option("lesson", ["", *lessons()])
if name:
    lesson_step(name, option("step", range(1, len(lessons()[name].steps) + 1)))
else:
    title("Six lessons, three minutes each")
    say("At each step you predict what will happen, and then see a real result.")
    with st.grid(3, min_column_width=300):
        for number, (key, lesson) in enumerate(lessons().items(), start=1):
            with st.container(border=True, height="stretch"):
                st.markdown(f":violet[Lesson {number}]  \n**{escape(lesson.title)}**")
                st.markdown(escape(lesson.summary))
                st.space("stretch")
                st.button(
                    "Begin", key=key, type="primary" if number == 1 else "secondary", on_click=go_to, args=(key, 1)
                )
