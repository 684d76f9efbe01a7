"""What a fitted estimator can say about rows, as mixins."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from .._checks import Seed, check_flag, check_number, seed_sequence
from .._stores import in_memory, is_dask, open_dask
from . import _arviz, _intervals, _means, _r2
from ._effects import with_effects
from ._lazy import blockwise
from ._loo import Loo, leave_one_out
from ._rows import Rows, check_weights
from .families import Classes, Draws, Family, Numbers

if TYPE_CHECKING:
    from xarray import DataTree

MAX_PRIOR_SAMPLES = 10**6
AT_ONCE = "This method needs every row at once"


class Methods:
    """What classifiers and regressors share."""

    # The estimator supplies these.
    _family: Any
    _rows: Callable[..., Any]
    _outcomes: Callable[..., np.ndarray]
    _feature_names: Callable[..., list[str]]
    _check_training_data: Callable[..., np.ndarray | None]
    _sample_prior: Callable[..., dict[str, np.ndarray]]
    sample_posterior: Callable[..., dict[str, np.ndarray]]
    predict: Callable[..., Any]
    n_jobs: int | None
    posterior_: dict[str, np.ndarray]
    diagnostics_: Bunch

    _prediction: Family
    _default_kind = "outcome"

    def _family_under(self, draws: Draws) -> Family:
        return self._family(draws)

    def _prepare_prediction(self) -> None:
        self._prediction = self._family_under(
            {
                name: draws.reshape(-1, *draws.shape[2:])
                for name, draws in self.posterior_.items()
            }
        )

    def _new_rows(
        self, X: Any, n_samples: int | None = None, random_state: Seed = None
    ) -> Rows:
        if n_samples is None:
            return self._rows_under(X, None)
        return self._rows_under(X, self.sample_posterior(n_samples, random_state))

    def _rows_under(self, X: Any, draws: Draws | None) -> Rows:
        """None stands for all the stored draws."""
        X, indicators = self._rows(*in_memory(X, cause=AT_ONCE))
        if draws is None and not indicators:
            return Rows(X, self._prediction, self.n_jobs)
        draws = with_effects(draws or self._prediction.draws, indicators)
        return Rows(X, self._family_under(draws), self.n_jobs)

    def _outcomes_of(self, rows: Rows, y: ArrayLike) -> np.ndarray:
        outcomes = self._outcomes(y)
        if len(outcomes) != len(rows):
            raise ValueError(f"X has {len(rows)} rows, but y has {len(outcomes)}.")
        return outcomes

    def _column_names(self, given: Sequence[str] | None) -> list[str]:
        """The names that the user gave, or else those seen in `fit`."""
        seen = self._feature_names()
        if given is not None and len(given) != len(seen):
            raise ValueError(
                f"feature_names has {len(given)} names, but the model has {len(seen)} "
                "columns."
            )
        return seen if given is None else list(map(str, given))

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """The accuracy of a classifier's `predict`, or the R² of a regressor's."""
        if is_dask(X):
            store = open_dask(X, y, sample_weight)
            found, y, sample_weight = store.collect(self.predict)
        else:
            found = self.predict(X)
        metric = r2_score if self._labels() is None else accuracy_score
        return metric(y, found, sample_weight=sample_weight)

    def _labels(self) -> np.ndarray | None:
        """What simulated outcomes are indices into, if anything."""
        return None

    @blockwise(0)
    def predict_interval(
        self, X: Any, level: float = 0.9, kind: str | None = None
    ) -> np.ndarray:
        """Central intervals, for a new outcome or for its mean.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            New rows.
        level : float, default=0.9
            The probability inside. It is at least this for a discrete outcome.
        kind : {"outcome", "mean"}, default=None
            "outcome" is for a new observation, noise included: the default for
            regressors. "mean" is for its expected value, which more data would pin
            down: the default for classifiers, whose mean is a probability.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The lower and upper ends. For two classes the mean is the probability of
            ``classes_[1]``; for more, the shape is (n_rows, n_classes, 2). A
            classifier's outcomes are labels, and need two classes or ordered ones.
        """
        check_number(level, "level", 0.001, 1)
        kind = self._default_kind if kind is None else kind
        if not isinstance(kind, str) or kind not in ("mean", "outcome"):
            raise ValueError(f"kind must be 'mean' or 'outcome', not {kind!r}.")
        rows = self._new_rows(X)
        if kind == "mean":
            return _intervals.of_mean(rows, level)
        ends, labels = _intervals.of_outcome(rows, level), self._labels()
        return ends if labels is None else labels[ends]

    @blockwise(1)
    def sample_linear_predictor(
        self, X: Any, n_samples: int | None = None, random_state: Seed = None
    ) -> np.ndarray:
        """Draws of ``X @ coef + intercept``.

        The arguments are those of `sample_posterior_predictive`.

        Returns
        -------
        ndarray of shape (n_samples, n_rows)
            Softmax adds an axis of classes.
        """
        rows = self._new_rows(X, n_samples, random_state)
        out = rows.empty_draws(*rows.family.weights.shape[1:-1])
        return np.moveaxis(rows.fill(out, lambda eta: eta), -1, 0)

    @blockwise(1)
    def sample_expected_outcome(
        self, X: Any, n_samples: int | None = None, random_state: Seed = None
    ) -> np.ndarray:
        """Draws of the outcome's mean, which leave out the noise around it.

        The arguments are those of `sample_posterior_predictive`.

        Returns
        -------
        ndarray of shape (n_samples, n_rows)
            For two classes, the probability of ``classes_[1]``. More classes add an
            axis, in the order of `classes_`.
        """
        rows = self._new_rows(X, n_samples, random_state)
        out = rows.empty_draws(*rows.family.reported_shape)
        return np.moveaxis(rows.fill(out, rows.family.reported), -1, 0)

    @blockwise(1)
    def sample_posterior_predictive(
        self, X: Any, n_samples: int | None = None, random_state: Seed = None
    ) -> np.ndarray:
        """Simulated outcomes: one data set for each draw of the parameters.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            New rows.
        n_samples : int, default=None
            The size of a random subset of the draws. None takes them all, in order.
        random_state : int, Generator or RandomState, default=None
            One integer picks the same draws here, in `sample_posterior` and in every
            other method that takes `n_samples`.

        Returns
        -------
        ndarray of shape (n_samples, n_rows)
            Floats from a regressor, and labels from a classifier.
        """
        return self._simulate(X, n_samples, random_state)

    def _simulate(
        self, X: Any, n_samples: int | None, random_state: Seed, stream: int = 0
    ) -> np.ndarray:
        rows = self._new_rows(X, n_samples, random_state)
        return rows.simulate(_noise(random_state, stream), self._labels())

    def sample_prior_predictive(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        n_samples: int = 1000,
        random_state: Seed = None,
    ) -> np.ndarray:
        """Data sets simulated from the prior that a fit to these data would use.

        The estimator need not be fitted, and is not changed.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. `y` gives only the classes, and the centre and scale of
            default priors.
        n_samples : int, default=1000
            The number of data sets.
        random_state : int, Generator or RandomState, default=None
            Seeds the parameters and the noise.

        Returns
        -------
        ndarray of shape (n_samples, n_rows)
        """
        check_number(n_samples, "n_samples", 1, MAX_PRIOR_SAMPLES, whole=True)
        X, y, sample_weight = in_memory(X, y, sample_weight, cause=AT_ONCE)
        model, rng = clone(self), _noise(random_state)
        draws = model._sample_prior(X, y, sample_weight, n_samples, rng)
        return model._rows_under(X, draws).simulate(rng, model._labels())

    @blockwise(1)
    def log_likelihood(
        self,
        X: Any,
        y: ArrayLike,
        n_samples: int | None = None,
        random_state: Seed = None,
    ) -> np.ndarray:
        """The log density of each outcome under each draw, constants included.

        The other arguments are those of `sample_posterior_predictive`.

        Returns
        -------
        ndarray of shape (n_samples, n_rows)
        """
        rows = self._new_rows(X, n_samples, random_state)
        outcomes = self._outcomes_of(rows, y)
        return rows.fill(rows.empty_draws(), rows.family.log_density, outcomes).T

    def loo(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Loo:
        """Leave-one-out cross-validation, by Pareto-smoothed importance sampling.

        Nothing is refitted. It warns of rows for which the estimate is unreliable.

        Parameters
        ----------
        X, y, sample_weight
            The training data; any other is refused. One repeat of a weighted row is
            left out at a time.

        Returns
        -------
        Loo
        """
        X, y, sample_weight = in_memory(X, y, sample_weight, cause=AT_ONCE)
        rows = self._new_rows(X)
        weight = self._check_training_data(X, y, sample_weight)
        ess = self.diagnostics_.ess_bulk.mean()
        return leave_one_out(rows, self._outcomes_of(rows, y), weight, ess)

    def bayes_r2(self, X: Any, sample_weight: ArrayLike | None = None) -> np.ndarray:
        """Draws of the share of the outcome's variance that the model explains.

        It is the variance of the mean over the rows, divided by that plus the model's
        own noise variance. With more than two classes, both are summed over classes.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Usually the training rows.
        sample_weight : array-like of shape (n_rows,), default=None
            How many times each row occurs.

        Returns
        -------
        ndarray of shape (n_chains * n_draws,)
        """
        X, sample_weight = in_memory(X, sample_weight, cause=AT_ONCE)
        rows = self._new_rows(X)
        return _r2.explained_share(rows, check_weights(sample_weight, len(rows)))

    def to_arviz(
        self,
        X: Any = None,
        y: ArrayLike | None = None,
        feature_names: Sequence[str] | None = None,
        random_state: Seed = None,
    ) -> "DataTree":
        """The fit in ArviZ's container. It needs the ``arviz`` extra.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features), default=None
            Adds the group `posterior_predictive`.
        y : array-like of shape (n_rows,), default=None
            With `X`, adds `observed_data` and `log_likelihood`.
        feature_names : list of str, default=None
            Names for the columns, in place of those seen in `fit`.
        random_state : int, Generator or RandomState, default=None
            Seeds the simulated outcomes.

        Returns
        -------
        xarray.DataTree
            Parameters that are fixed, such as an offset's coefficient, are left out.
            Classes are numbered from 0, from low to high if they are ordered.
        """
        check_is_fitted(self)
        if X is None and y is not None:
            raise ValueError("y was given without X.")
        X, y = in_memory(X, y, cause=AT_ONCE)
        data = {}
        if X is not None:
            rows = self._new_rows(X)
            ranks = getattr(rows.family, "ranks", None)
            data["posterior_predictive"] = rows.simulate(_noise(random_state), ranks)
        if y is not None:
            data["log_likelihood"] = self.log_likelihood(X, y)
            outcomes = self._outcomes(y)
            data["observed_data"] = outcomes if ranks is None else ranks[outcomes]
        return _arviz.convert(self, feature_names, data)


def _noise(random_state: Seed, stream: int = 0) -> np.random.Generator:
    """Streams apart from the one that picks the draws."""
    entropy = seed_sequence(random_state).entropy
    return np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=[stream]))


class ClassifierMethods(Methods):
    _prediction: Classes
    _default_kind = "mean"
    classes_: np.ndarray

    def _family_under(self, draws: Draws) -> Family:
        return self._family(draws, np.argsort(getattr(self, "order_", self.classes_)))

    def _labels(self) -> np.ndarray:
        return self.classes_

    @blockwise(0)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, averaged over the posterior."""
        return _means.means(self._new_rows(X))

    @blockwise(0)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`, finite even where that rounds to 0."""
        return _means.log_probabilities(self._new_rows(X))

    @blockwise(0)
    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of `predict_proba` for two classes, and its log for more."""
        logs = self.predict_log_proba(X)
        return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs

    @blockwise(0)
    def predict(self, X: Any) -> np.ndarray:
        """The most probable class."""
        likeliest = _means.likeliest(self._new_rows(X))
        return self.classes_[likeliest]


class RegressorMethods(Methods):
    _prediction: Numbers

    @blockwise(0)
    def predict(
        self, X: Any, return_std: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """The expected outcome, averaged over the posterior.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            New rows.
        return_std : bool, default=False
            Also return the standard deviation of a new outcome, noise included. For
            the robust model it is infinite if any draw of `df` is 2 or less.

        Returns
        -------
        mean : ndarray of shape (n_rows,)
        std : ndarray of shape (n_rows,)
            Only with `return_std`.
        """
        check_flag(return_std, "return_std")
        rows = self._new_rows(X)
        means = _means.means(rows)
        return (means, _means.standard_deviations(rows)) if return_std else means
