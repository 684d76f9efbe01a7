"""Simulated data, and ways to judge draws that do not use the package's own code."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from skmcmc import BayesianLogisticRegression
from skmcmc._target import split
from skmcmc._target.approximation import row_bounds
from skmcmc._workers import Workers
from skmcmc.samplers import SAMPLERS as KINDS

SAMPLERS = [name for name, kind in KINDS.items() if not kind.biased]
SUBSAMPLERS = [name for name, kind in KINDS.items() if kind._can_subsample]
# In Monte Carlo standard errors. The suite makes a few thousand such comparisons.
LIMIT = 4.5


def simulate(n, d, seed=0, intercept=0.0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, d))
    eta = intercept + X @ rng.standard_normal(d) / np.sqrt(d)
    return X, (rng.random(n) < expit(eta)).astype(int)


def fit(X, y, sample_weight=None, **settings):
    model = BayesianLogisticRegression(**{"random_state": 0, **settings})
    return model.fit(X, y, sample_weight)


def draws_of(model):
    """(chain, draw, parameter), with the intercept first if there is one."""
    draws = np.dstack([model.posterior_["intercept"], model.posterior_["coef"]])
    return draws[:, :, 1 - model.fit_intercept :]


def mean_and_error(values):
    """The mean over (chain, draw), and its standard error from 25 batches a chain."""
    batches = values.reshape(25 * len(values), -1, *values.shape[2:]).mean(axis=1)
    return batches.mean(axis=0), batches.std(axis=0, ddof=1) / np.sqrt(len(batches))


def gap(values, expected, expected_error=0.0):
    """The largest distance of a mean from what is expected, in standard errors."""
    mean, error = mean_and_error(values)
    return np.max(np.abs(mean - expected) / np.hypot(error, expected_error + 1e-300))


def quantile_gap(z, distribution, pool=False):
    """The same for the shares below four quantiles; `pool`ed over the last axis."""
    shares = np.array([0.05, 0.3, 0.7, 0.95])
    below = z[..., None] < distribution.ppf(shares)
    return gap(below.mean(axis=2) if pool else below, shares)


def moments(draws, centre):
    return np.dstack([draws, (draws - centre) ** 2])


def gap_between(first, second):
    """The same between two sets of draws, over means and variances."""
    centre = first.mean(axis=(0, 1))
    return gap(moments(first, centre), *mean_and_error(moments(second, centre)))


class Posterior:
    """A logistic posterior with N(0, prior_sd^2) priors, straight from its formula."""

    def __init__(self, design, y, prior_sd, weight=None):
        self.design, self.y, self.prior_sd = design, y, prior_sd
        self.weight = np.ones(len(y)) if weight is None else weight

    def potential(self, beta):
        eta = beta @ self.design.T
        loss = (np.logaddexp(0, eta) - self.y * eta) @ self.weight
        return loss + np.sum((beta / self.prior_sd) ** 2, axis=-1) / 2

    def laplace(self):
        """The mode, and the inverse Hessian there."""
        d = self.design.shape[1]
        mode = minimize(self.potential, np.zeros(d)).x
        p = expit(self.design @ mode)
        hessian = (self.design.T * (self.weight * p * (1 - p))) @ self.design
        return mode, np.linalg.inv(hessian + np.eye(d) / self.prior_sd**2)

    def quadrature(self):
        """Grid points, and the posterior mass at each."""
        mode, covariance = self.laplace()
        span, n_nodes = (11, 81) if len(mode) == 3 else (20, 601)
        axis = np.linspace(-span, span, n_nodes)
        grid = np.stack(np.meshgrid(*[axis] * len(mode)), -1).reshape(-1, len(mode))
        points = mode + grid @ np.linalg.cholesky(covariance).T
        potential = np.concatenate(
            list(map(self.potential, np.array_split(points, 50)))
        )
        mass = np.exp(potential.min() - potential)
        mass /= mass.sum()
        assert mass[np.abs(grid).max(axis=1) > span - 1].sum() < 1e-5
        return points, mass


def force_split(monkeypatch, sampler, heavy_share, **changes):
    """Make this share of the rows heavy, with no extra light rows to calm the noise.

    Returns a function that gives the rows a fit touched for each accept test.
    """
    original, guides = type(sampler)._demand, []

    def demand(self, approximation):
        guides.append(approximation.guide.n_rows)
        wanted = replace(original(self, approximation), light_noise=0, **changes)
        norm = approximation.norm * approximation.stretch
        radius = wanted.radius
        if approximation.design.likelihood.max_curvature == np.inf:
            radius = min(radius, split.typical_distance(approximation) + split.SAFE_SDS)
        bounds = row_bounds(
            approximation.design, approximation.eta, norm, radius, Workers()
        )
        threshold = np.quantile(bounds, 1 - heavy_share) if heavy_share else 1e100
        return replace(wanted, heavy_visits=threshold * wanted.light_visits * 1.0001)

    def rows_per_test(report, n_draws):
        return (report.rows_touched - report.n_gradients * guides[-1]) / (4 * n_draws)

    monkeypatch.setattr(type(sampler), "_demand", demand)
    return rows_per_test
