"""The robust model gives each of its modes the right mass.

In `check` each row has one column, so given sigma and df every coefficient is a 1-d
integral.
"""

import numpy as np
import pytest
from helpers import LIMIT, gap
from numpy.testing import assert_allclose
from scipy import sparse, special, stats
from sklearn.exceptions import ConvergenceWarning

from skmcmc import BayesianRobustRegression
from skmcmc.priors import Exponential, Gamma, Normal

PRIOR_SD = 300
SIGMAS, DFS = np.geomspace(0.3, 12, 40), 1 + np.geomspace(0.01, 150, 16)


def integrals(x, y, cut, sigmas, dfs):
    """For each sigma and df: a column's log evidence, and its mass above the cut."""
    around = np.sinh(np.linspace(-9, 9, 121))[:, None] / 4
    ends = np.unique([y / x, x], axis=1)[:, np.unique(np.r_[:3, -3:0] % len(x))]
    ends = np.append(ends, [[x @ y / (x @ x), np.median(y / x)], [9, 9]], axis=1)
    edges = np.unique(np.append(ends[0] + around / np.abs(ends[1]), cut))
    grid = (edges[1:] + edges[:-1]) / 2
    errors = (y[:, None] - x[:, None] * grid) ** 2
    logs = np.array(
        [
            len(x) * stats.t.logpdf(0, df, scale=sigma)
            - (df + 1) / 2 * np.log1p(errors / (df * sigma**2)).sum(axis=0)
            for sigma, df in zip(sigmas, dfs, strict=True)
        ]
    )
    logs += np.log(np.diff(edges)) - (grid / PRIOR_SD) ** 2 / 2
    return special.logsumexp(logs, axis=1), special.softmax(logs, axis=1) @ (grid > cut)


def check(columns, cuts, sigma=None, df=None, **settings):
    """The mass above each column's cut, which is returned, and the mean of sigma."""
    grid = np.meshgrid([sigma] if sigma else SIGMAS, [df] if df else DFS)
    sigmas, dfs = (values.ravel() for values in grid)
    found = [integrals(*own, cuts[j], sigmas, dfs) for j, own in enumerate(columns)]
    evidence, above = np.swapaxes(found, 0, 1)
    prior = np.log(sigmas * (dfs - 1) * dfs) - sigmas / 10 - dfs / 10
    mass = special.softmax(evidence.sum(axis=0) + prior)

    X = sparse.block_diag([sparse.csr_array(x[:, None]) for x, _ in columns], "csr")
    model = BayesianRobustRegression(
        fit_intercept=False,
        prior=Normal(0, PRIOR_SD),
        sigma_prior=sigma or Exponential(0.1),
        df_prior=df or Gamma(2, 0.1, lower=1),
        random_state=0,
        **settings,
    ).fit(X, np.concatenate([y for _, y in columns]))
    above, is_above = above @ mass, model.posterior_["coef"] > cuts
    is_open = (above > 0.02) & (above < 0.98)
    assert np.abs(is_above.mean(axis=(0, 1)) - above)[~is_open].max(initial=0) < 0.02
    assert not is_open.any() or gap(is_above[..., is_open], above[is_open]) < LIMIT
    assert sigma or gap(model.posterior_["sigma"], sigmas @ mass) < LIMIT
    return above


def level(*y):
    return np.ones(len(y)), np.array(y, float)


def plain(n, slope=0.0, seed=0):
    x, noise = np.random.default_rng(seed).standard_normal((2, n))
    return x, slope * x + noise


@pytest.mark.parametrize("sampler", ["auto", "nuts", "mala", "mrw"])
def test_a_level_with_two_rows_far_apart(sampler):
    above = check([plain(40), level(100, 400)], [0, 250], sampler=sampler)
    assert 0.2 < above[1] < 0.4


def test_levels_with_two_or_three_modes_combine_freely():
    levels = [level(0, 90), level(-200, 0, 1, -201), level(-150, 5, 160), level(9, 400)]
    above = check([plain(60), *levels], [0, 45, -100, 80, 200], df=3)
    assert ((above > 0.02) & (above < 0.98)).all()


def test_on_the_sparse_route():
    rng = np.random.default_rng(0)
    levels = [level(*rng.standard_normal(6)) for _ in range(620)]
    contested = [level(0, 90), level(-200, 1), level(400, 401, 0, 1)]
    above = check([*contested, *levels], [45, -100, 200] + [2] * 620, sigma=1, df=4)
    assert ((above > 0.2) & (above < 0.8))[:3].all()


@pytest.mark.parametrize("n_far", [1, 6])
def test_far_rows_that_would_flatten_a_clear_slope(n_far):
    x, y = plain(80, slope=5)
    x[:n_far] = 1000 if n_far == 1 else 30
    assert check([(x, y)], [2.5]) > 0.999


def test_modes_of_unequal_widths_and_sigmas():
    x, y = plain(30, slope=2.1)
    x[0] = 300
    assert 0.1 < check([(x, y)], [0.5]) < 0.9


def test_a_search_that_is_cut_short_warns(monkeypatch):
    monkeypatch.setattr("skmcmc._target.rivals.MAX_PASSES", 1)
    x, y = plain(60)
    y[:6:2] = 90, -200, 150
    X = np.column_stack([x, np.arange(60)[:, None] // 2 == np.arange(3)])
    with pytest.warns(ConvergenceWarning, match="too many modes"):
        model = BayesianRobustRegression(random_state=0, min_ess=None).fit(X, y)
    assert not model.diagnostics_.converged


@pytest.mark.parametrize("n", [2000, 40_000])
@pytest.mark.parametrize("seed", range(8))
def test_a_split_level_takes_its_larger_crowd(n, seed):
    rng = np.random.default_rng(seed)
    X = np.c_[np.arange(n) < 100, rng.standard_normal(n)]
    y = X[:, 1] + rng.standard_t(2, n)
    y[:55] += 30
    model = BayesianRobustRegression(prior=Normal(0, PRIOR_SD), random_state=0)
    assert model.fit(X, y).coef_[0] == pytest.approx(30, abs=1)


@pytest.mark.parametrize("n", [2000, 40_000])
@pytest.mark.parametrize("seed", range(4))
def test_of_two_planes_the_tighter_and_larger_is_found(n, seed):
    rng = np.random.default_rng(seed)
    X, is_first = rng.standard_normal((n, 4)), np.arange(n) < 0.55 * n
    y = np.where(is_first, 5, -5) * X.sum(axis=1) + rng.standard_normal(n)
    assert_allclose(BayesianRobustRegression(random_state=0).fit(X, y).coef_, 5, 0.05)


@pytest.mark.parametrize("seed", range(12))
def test_one_mode_is_not_taken_for_two(seed):
    """A second would stop the subsampling."""
    x, y = plain(40_000, 1, seed)
    y[:4000] += 100
    model = BayesianRobustRegression(subsample=True, random_state=0).fit(x[:, None], y)
    assert model.diagnostics_.subsampled


@pytest.mark.parametrize("settings", [{"group_columns": 0}, {"prior": Normal(0, 100)}])
def test_each_of_many_split_levels_takes_its_own_larger_crowd(settings):
    index, rng = np.arange(40_000), np.random.default_rng(0)
    level, is_larger = np.minimum(index // 60, 10), index % 60 < 36
    y = rng.standard_t(3, len(index)) + 30 * (level < 10) * (is_larger == level % 2)
    X = level[:, None] if "prior" not in settings else level[:, None] == np.arange(10)
    model = BayesianRobustRegression(random_state=0, **settings).fit(X, y)
    assert_allclose(model.predict(X[:600:60]), 30 * (np.arange(10) % 2), atol=1.5)


@pytest.mark.parametrize(("n_groups", "effect"), [(20, 30), (300, 0)])
def test_one_far_group_is_fitted_only_if_few_others_agree(n_groups, effect):
    """Fitting its 20 rows gains about 200 in log density, and a scale that allows it
    costs about 2 for each group."""
    group = np.arange(20 * n_groups)[:, None] // 20
    y = np.random.default_rng(0).standard_t(3, len(group)) + 30 * (group[:, 0] == 0)
    model = BayesianRobustRegression(group_columns=0, random_state=0).fit(group, y)
    assert model.predict([[0]]) == pytest.approx(effect, abs=1.5)
