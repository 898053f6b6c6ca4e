"""The page "How it works" shows one training step of a method, stage by stage, on a graph that the visitor edits."""

from gssl.views import Page

PAGE = Page(order=5, title="How it works", icon="account_tree", url="how-it-works")
