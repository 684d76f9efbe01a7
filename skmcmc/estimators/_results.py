"""What a fit leaves on an estimator: reading it, and storing it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from .._checks import Seed, check_number, seed_sequence
from ..posterior.summary import Summary, summarise
from . import _layout

PICKLE_FORMAT = 2


class Results(BaseEstimator):
    if TYPE_CHECKING:  # these come with the predictive methods

        def _prepare_prediction(self) -> None: ...
        def _column_names(self, given: Sequence[str] | None) -> list[str]: ...

    def _levels(self) -> Sequence:
        """The classes that parameters are named for."""
        return ()

    def _feature_names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return self.feature_names_in_.tolist()
        return [f"x{j}" for j in range(self.n_features_in_)]

    def _join(
        self, with_intercept: bool, features: Sequence[str]
    ) -> tuple[list[str], list[np.ndarray]]:
        named, classes = self.posterior_, self._levels()
        return _layout.join(named, with_intercept, features, classes, self.groups_)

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
        n_stored = int(np.prod(self.posterior_["coef"].shape[:2]))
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
        features = self._column_names(feature_names)
        names, blocks = self._join(False, features)
        if len(names) < len(self.diagnostics_.parameters):
            names, blocks = self._join(True, features)
        label = self.sampler_._label()
        return summarise(names, np.dstack(blocks), self.diagnostics_, label, level)

    def __getstate__(self) -> dict[str, Any]:
        state = {**super().__getstate__(), "_format": PICKLE_FORMAT}
        state.pop("_prediction", None)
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
        if found < 2:
            added = "offset_column", "group_columns", "group_scale_prior"
            state |= dict.fromkeys(added) | {"verbose": 0}
            if "posterior_" in state:
                state |= {"groups_": {}, "_fingerprint": None}
        super().__setstate__(state)
        if "posterior_" in state:
            self.diagnostics_ = Bunch(**state["diagnostics_"])
            self._prepare_prediction()
