"""What the lecture examples share. Each saves its figure in the current folder."""

import warnings

import matplotlib.pyplot as plt
import numpy as np
from scipy.signal import fftconvolve
from sklearn.exceptions import ConvergenceWarning

import skmcmc


def run(target, sampler, **options):
    """A method just as its paper states it: no preconditioning, and no running on."""
    defaults = {
        "precondition": False,
        "min_ess": None,
        "n_chains": 2,
        "random_state": 0,
    }
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        return skmcmc.sample(target, sampler=sampler, **defaults | options)


def standard_normal(d):
    return skmcmc.targets.Gaussian(np.zeros(d))


def mixing_lag(series):
    """Where the autocorrelation first falls below 1/e, interpolated between lags.

    `series` is (chain, draw), or (chain, draw, copy) for copies that mix alike.
    """
    series = np.atleast_3d(series - series.mean())
    n = series.shape[1]
    covariance = fftconvolve(series, series[:, ::-1], axes=1)[:, n - 1 :].sum(
        axis=(0, 2)
    )
    correlation = covariance / covariance[0]
    lag = np.argmax(correlation < 1 / np.e)
    before, after = correlation[lag - 1 : lag + 1]
    return lag - 1 + (before - 1 / np.e) / (before - after)


def least_ess(diagnostics):
    return min(diagnostics.ess_bulk.min(), diagnostics.ess_tail.min())


def exponent(x, y):
    return np.polyfit(np.log(x), np.log(y), 1)[0]


def panels(n):
    figure, axes = plt.subplots(1, n, figsize=(4.4 * n, 3.8), layout="constrained")
    for axis in figure.axes:
        axis.tick_params(which="minor", labelbottom=False)
    return figure, axes


def plot_power_law(axis, x, y, name):
    """Draw and print a curve with its fitted exponent."""
    label = f"{name}: {exponent(x, y):.2f}"
    axis.loglog(x, y, "o-", label=label)
    axis.legend(title="fitted exponent", fontsize="small")
    print(f"{axis.get_title()}, {label}")
