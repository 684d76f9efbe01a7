"""The built-in densities' parameters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.linalg import LinAlgError, cholesky, solve_triangular
from scipy.sparse.linalg import splu

from .._checks import check_number, check_numbers
from .._target.density import Density
from .._target.frame import Frame
from .._target.matrices import Symmetric
from ._formulas import Quadratic, StudentBlocks

MAX_DIMENSIONS = 10**7


@dataclass
class Gaussian:
    """A normal distribution.

    Parameters
    ----------
    mean : float or array of shape (d,), default=0.0
    precision : float, array of shape (d,) or (d, d), or sparse matrix, default=1.0
        The inverse covariance; fewer than two axes give its diagonal. Unless it is
        dense, a Zig-Zag flip costs O(log d) for each neighbour.
    """

    mean: ArrayLike = 0.0
    precision: Any = 1.0

    def _density(self, precondition: bool) -> Density:
        mean, precision = check_numbers(self.mean, "mean"), self.precision
        if sparse.issparse(precision):
            precision = sparse.csr_array(precision, dtype=np.float64)
            check_numbers(precision.data, "precision")
        else:
            precision = check_numbers(precision, "precision")
        sizes = {*mean.shape, *precision.shape} or {1}
        if len(sizes) > 1 or 0 in sizes or mean.ndim > 1 or precision.ndim > 2:
            raise ValueError(
                f"A mean of shape {mean.shape} does not go with a precision of shape "
                f"{precision.shape}."
            )
        d = sizes.pop()
        if precision.ndim < 2:
            precision = sparse.diags_array(np.full(d, precision), format="csr")
        _check_positive_definite(precision)

        matrix = np.ones(d)
        if precondition and sparse.issparse(precision):
            matrix = precision.diagonal() ** -0.5
            precision = precision * matrix * matrix[:, None]
        elif precondition:
            matrix, precision = solve_triangular(cholesky(precision), np.eye(d)), matrix
        density = Quadratic(Symmetric(precision))
        density.frame = Frame(np.full(d, mean), matrix)
        return density


def _check_positive_definite(precision: Any) -> None:
    if abs(precision - precision.T).max() > 1e-10 * abs(precision).max():
        raise ValueError("precision must be symmetric.")
    try:
        if not sparse.issparse(precision):
            cholesky(precision)
        elif (2 * precision.diagonal() <= abs(precision).sum(axis=1)).any():
            # Not diagonally dominant, so look at the pivots of a symmetric elimination.
            factors = splu(precision.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0)
            if (
                factors.perm_r != factors.perm_c
            ).any() or factors.U.diagonal().min() <= 0:
                raise LinAlgError
    except LinAlgError, RuntimeError:
        raise ValueError("precision must be positive definite.") from None


@dataclass
class StudentT:
    """The spherically symmetric Student-t distribution, at unit scale.

    Parameters
    ----------
    df : float
    n_dimensions : int, default=1
    """

    df: float
    n_dimensions: int = 1

    def _density(self, precondition: bool, copies: int = 1) -> Density:
        check_number(self.df, "df", 0.01, 1e12)
        check_number(self.n_dimensions, "n_dimensions", 1, MAX_DIMENSIONS, whole=True)
        return StudentBlocks(self.df, self.n_dimensions, copies)


@dataclass
class Product:
    """Independent coordinates with one distribution. A Zig-Zag flip costs O(log d).

    Parameters
    ----------
    marginal : Gaussian or StudentT, in one dimension
    n_dimensions : int
    """

    marginal: Gaussian | StudentT
    n_dimensions: int

    def _density(self, precondition: bool) -> Density:
        d, marginal = self.n_dimensions, self.marginal
        check_number(d, "n_dimensions", 1, MAX_DIMENSIONS, whole=True)
        if (
            not isinstance(marginal, Gaussian | StudentT)
            or marginal._density(False).n_dimensions != 1
        ):
            raise ValueError(
                "marginal must be a one-dimensional Gaussian or StudentT, not "
                f"{marginal}."
            )
        if isinstance(marginal, StudentT):
            return marginal._density(precondition, copies=d)
        precision = marginal.precision * np.ones(1)
        return Gaussian(np.full(d, marginal.mean), precision.item())._density(
            precondition
        )
