"""Weighted samples of the rows, from one pass. They steer, and decide nothing."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._kernels.base import PANEL_ROWS
from .._workers import Workers
from . import passes
from .blocks import Blocks, Sketch, concatenate
from .design import Design
from .thinning import thin, thresholds

Importance = Callable[[Design, Workers], np.ndarray]

LEAST_FETCHED = 20_000  # rows, which cost less than the pass that finds them
LEAST_FOR_TAILS = 2500  # if the likelihood has a shape, which the oddest rows decide


def usual_size(design: Design | Blocks) -> float:
    """Rows enough that one correction by the full gradient all but finds the mode."""
    size = 4 * np.sqrt(design.n_rows * design.n_parameters)
    if isinstance(design, Blocks):
        return max(size, LEAST_FETCHED)
    return max(size, LEAST_FOR_TAILS) if design.likelihood.n_extras else size


def sketch(
    design: Design | Blocks, importance: Importance, size: float, workers: Workers
) -> Sketch:
    """About `size` rows, in proportion to their importance, weights included."""
    if isinstance(design, Design):
        return _thinned(design, importance, size, workers)
    n_rows = design.n_rows

    def task(block: Design, workers: Workers) -> Sketch:
        # More than its share, since it may hold all that there is of a class.
        own = size * np.sqrt(block.n_rows / n_rows)
        return _joined([_thinned(block, importance, own, workers)])

    def merge(parts: list[Sketch]) -> Sketch:
        joined = _joined(parts)
        return _joined([_thinned(joined.design, importance, size, Workers(), joined)])

    return design.reduce(task, merge, workers)


def _thinned(
    design: Design,
    importance: Importance,
    size: float,
    workers: Workers,
    earlier: Sketch | None = None,
) -> Sketch:
    values = importance(design, workers)
    edges, n_kept, _ = thresholds(values)
    rows, share = thin(values, np.interp(-size, -n_kept, edges))
    overall = share * earlier.share[rows] if earlier else share
    return Sketch(design.take(rows, share), overall)


def _joined(parts: list[Sketch]) -> Sketch:
    design = concatenate([part.design for part in parts])
    return Sketch(design, np.concatenate([part.share for part in parts]))


def for_mode(
    design: Design | Blocks, start: np.ndarray, far_rows: bool, workers: Workers
) -> Sketch:
    """One that favours rare outcomes and, if there are any, rows far out."""
    levels = start[:: design.n_columns] * design.intercept
    importance = partial(_surprise, levels, far_rows)
    return sketch(design, importance, usual_size(design), workers)


def subset(
    design: Design | Blocks, start: np.ndarray, far_rows: bool, workers: Workers
) -> Design | None:
    """The rows of `for_mode`, if it is known already or worth a pass."""
    if isinstance(design, Blocks) and design.sketch:
        return design.sketch.design
    if design.n_rows <= max(4 * usual_size(design), 5000):
        return None
    return for_mode(design, start, far_rows, workers).design


def _surprise(
    levels: np.ndarray, far_rows: bool, design: Design, workers: Workers
) -> np.ndarray:
    importance = np.empty(design.n_rows)
    workers.sweep(passes.surprise, design, levels, importance)
    importance += 0.1 * np.average(importance, weights=design.weight)
    if design.weight is not None:
        importance *= design.weight
    if far_rows:
        norm = np.empty((1, design.n_rows + PANEL_ROWS))
        workers.sweep(passes.measure, design, None, None, None, norm)
        own = norm[0, : design.n_rows]  # the rest may not have been written
        importance *= np.square(own, out=own) + 1
    return importance
