"""Bayesian logistic regression."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, logsumexp
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from .. import _workers
from .._checks import Seed
from .._kernels import LOGISTIC
from .._kernels.base import PANEL_ROWS
from .._target import passes
from ..priors import Normal
from ..samplers import Sampler
from ._base import BayesianGLM
from ._labels import encode_binary

ENTRIES_PER_TASK = 2**25
FAR_TAIL = 1e-100  # the kernels' exponential is clamped, so smaller sums are redone


class BayesianLogisticRegression(ClassifierMixin, BayesianGLM):
    """Two-class logistic regression, with draws from its exact posterior.

    Parameters
    ----------
    sampler : str or Sampler, default="auto"
        "auto" is HMC, or NUTS where HMC's warm-up accepts too little. The exact ones
        are "hmc", "nuts", "mala", "mrw", "zigzag", "bps" and "boomerang"; the others
        "ula" (biased), "ulmc" (biased) and "midpoint" (biased). An object from
        `skmcmc.samplers` sets a sampler's own options.
    subsample : bool or "auto", default="auto"
        Whether a step looks at only a few rows. It never changes the distribution
        of the draws. "auto" does so where that is predicted to be faster.
    prior : Normal, default=None
        For the coefficients. None is ``Normal(autoscale=True)``: weakly informative,
        and independent of the columns' units.
    intercept_prior : Normal, default=None
        None is ``Normal(0, 2.5)``.
    fit_intercept : bool, default=True
    center_intercept : bool, default=True
        Whether `intercept_prior` is for the log-odds at the column means, or at 0.
    n_chains : int, default=4
    n_draws : int, default=1000
        Draws stored for each chain.
    min_ess : float or None, default=400
        Run on, spacing the stored draws further apart, until every parameter has
        this bulk and tail effective sample size and an R-hat of at most 1.01, or the
        budget of work is spent. None never runs on.
    classes : array of shape (2,), default=None
        The two labels, for when y may lack one.
    n_jobs : int, default=None
        Threads; -1 is all cores. None is as many as NumPy's BLAS may use. The draws
        are the same for every value.
    random_state : int, Generator or RandomState, default=None
    warm_start : bool, default=False
        Begin from the last fit's mode and tuning. The posterior is not affected.

    Attributes
    ----------
    classes_ : array of shape (2,)
    coef_ : array of shape (1, n_features)
        Posterior means, in the units of the columns of X.
    intercept_ : array of shape (1,)
    posterior_ : dict
        "coef", of shape (n_chains, n_draws, n_features), and "intercept", of shape
        (n_chains, n_draws).
    diagnostics_ : Bunch
        `ess_bulk`, `ess_tail` and `r_hat` for each of `parameters`; `converged`; and
        the work done.
    sampler_ : Sampler
        The sampler that ran, with its tuned settings.
    paths_ : list of Path
        Only if the sampler has ``keep_path=True``.
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features,)
        Only if X had column names.
    """

    __module__ = "skmcmc"
    _likelihood = LOGISTIC

    def __init__(
        self,
        sampler: str | Sampler = "auto",
        *,
        subsample: bool | str = "auto",
        prior: Normal | None = None,
        intercept_prior: Normal | None = None,
        fit_intercept: bool = True,
        center_intercept: bool = True,
        n_chains: int = 4,
        n_draws: int = 1000,
        min_ess: float | None = 400,
        classes: ArrayLike | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        warm_start: bool = False,
    ) -> None:
        self.sampler = sampler
        self.subsample = subsample
        self.prior = prior
        self.intercept_prior = intercept_prior
        self.fit_intercept = fit_intercept
        self.center_intercept = center_intercept
        self.n_chains = n_chains
        self.n_draws = n_draws
        self.min_ess = min_ess
        self.classes = classes
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.warm_start = warm_start

    def _encode(self, y: np.ndarray) -> np.ndarray:
        self.classes_, events = encode_binary(y, self.classes)
        return events

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of the posterior mean probability of ``classes_[1]``."""
        design, draws = self._design(X), self._coefficients()
        sums = np.empty((2, design.n_rows))
        size = (ENTRIES_PER_TASK // draws.size // PANEL_ROWS + 1) * PANEL_ROWS
        rows = range(design.n_rows)
        chunks = [rows[first : first + size] for first in rows[::size]]
        task = partial(passes.sum_outcomes, design, draws, sums)
        if len(chunks) == 1:
            task(rows)
        else:
            _workers.run(lambda workers: workers.map(task, chunks), self.n_jobs)

        log_odds = np.log(sums[0]) - np.log(sums[1])
        far = np.flatnonzero(sums.min(axis=0) < FAR_TAIL)
        for first in range(0, len(far), size):
            block = far[first : first + size]
            eta = design.X[block] @ draws[:, 1:].T + draws[:, 0]
            log_odds[block] = logsumexp(log_expit(eta), 1) - logsumexp(
                log_expit(-eta), 1
            )
        return log_odds

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, averaged over the posterior."""
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`, finite even where that rounds to 0."""
        return log_expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: Any) -> np.ndarray:
        """The more probable class."""
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
