"""What every estimator does, whatever its likelihood."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from inspect import cleandoc
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import Tags, check_array, check_X_y, column_or_1d
from sklearn.utils.validation import check_is_fitted

from .. import _workers
from .._chains import Plan
from .._checks import Seed, check_flag, check_number, column_index
from .._stores import Store, in_memory, is_dask, is_large_map, open_store
from .._target.columns import Columns
from ..predictive._effects import Indicator
from ..priors import Prior, SpikeSlab
from ..priors._selection import Selection
from ..priors._simulate import simulate
from ..priors._standardise import Priors, Roles
from ..samplers import Sampler
from . import _docs, _groups, _inputs, _layout, _streaming
from ._choice import MAX_DENSE
from ._fingerprint import fingerprint, matches
from ._fitting import Fitted, Fitting
from ._model import Model, Observed, counted
from ._problem import Problem
from ._results import Results
from ._selecting import Selecting

# What new rows may stay as; any other type is converted to the first.
NUMERIC = [np.dtype(code) for code in "dfe?bhilqBHILQ"]
NEEDS_EVERY_ROW = (
    "This fit needs every row at once. The linear model can do without, as can the "
    "logistic, probit and Poisson ones where they may subsample; but not with groups, "
    f"a selection prior or over {MAX_DENSE} columns"
)


@dataclass(repr=False, eq=False)
class BayesianGLM(Results, ABC):
    """A linear predictor, a likelihood and a prior, fitted by sampling."""

    sampler: str | Sampler = "auto"
    _: KW_ONLY
    subsample: bool | str = "auto"
    prior: Prior | None = None
    center_intercept: bool = True
    offset_column: str | int | None = None
    group_columns: Sequence[str | int] | str | int | None = None
    group_scale_prior: Prior | float | None = None
    n_chains: int = 4
    n_draws: int = 1000
    min_ess: float | None = 400
    n_jobs: int | None = None
    random_state: Seed = None
    verbose: int = 0
    warm_start: bool = False

    # Whether it can be fitted to rows that are not in memory, for which it has a
    # `_condense`; and whether it then needs no row after one pass.
    _can_stream: ClassVar[bool] = False
    _reads_once: ClassVar[bool] = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__module__ == "skmcmc" and cls.__doc__:
            cls.__doc__ = cleandoc(cls.__doc__).format(**vars(_docs))

    @abstractmethod
    def _encode(self, y: np.ndarray, reset: bool) -> np.ndarray:
        """Check outcomes, and give them as numbers. With `reset`, learn any labels."""

    @abstractmethod
    def _model(self, observed: Observed) -> Model:
        """The likelihood for these outcomes."""

    @abstractmethod
    def _priors(self) -> Priors:
        """The arguments that say what the coefficients' prior is."""

    def _condense(self, observed: Observed) -> Observed:
        """From outcomes as the user gave them, a few that give the same model."""
        raise NotImplementedError

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Draw from the posterior. If this fails, the estimator is left as it was.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
            A memory-mapped array or a Dask collection may be larger than memory.
        y : array of shape (n_samples,)
        sample_weight : array of shape (n_samples,), default=None
            How many times each row occurs; it may be fractional, or 0.
        """
        before = dict(vars(self))
        try:
            fitting = self._fitting()
            if store := self._store_of(X, y, sample_weight, fitting):
                problem: Problem = _streaming.problem(self, store)
            else:
                X, y, weight = in_memory(X, y, sample_weight, cause=NEEDS_EVERY_ROW)
                problem = self._problem(X, y, weight, reset=True)
            job = partial(fitting.run, problem)
            fitted = _workers.run(job, self.n_jobs, bool(self.verbose))
            self._keep(problem, fitted)
            fitted.run.warn_unless_converged("a narrower prior")
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def _fitting(self) -> Fitting:
        for name in ("center_intercept", "warm_start"):
            check_flag(getattr(self, name), name)
        if not isinstance(self.verbose, bool):
            check_number(self.verbose, "verbose", 0, np.inf, whole=True)
        plan = Plan(
            self.sampler,
            self.n_chains,
            self.n_draws,
            self.min_ess,
            self.n_jobs,
            self.random_state,
        )
        last = vars(self) if self.warm_start else {}
        return Fitting(plan, self.subsample, last.get("_mode"), last.get("sampler_"))

    def _store_of(
        self, X: Any, y: Any, sample_weight: Any, fitting: Fitting
    ) -> Store | None:
        """Where the rows are, if they are not in memory and need not come into it."""
        if not (is_dask(X) or is_large_map(X)) or y is None or X.ndim != 2:
            return None
        reads_all = not fitting.may_subsample and not self._reads_once
        if not self._can_stream or reads_all or self._has_groups():
            return None
        if isinstance(self.prior, Selection) or X.shape[1] > MAX_DENSE:
            return None
        return open_store(X, y, sample_weight)

    def _has_groups(self) -> bool:
        return self.group_columns is not None and bool(np.size(self.group_columns))

    def _roles(self, group_columns: list[int]) -> Roles:
        roles = Roles(self._feature_names())
        if self.offset_column is not None:
            roles.offset = column_index(
                self.offset_column, roles.names, "offset_column"
            )
            if roles.offset in group_columns:
                raise ValueError("offset_column cannot be one of group_columns.")
        return roles

    def _problem(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None, reset: bool
    ) -> Problem:
        columns: list[int] = []
        labels: list[np.ndarray] = []
        if self._has_groups():
            X = _groups.check_names(self, X, reset)
            columns = _groups.find_columns(self.group_columns, self._feature_names())
            X, labels = _groups.separate(X, columns, self._feature_names())
            X, y = check_X_y(X, y, "csr", ensure_all_finite=False, estimator=self)
        else:
            X, y = _inputs.read(self, X, y, reset=reset)
        X, roles = _inputs.readable(X), self._roles(columns)
        weight = _inputs.check_weights(sample_weight, X.shape[0])
        y = self._encode(np.asarray(y), reset)
        offset = _inputs.read_offset(X, roles.offset, roles.names)
        _inputs.check_unscaled(_inputs.powers(offset), self.offset_column)
        observed, rows = counted(X, Observed(y, weight, offset), roles.names)
        if rows is not None:
            labels = [values[rows] for values in labels]

        found = [np.unique(values, return_inverse=True) for values in labels]
        groups = {j: levels for j, (levels, _) in zip(columns, found, strict=True)}
        roles.groups = {j: len(levels) for j, levels in groups.items()}
        if reset:
            self.groups_ = {roles.names[j]: levels for j, levels in groups.items()}
        model, codes = self._model(observed), [codes for _, codes in found]
        design = model.design(X, observed, rows)
        return Problem(design, observed.y, model, self._priors(), roles, codes)

    def _keep(self, problem: Problem, fitted: Fitted) -> None:
        optional = "paths", "inclusion_probability"
        for name in [*getattr(self, "posterior_", ()), *optional]:
            self.__dict__.pop(f"{name}_", None)
        run = fitted.run
        self.posterior_ = _layout.split(run.draws, fitted.units)
        means: dict[str, Any] = _layout.split(run.draws.mean(axis=(0, 1)), fitted.units)
        for name in means.keys() & {"size", "shape"}:  # which may have no mean
            means[name] = np.median(self.posterior_[name])
        for name, mean in self._shaped(means).items():
            setattr(self, f"{name}_", mean)
        self.sampler_, self.diagnostics_ = run.sampler, run.diagnostics
        self.diagnostics_.parameters, _ = self._join(
            problem.priors.fit_intercept, problem.roles.names
        )
        if isinstance(self.prior, SpikeSlab):
            included = self.posterior_["coef"] != 0
            self.inclusion_probability_ = included.mean(axis=(0, 1))
        if run.paths:
            self.paths_ = run.paths
        self._mode = fitted.mode
        self._fingerprint = fingerprint(problem, fitted.columns)
        self._prepare_prediction()

    def _shaped(self, means: _layout.Draws) -> dict[str, Any]:
        """Posterior means, shaped as scikit-learn's matching estimator has them."""
        return {
            name: mean if mean.ndim else float(mean) for name, mean in means.items()
        }

    def _rows(self, X: Any) -> tuple[Any, list[Indicator]]:
        """New rows, checked: an array of any numeric type, or a CSR matrix. With
        groups, indicators follow its columns, and the list says what they are for."""
        check_is_fitted(self, "n_features_in_")
        if not self.groups_:
            X = _inputs.read(self, X, reset=False, dtype=NUMERIC, accept_sparse="csr")
            _inputs.check_values(X, self._feature_names)
            return X, []
        X, names = _groups.check_names(self, X, reset=False), self._feature_names()
        X, labels = _groups.separate(X, list(map(names.index, self.groups_)), names)
        _inputs.check_values(X, self._feature_names)
        return _groups.with_indicators(X, labels, list(self.groups_.values()))

    def _outcomes(self, y: ArrayLike) -> np.ndarray:
        y = check_array(y, ensure_2d=False, dtype=None, input_name="y")
        codes = self._encode(column_or_1d(y, warn=True), reset=False)
        return codes.astype(np.intp) if codes.dtype == np.uint8 else codes

    def _check_training_data(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> np.ndarray | None:
        """Refuse other data, and give the weights."""
        if self._fingerprint is None:
            raise ValueError(
                "This estimator was stored with no record of its training data, so "
                "they cannot be recognised. Fit it again."
            )
        problem = self._problem(X, y, sample_weight, reset=False)
        if not matches(self._fingerprint, fingerprint(problem, self._scan(problem))):
            raise ValueError(
                "These are not the training data: pass the X, y and sample_weight "
                "that `fit` was given, in the same order."
            )
        return _inputs.check_weights(sample_weight, problem.design.X.shape[0])

    def _scan(self, problem: Problem) -> Columns:
        as_sparse = sparse.issparse(problem.design.X)
        return _workers.run(partial(problem.scan, as_sparse=as_sparse), self.n_jobs)

    def _sample_prior(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        n_samples: int,
        rng: np.random.Generator,
    ) -> _layout.Draws:
        problem = self._problem(X, y, sample_weight, reset=True)
        if isinstance(self.prior, Selection):
            selecting = Selecting(problem, self.prior, self._scan(problem))
            return _layout.split(selecting.simulate(n_samples, rng), selecting.units)
        units = problem.standardise(self._scan(problem), dense=False)
        return _layout.split(simulate(units, n_samples, rng), units)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@dataclass(repr=False, eq=False, kw_only=True)
class WithIntercept(BayesianGLM):
    intercept_prior: Prior | None = None
    fit_intercept: bool = True

    def _priors(self) -> Priors:
        check_flag(self.fit_intercept, "fit_intercept")
        fitted, centred = bool(self.fit_intercept), bool(self.center_intercept)
        given = self.prior, self.intercept_prior, self.group_scale_prior
        return Priors(*given, fitted, centred, fitted)
