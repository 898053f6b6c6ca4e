"""The Lessons page guides a student. Its text lies in `assets/lessons`, and its numbers come from real runs."""

from gssl.views import Page

PAGE = Page(order=10, title="Lessons", icon="school", url="learn")
