"""Holds what a lane's worker does before its first job, so that the job need not wait for imports."""

from importlib import import_module

import numpy as np


def training() -> None:
    import_module("gssl.training.loop")
    import_module("gssl.methods.base")  # and with it torch


def walkthrough() -> None:
    import_module("gssl.views.walkthrough.jobs").warm_up()  # by name, as a worker finds any view's jobs


def scoring() -> None:
    import_module("sklearn.cluster")


def projection() -> None:
    from gssl.analysis.projection import umap_points

    umap_points(np.random.default_rng(0).random((40, 4)))  # the first call ever takes numba over a minute
