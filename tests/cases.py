"""Every model with its default prior, and then each other way through a fit."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from helpers import LIMIT, gap, gap_between, moments
from models import MODELS, Model
from scipy.stats import rankdata

from skmcmc.priors import Horseshoe, SpikeSlab
from skmcmc.samplers import Gibbs, StickyZigZag


@dataclass
class Case:
    model: Model
    settings: dict = field(default_factory=dict)

    @property
    def is_grouped(self):
        return "group_columns" in self.settings

    @property
    def selects(self):
        return "prior" in self.settings

    def simulate(self, n, d=3, seed=0, signal=1.0):
        """With groups, their labels are one more column, the first."""
        X, y = self.model.simulate(n, d, seed, signal)
        return (np.c_[np.arange(n) % 4, X] if self.is_grouped else X), y

    def estimator(self, **settings):
        return self.model.estimator(**self.settings | settings)

    def fit(self, X, y, weight=None, **settings):
        return self.estimator(**settings).fit(X, y, weight)


CASES = {name: Case(model) for name, model in MODELS.items()} | {
    "groups": Case(MODELS["poisson"], {"group_columns": [0]}),
    "horseshoe": Case(
        MODELS["linear"], {"prior": Horseshoe(), "sampler": Gibbs(thin=3)}
    ),
    "spike and slab": Case(
        MODELS["logistic"], {"prior": SpikeSlab(), "sampler": StickyZigZag(thin=1)}
    ),
}
CLASSIFIERS = [name for name, case in CASES.items() if case.model.n_classes]


def cases(names):
    return pytest.mark.parametrize("case", [CASES[name] for name in names], ids=names)


every_case, every_model = cases(list(CASES)), cases(list(MODELS))


def assert_same_law(first, second):
    """For (chain, draw, value) arrays. It compares ranks: a variance may not exist."""
    both = np.concatenate([first, second])
    ranks = rankdata(both.reshape(-1, both.shape[2]), axis=0).reshape(both.shape)
    assert gap_between(*np.split(ranks, 2)) < LIMIT


def densities(model, X, y):
    """Each draw's log density of these rows, which does not depend on how the
    parameters are laid out, as (chain, draw, row)."""
    return model.log_likelihood(X, y).reshape(model.n_chains, model.n_draws, -1)


def assert_moments(values, mean, sd, rounding=5e-4):
    mean, sd = np.atleast_1d(mean), np.atleast_1d(sd)
    slack = rounding * np.concatenate([np.ones(len(sd)), 2 * sd])
    assert gap(moments(values, mean), np.concatenate([mean, sd**2]), slack) < LIMIT


def centred(draws, X):
    return np.dstack(
        [draws[:, :, 0] + draws[:, :, 1:] @ X.mean(axis=0), draws[:, :, 1:]]
    )
