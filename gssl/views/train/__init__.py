"""The Train page starts a run and follows it live."""

from gssl.views import Page

PAGE = Page(order=30, title="Train", icon="play_circle", url="training")
