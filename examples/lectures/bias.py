"""Unadjusted Langevin samplers level off at their bias, and MALA does not."""

import numpy as np
from common import mixing_lag, panels, plot_power_law, run, standard_normal

from skmcmc.samplers import MALA, ULA, ULMC, Midpoint
from skmcmc.targets import Gaussian

D = 16
BIASED = {"ULA (biased)": ULA, "ULMC (biased)": ULMC, "midpoint (biased)": Midpoint}
figure, (floor, accuracy, conditioning) = panels(3)

for name, sampler in {
    "ULA (biased)": ULA(0.2, thin=1),
    "ULMC (biased)": ULMC(0.2, thin=1),
    "midpoint (biased)": Midpoint(0.7, thin=1),
    "MALA": MALA(thin=1),
}.items():
    draws = run(standard_normal(D), sampler, n_chains=8, n_draws=100_000).draws
    steps = np.arange(1, draws.shape[1] + 1)
    variance = (draws**2).mean(axis=2).cumsum(axis=1) / steps
    error = np.sqrt(((variance - 1) ** 2).mean(axis=0))
    floor.loglog(steps * (1 + isinstance(sampler, Midpoint)), error, label=name)
    print(f"{name}: the error in the variance ends at {error[-1]:.4f}.")
floor.set(title="N(0, I)", xlabel="gradient queries", ylabel="error in the variance")
floor.legend()


def measure(sampler, kappa, thin):
    """Stiff coordinates' error in variance, and the queries to mix the soft ones."""
    target = Gaussian(0, np.repeat([1.0, kappa], D))
    draws = run(
        target, sampler.set_params(thin=thin), n_draws=30_000, n_warmup=500
    ).draws
    queries = thin * (1 + isinstance(sampler, Midpoint)) * mixing_lag(draws[:, :, :D])
    return abs(kappa * (draws[:, :, D:] ** 2).mean() - 1), queries


def cost(kind, kappa, errors):
    """Queries to come within each error: log(1 / error) mixing times, at the largest
    step whose bias is no more than that."""
    if kind is MALA:
        return measure(MALA(), kappa, 1 + kappa // 4)[1] * np.log(1 / errors)
    root, found = np.sqrt(kappa), []
    for share in {ULA: [0.03, 0.4], ULMC: [0.06, 0.8], Midpoint: [0.45, 0.9]}[kind]:
        # Steps and friction in the units of the stiffest coordinate.
        sampler = ULA(share / kappa) if kind is ULA else kind(share / root, 2 * root)
        found.append(measure(sampler, kappa, 1 + int(kappa / share / 8)))
    slope, level = np.polyfit(*np.log(found).T, 1)
    return np.exp(level) * errors**slope * np.log(1 / errors)


accuracy.set(title="accuracy", xlabel="1 / error", ylabel="queries / log(1 / error)")
conditioning.set(
    title="conditioning", xlabel="condition number", ylabel="queries for 5%"
)
errors, kappas = np.geomspace(0.2, 0.02, 4), [4, 16, 64]
for name, kind in {**BIASED, "MALA": MALA}.items():
    plot_power_law(
        accuracy, 1 / errors, cost(kind, 4, errors) / np.log(1 / errors), name
    )
    plot_power_law(conditioning, kappas, [cost(kind, k, 0.05) for k in kappas], name)
figure.savefig("bias.png")
