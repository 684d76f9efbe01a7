"""The linear model's sufficient statistics, as a few rows that stand for all."""

import numpy as np

from .._workers import Workers
from . import passes
from .design import Design


def compress(design: Design, workers: Workers) -> Design:
    """A row more than it has columns, with the same sum of squares at every point."""
    if design.n_rows <= design.n_columns + 1:
        return design
    triangle, *others = workers.sweep(passes.triangulate, design)
    if others:
        stacked = np.concatenate([triangle, *others])
        pooled = Design(stacked[:, :-1], stacked[:, -1], design.likelihood)
        triangle = passes.triangulate(pooled, range(len(stacked)))
    return Design(triangle[:, :-1], triangle[:, -1], design.likelihood)
