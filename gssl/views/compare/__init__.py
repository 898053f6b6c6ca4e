"""The Compare page sets methods beside each other, across graphs and settings."""

from gssl.views import Page

PAGE = Page(order=70, title="Compare", icon="compare_arrows", url="comparison")
