"""What every estimator does, whatever its likelihood."""

import warnings
from abc import ABC, abstractmethod
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .. import _workers
from .._chains import Plan, check_sampler, sample
from .._checks import check_flag, check_number
from .._kernels import Likelihood
from .._target.approximation import approximate
from .._target.columns import Columns
from .._target.design import Design
from .._target.mode import find_mode
from .._workers import Workers
from ..posterior.summary import Summary, summarise
from ..priors import Normal
from ..priors._normal import check_prior
from ..priors._units import standardise
from ..samplers import Sampler
from . import _inputs
from ._inputs import MAX_VALUE, Seed

PICKLE_FORMAT = 1
MAX_STORED_VALUES = 2**28
FAR_SDS = 8  # a column with values this far out has rows that a subset must not miss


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

    @abstractmethod
    def _null_intercept(self, design: Design) -> float:
        """About the intercept of a model with no columns."""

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

    def _plan(self) -> Plan:
        sampler = check_sampler(self.sampler, self.subsample)
        for name in ("fit_intercept", "center_intercept", "warm_start"):
            check_flag(getattr(self, name), name)
        check_number(self.n_chains, "n_chains", 1, 1024, whole=True)
        check_number(self.n_draws, "n_draws", 10, MAX_STORED_VALUES, whole=True)
        if self.min_ess is not None:
            check_number(self.min_ess, "min_ess", 0, np.inf)
        if self.n_jobs is not None:
            check_number(self.n_jobs, "n_jobs", -4096, 4096, whole=True)
        seeds = _inputs.seed_sequence(self.random_state).spawn(self.n_chains)
        return Plan(
            sampler=sampler,
            subsample="auto" if self.subsample == "auto" else bool(self.subsample),
            n_draws=int(self.n_draws),
            min_ess=self.min_ess,
            generators=[np.random.SFC64(seed) for seed in seeds],
            previous=getattr(self, "sampler_", None) if self.warm_start else None,
        )

    def _fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> None:
        plan = self._plan()
        X, y = _inputs.read(self, X, y, reset=True)
        X = _inputs.dense(X)
        n_values = int(self.n_chains) * plan.n_draws * (X.shape[1] + 1)
        if n_values > MAX_STORED_VALUES:
            raise ValueError(
                f"The draws would take {n_values * 8 / 2**30:.1f} GiB, and the limit "
                f"is {MAX_STORED_VALUES * 8 / 2**30:g}. Lower n_draws or n_chains."
            )
        weight = _inputs.check_weights(sample_weight, len(X))
        design = Design(X, self._encode(np.asarray(y)), self._likelihood, weight)
        if weight is not None and not weight.all():
            _inputs.check_values(X, self._feature_names())
            design = design.take(np.flatnonzero(weight))

        draws, self._mode, self.sampler_, self.diagnostics_ = _workers.run(
            partial(self._sample, design, plan), self.n_jobs
        )
        self._store(draws)
        self._warn()

    def _scan(self, design: Design, workers: Workers) -> Columns:
        columns, names = Columns(design, workers), self._feature_names()
        if not np.abs([columns.low, columns.high, columns.mean]).max() <= MAX_VALUE:
            _inputs.check_values(design.X, names)
        tiny = (columns.high > columns.low) & (columns.sd < 1 / MAX_VALUE)
        if tiny.any():
            raise ValueError(
                f"Column {names[tiny.argmax()]!r} of X varies, but with a weighted "
                f"standard deviation below {1 / MAX_VALUE:g}. Rescale it."
            )
        return columns

    def _sample(self, design: Design, plan: Plan, workers: Workers) -> tuple[Any, ...]:
        """The work of a fit. It runs on a thread of its own, and changes nothing."""
        columns = self._scan(design, workers)
        units = standardise(
            columns,
            check_prior(self.prior, "prior"),
            check_prior(self.intercept_prior, "intercept_prior"),
            bool(self.fit_intercept),
            self.center_intercept,
        )
        design = design.standardised(units.shift, units.factor, self.fit_intercept)
        starts = [np.zeros(design.n_columns)]
        if self.fit_intercept:
            starts[0][0] = self._null_intercept(design)
        if plan.previous is not None and len(self._mode) == design.n_columns:
            starts.append(units.from_user(self._mode))
        reach = np.maximum(columns.high - columns.mean, columns.mean - columns.low)
        far_rows = bool((reach > FAR_SDS * columns.sd).any())
        mode = find_mode(design, units.prior, starts, far_rows, workers)
        approximation = approximate(design, mode, workers)

        free = units.to_user.any(axis=1)
        offset, matrix = (units.to_user[free] @ part for part in approximation.coefficients())

        def to_parameters(x: np.ndarray) -> np.ndarray:
            values = matrix @ x.reshape(-1, x.shape[2]).T
            values += offset[:, None]
            return values.reshape(-1, *x.shape[:2])

        if not free.any():
            raise ValueError("X is all zeros and fit_intercept=False: there is nothing to fit.")
        values, sampler, report = sample(approximation, plan, to_parameters, workers)
        draws = np.zeros((*values.shape[1:], len(free)))
        draws[:, :, free if not free.all() else slice(None)] = values.transpose(1, 2, 0)
        n_draws = draws.shape[0] * draws.shape[1]
        for name, constant in [("ess_bulk", n_draws), ("ess_tail", n_draws), ("r_hat", 1)]:
            found, report[name] = report[name], np.full(len(free), float(constant))
            report[name][free] = found
        return draws, units.to_user @ mode.point, sampler, report

    def _store(self, draws: np.ndarray) -> None:
        intercept = draws[:, :, 0].copy() if self.fit_intercept else np.zeros(draws.shape[:2])
        coef = np.ascontiguousarray(draws[:, :, -self.n_features_in_ :])
        self.posterior_ = {"coef": coef, "intercept": intercept}
        self.coef_ = coef.mean(axis=(0, 1))[None]
        self.intercept_ = intercept.mean(keepdims=True)[0]
        self.diagnostics_.parameters = (
            ["intercept"] * bool(self.fit_intercept) + self._feature_names()
        )

    def _warn(self) -> None:
        report = self.diagnostics_
        if not report.converged:
            ess = np.minimum(report.ess_bulk, report.ess_tail)
            warnings.warn(
                f"The chains have not converged: the least ESS is {ess.min():.0f} "
                f"({report.parameters[ess.argmin()]!r}) and the largest R-hat "
                f"{report.r_hat.max():.3f}. Try more n_draws, a narrower prior, or "
                "another sampler, such as 'nuts'.",
                ConvergenceWarning,
                stacklevel=4,
            )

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
            rng = np.random.default_rng(_inputs.seed_sequence(random_state))
            chosen = rng.choice(n_stored, n_samples, replace=False)
        return {
            name: draws.reshape(n_stored, *draws.shape[2:])[chosen]
            for name, draws in self.posterior_.items()
        }

    def summary(self, level: float = 0.9) -> Summary:
        """A table of each parameter's mean, sd, central interval and diagnostics.

        Parameters
        ----------
        level : float, default=0.9
            The probability inside the interval.
        """
        check_is_fitted(self)
        check_number(level, "level", 0.001, 1)
        report = self.diagnostics_
        n_chains, n_draws = self.posterior_["intercept"].shape
        caption = (
            f"{type(self).__name__}: {n_chains} x {n_draws} draws by "
            f"{type(self.sampler_).__name__}, "
            f"{'converged' if report.converged else 'NOT CONVERGED'}"
        )
        draws = self._coefficients()[:, -len(report.parameters) :]
        return summarise(report.parameters, draws, report, level, caption)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_format": PICKLE_FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if (found := state.pop("_format")) > PICKLE_FORMAT:
            raise ValueError(
                f"This estimator was stored in format {found}, and this skmcmc reads "
                f"up to {PICKLE_FORMAT}. Upgrade skmcmc."
            )
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
