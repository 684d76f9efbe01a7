"""Bayesian R-squared (Gelman, Goodrich, Gabry and Vehtari, 2019)."""

import numpy as np

from ._rows import Rows


def explained_share(rows: Rows, weight: np.ndarray) -> np.ndarray:
    """For each draw."""
    family, weight = rows.family, weight / weight.sum()
    # Squares are summed about one row's value, or a large mean would swamp them.
    pivot = family.expected(family.linear(rows.read(weight.argmax(keepdims=True))))[0]
    mean, squares, noise = np.zeros((3, *pivot.shape))
    for block, eta in rows:
        counts = weight[block] > 0
        share, expected = weight[block][counts], family.expected(eta[counts])
        noise += np.einsum("i,i...", share, family.variance(expected))
        expected -= pivot
        mean += np.einsum("i,i...", share, expected)
        squares += np.einsum("i,i...,i...", share, expected, expected)
    explained, noise = (
        np.atleast_2d(part).sum(axis=0) for part in ((squares - mean**2).clip(0), noise)
    )
    return explained / np.maximum(explained + noise, np.finfo(float).tiny)
