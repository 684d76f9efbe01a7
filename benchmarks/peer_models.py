"""The models as PyMC states them."""

import numpy as np
import pymc as pm
from measure import PRIOR_SD

import skmcmc
from skmcmc.priors import Exponential, Gamma, Normal


def softmax(eta, y):
    pm.Categorical("y", logit_p=eta, observed=y)


def probit(eta, y):
    # By the log of the distribution function, which is right in the tails.
    pm.Potential("y", pm.logcdf(pm.Normal.dist(), (2.0 * y - 1) * eta).sum())


def ordinal(eta, y):
    cutpoints = pm.Normal(
        "cutpoints",
        0,
        PRIOR_SD,
        shape=int(y.max()),
        transform=pm.distributions.transforms.ordered,
        initval=np.linspace(-1, 1, y.max()),
    )
    pm.OrderedLogistic("y", eta, cutpoints, compute_p=False, observed=y)


def linear(eta, y):
    pm.Normal("y", eta, pm.Exponential("sigma", 1), observed=y)


def robust(eta, y):
    sigma, df = pm.Exponential("sigma", 1), pm.Gamma("df", 2, 0.1)
    pm.StudentT("y", nu=df, mu=eta, sigma=sigma, observed=y)


def poisson(eta, y):
    pm.Poisson("y", pm.math.exp(eta), observed=y)


def negative_binomial(eta, y):
    size = pm.Exponential("size", 1)
    pm.NegativeBinomial("y", mu=pm.math.exp(eta), alpha=size, observed=y)


def gamma(eta, y):
    shape = pm.Gamma("shape", 2, 0.1)
    pm.Gamma("y", alpha=shape, beta=shape * pm.math.exp(-eta), observed=y)


# Each model in PyMC, with its estimator and the same priors for that.
MODELS = {
    softmax: (skmcmc.BayesianLogisticRegression, {}),
    probit: (skmcmc.BayesianProbitRegression, {}),
    ordinal: (
        skmcmc.BayesianOrdinalRegression,
        {"cutpoints_prior": Normal(0, PRIOR_SD)},
    ),
    linear: (skmcmc.BayesianLinearRegression, {"sigma_prior": Exponential(1)}),
    robust: (
        skmcmc.BayesianRobustRegression,
        {"sigma_prior": Exponential(1), "df_prior": Gamma(2, 0.1)},
    ),
    poisson: (skmcmc.BayesianPoissonRegression, {}),
    negative_binomial: (
        skmcmc.BayesianNegativeBinomialRegression,
        {"size_prior": Exponential(1)},
    ),
    gamma: (skmcmc.BayesianGammaRegression, {"shape_prior": Gamma(2, 0.1)}),
}


def in_pymc(outcome, X, y, exposure=None):
    design = X if outcome is ordinal else np.column_stack([np.ones(len(X)), X])
    classes = (int(y.max()) + 1,) if outcome is softmax else ()
    with pm.Model() as model:
        beta = pm.Normal("beta", 0, PRIOR_SD, shape=(*classes, design.shape[1]))
        eta = pm.math.dot(design, beta.T)
        outcome(eta if exposure is None else eta + np.log(exposure), y)
    return model
