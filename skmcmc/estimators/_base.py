"""What every estimator does, whatever its likelihood."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Bunch, Tags
from sklearn.utils.validation import check_is_fitted

from .. import _workers
from .._chains import Plan, Run
from .._checks import Seed, check_flag, check_number, seed_sequence
from .._kernels import Likelihood
from .._target.design import Design
from ..posterior.diagnostics import warn_unless_converged
from ..posterior.summary import Summary, summarise
from ..priors import Normal
from ..priors._normal import check_prior
from ..priors._units import Priors
from ..samplers import Sampler
from . import _inputs
from ._fitting import Fitting

PICKLE_FORMAT = 1


class BayesianGLM(BaseEstimator, ABC):
    """A linear predictor, a likelihood and a prior, fitted by sampling."""

    _likelihood: ClassVar[Likelihood]

    sampler: str | Sampler
    subsample: bool | str
    prior: Normal | None
    intercept_prior: Normal | None
    fit_intercept: bool
    center_intercept: bool
    n_chains: int
    n_draws: int
    min_ess: float | None
    n_jobs: int | None
    random_state: Seed
    warm_start: bool

    @abstractmethod
    def _encode(self, y: np.ndarray) -> np.ndarray:
        """Check the outcomes, and give them as the likelihood takes them."""

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Draw from the posterior. If this fails, the estimator is left as it was.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
        y : array of shape (n_samples,)
        sample_weight : array of shape (n_samples,), default=None
            How many times each row occurs; it may be fractional, or 0.
        """
        before = dict(vars(self))
        try:
            self._fit(X, y, sample_weight)
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def _fitting(self) -> Fitting:
        for name in ("fit_intercept", "center_intercept", "warm_start"):
            check_flag(getattr(self, name), name)
        plan = Plan(
            self.sampler,
            self.n_chains,
            self.n_draws,
            self.min_ess,
            self.n_jobs,
            self.random_state,
        )
        priors = Priors(
            check_prior(self.prior, "prior"),
            check_prior(self.intercept_prior, "intercept_prior"),
            bool(self.fit_intercept),
            bool(self.center_intercept),
        )
        last = vars(self) if self.warm_start else {}
        return Fitting(
            plan, priors, self.subsample, last.get("_mode"), last.get("sampler_")
        )

    def _fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> None:
        fitting = self._fitting()
        X, y = _inputs.read(self, X, y, reset=True)
        X = _inputs.dense(X)
        fitting.plan.check_size(X.shape[1] + 1)
        weight = _inputs.check_weights(sample_weight, len(X))
        design = Design(X, self._encode(np.asarray(y)), self._likelihood, weight)
        names = self._feature_names()
        if weight is not None and not weight.all():
            _inputs.check_values(X, names)
            design = design.take(np.flatnonzero(weight))

        run, self._mode = _workers.run(partial(fitting.run, design, names), self.n_jobs)
        self._store(run)
        warn_unless_converged(self.diagnostics_, "a narrower prior", stacklevel=4)

    def _store(self, run: Run) -> None:
        coef = np.ascontiguousarray(run.draws[:, :, -self.n_features_in_ :])
        intercept = run.draws[:, :, : -self.n_features_in_].sum(axis=2)
        self.posterior_ = {"coef": coef, "intercept": intercept}
        self.coef_ = run.draws.mean(axis=(0, 1))[None, -self.n_features_in_ :]
        self.intercept_ = np.array([intercept.mean()])
        self.sampler_, self.diagnostics_ = run.sampler, run.diagnostics
        self.__dict__.pop("paths_", None)
        if run.paths:
            self.paths_ = run.paths

    def _feature_names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return self.feature_names_in_.tolist()
        return [f"x{j}" for j in range(self.n_features_in_)]

    def _design(self, X: Any) -> Design:
        """New rows, checked, after a column of ones."""
        check_is_fitted(self)
        X = _inputs.dense(_inputs.read(self, X, reset=False))
        _inputs.check_values(X, self._feature_names())
        return Design(X, None, self._likelihood, intercept=True)

    def _coefficients(self) -> np.ndarray:
        """Every draw's intercept and slopes, a draw a row."""
        coef, intercept = self.posterior_["coef"], self.posterior_["intercept"]
        return np.dstack([intercept, coef]).reshape(intercept.size, -1)

    def sample_posterior(
        self, n_samples: int | None = None, random_state: Seed = None
    ) -> dict[str, np.ndarray]:
        """The stored draws, with chains merged into one leading axis.

        Parameters
        ----------
        n_samples : int, default=None
            The size of a random subset, without repeats. None gives every draw.
        random_state : int, Generator or RandomState, default=None
        """
        check_is_fitted(self)
        n_stored = self.posterior_["intercept"].size
        chosen = np.arange(n_stored)
        if n_samples is not None:
            check_number(n_samples, "n_samples", 1, np.inf, whole=True)
            if n_samples > n_stored:
                raise ValueError(
                    f"n_samples is {n_samples}, but only {n_stored} draws are stored. "
                    "Fit with a larger n_draws."
                )
            rng = np.random.default_rng(seed_sequence(random_state))
            chosen = rng.choice(n_stored, n_samples, replace=False)
        return {
            name: draws.reshape(n_stored, *draws.shape[2:])[chosen]
            for name, draws in self.posterior_.items()
        }

    def summary(
        self, level: float = 0.9, feature_names: Sequence[str] | None = None
    ) -> Summary:
        """A table of each parameter's mean, sd, central interval and diagnostics.

        Parameters
        ----------
        level : float, default=0.9
            The probability inside the interval.
        feature_names : list of str, default=None
            Names for the columns, in place of those seen in `fit`.
        """
        check_is_fitted(self)
        names = list(self.diagnostics_.parameters)
        if feature_names is not None:
            if len(feature_names) != self.n_features_in_:
                raise ValueError(
                    f"feature_names has {len(feature_names)} names, but the model has "
                    f"{self.n_features_in_} columns."
                )
            names[-self.n_features_in_ :] = map(str, feature_names)
        draws = np.dstack([self.posterior_["intercept"], self.posterior_["coef"]])
        return summarise(
            names,
            draws[:, :, -len(names) :],
            self.diagnostics_,
            self.sampler_._label(),
            level,
        )

    def __getstate__(self) -> dict[str, Any]:
        state = {**super().__getstate__(), "_format": PICKLE_FORMAT}
        if "diagnostics_" in state:
            state["diagnostics_"] = dict(state["diagnostics_"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if (found := state.pop("_format")) > PICKLE_FORMAT:
            raise ValueError(
                f"This estimator was stored in format {found}, and this skmcmc reads "
                f"up to {PICKLE_FORMAT}. Upgrade skmcmc."
            )
        if "diagnostics_" in state:
            state["diagnostics_"] = Bunch(**state["diagnostics_"])
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
