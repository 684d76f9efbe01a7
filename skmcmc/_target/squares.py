"""The linear model's sufficient statistics, as a few rows that stand for all."""

import numpy as np

from .._workers import Workers
from . import passes
from .blocks import Blocks
from .design import Design


def compress(design: Design | Blocks, workers: Workers) -> Design:
    """A row more than it has columns, with the same sum of squares at every point."""
    if isinstance(design, Design) and design.n_rows <= design.n_columns + 1:
        return design
    triangle = design.reduce(_triangulate, _merge, workers)
    return Design(triangle[:, :-1], triangle[:, -1], design.likelihood)


def _triangulate(design: Design, workers: Workers) -> np.ndarray:
    return _merge(workers.sweep(passes.triangulate, design))


def _merge(triangles: list[np.ndarray]) -> np.ndarray:
    if len(triangles) == 1:
        return triangles[0]
    stacked = np.concatenate(triangles)
    pooled = Design(stacked[:, :-1], stacked[:, -1], None)
    return passes.triangulate(pooled, range(len(stacked)))
