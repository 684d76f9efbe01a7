"""Which route a problem takes, and the settings that none can serve."""

import numpy as np
from scipy import sparse

from .._kernels import build
from .._target.penalty import Kind
from .._target.prior import is_bounded
from .._target.sparse.metric import MAX_BORDER
from ..priors import Flat, MultivariateNormal, Normal
from ..priors._units import Units
from ..samplers import SAMPLERS, Sampler
from ._problem import Problem, Streamed
from ._routes import Dense, Route, Sparse, Spectral, Stream, Wide

MAX_DENSE = 4096  # coefficients
MAX_DECOMPOSED_ROWS, MAX_DECOMPOSED = 8192, 2**28  # rows, and entries
FEW_COEFFICIENTS = 600
FEW_ROWS = 250
FEW_ENTRIES = 2 * 10**7
THIN = 0.1  # a share of entries that are not zero


def choose(
    problem: Problem, sampler: Sampler | None, subsample: bool | str
) -> type[Route]:
    """By the values of X, and never by the form that they are held in."""
    design, priors = problem.design, problem.priors
    needs_dense = _needs_dense(problem, sampler, subsample)
    if isinstance(problem, Streamed):
        return Stream
    X, n, p, m = design.X, design.n_rows, design.n_columns, design.n_predictors
    if problem.roles.groups:
        return Sparse
    # Whether the dense route would keep few whitened rows, or none.
    is_linear = isinstance(design.likelihood, build.Gaussian)
    keeps_few = n * p <= FEW_ENTRIES or is_linear
    if subsample and not design.likelihood.n_extras:
        keeps_few |= n > 10 * (m * p) ** 2
    is_small = m * p <= FEW_COEFFICIENTS and keeps_few
    if needs_dense or (is_small and p <= 2 * n + 100):
        return Dense

    filled = np.count_nonzero(X.data if sparse.issparse(X) else X) / X.shape[0] / p
    prior = priors.coef or Normal()
    is_shared = (
        isinstance(prior, Normal) and max(map(np.ndim, vars(prior).values())) < 2
    )
    is_shared &= priors.has_level or priors.intercept is None
    # With few rows for its columns, an outcome that is not a class can pin some
    # directions far more tightly than the prior does the rest. No diagonal shows that.
    is_stiff = design.likelihood.max_curvature == np.inf and n < 2 * p
    # Only rows that could all be fitted are worth a decomposition past the dense limit.
    is_worth = n < 1.25 * p and n <= MAX_DECOMPOSED_ROWS and n * p <= MAX_DECOMPOSED
    can_decompose = p <= MAX_DENSE or is_worth
    if is_linear and is_shared and is_stiff and can_decompose and n > MAX_BORDER:
        return Spectral
    is_thin = filled < THIN and not (is_stiff or n <= FEW_ROWS)
    fits_lapack = m * n <= MAX_DENSE and n * p < 2**31  # whose sizes are 32-bit
    if is_shared and not is_thin and n < 0.8 * p and fits_lapack:
        return Wide
    return Sparse if (is_thin and not is_small) or m * p > MAX_DENSE else Dense


def _needs_dense(
    problem: Problem, sampler: Sampler | None, subsample: bool | str
) -> bool:
    """Refuse what needs the dense route and cannot have it."""
    priors, size = problem.priors, problem.design.n_parameters
    bounded = any(
        getattr(prior, side, None) is not None
        for prior in (priors.coef, priors.intercept)
        for side in ("lower", "upper")
    )
    allows_groups = False
    if subsample is True:
        what = "subsample=True"
    elif sampler and sampler._needs_bounds:
        what = sampler._label()
    elif isinstance(problem, Streamed):
        what = "A fit to rows that are not in memory"
    elif isinstance(priors.coef, MultivariateNormal):
        what = "A MultivariateNormal prior"
    elif bounded or isinstance(priors.coef, Flat):
        what, allows_groups = "A prior that is flat or has bounds", True
    else:
        return False
    if size > MAX_DENSE:
        raise ValueError(
            f"{what} is limited to {MAX_DENSE} coefficients, and there are {size}. "
            "The default sampler takes more, under a Normal, StudentT or Laplace prior."
        )
    if problem.roles.groups and not allows_groups:
        raise ValueError(
            f"{what} cannot be used with group_columns. The default sampler and "
            "subsample can, with any prior under which coefficients are independent."
        )
    return True


def check_support(
    problem: Problem, units: Units, sampler: Sampler | None, subsample: bool | str
) -> None:
    """Subsampling and the piecewise deterministic samplers need proved bounds."""
    likelihood = problem.design.likelihood
    unbounded = likelihood.n_extras > 0
    if unbounded and not likelihood.has_jets and subsample is True:
        raise ValueError(
            "This model cannot run with subsample=True; use 'auto'. The linear model "
            "has no need to: after one pass, its cost does not depend on the number of "
            "rows. The ordinal one can with up to 100 classes."
        )
    table = units.factors
    rough = (table["kind"] == Kind.LAPLACE) | is_bounded(table)
    if sampler and sampler._needs_bounds and (len(units.hypers) or rough.any()):
        able = [
            name + " (biased)" * kind.biased
            for name, kind in SAMPLERS.items()
            if not kind._needs_bounds
        ]
        cause = "for this model"
        if not unbounded:
            cause = "under a Laplace prior, a learned scale or bounds"
        raise ValueError(
            f"{sampler._label()} has no valid bound on its rates {cause}. Use "
            f"'auto', or one of {', '.join(able)}."
        )
