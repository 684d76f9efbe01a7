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


SHARES = {ULA: (0.04, 0.4), ULMC: (0.08, 0.8), Midpoint: (0.8, 1.5)}


def trade_off(kind, kappa, n_steps):
    """The measured bias, and queries to mix, at each of several step sizes."""
    root, found = np.sqrt(kappa), []
    for share in np.geomspace(*SHARES[kind], n_steps):
        # Steps and friction are in the units of the stiffest coordinate.
        sampler = ULA(share / kappa) if kind is ULA else kind(share / root, 2 * root)
        found.append(measure(sampler, kappa, 1 + int(kappa / share / 8)))
    return np.transpose(found)


def queries_at(error, biases, queries):
    return np.exp(
        np.polyval(np.polyfit(np.log(biases), np.log(queries), 1), np.log(error))
    )


KAPPAS = [4, 16, 64]
accuracy.set(title="accuracy", xlabel="1 / bias", ylabel="queries to mix")
conditioning.set(title="conditioning", xlabel="condition number")
conditioning.set(ylabel="queries to mix, at a bias of 5%")
exact = [measure(MALA(), kappa, 1 + kappa // 4)[1] for kappa in KAPPAS]
accuracy.axhline(exact[0], color="C3", label="MALA, which has no bias")
for name, kind in BIASED.items():
    biases, queries = trade_off(kind, KAPPAS[0], 4)
    plot_power_law(accuracy, 1 / biases, queries, name)
    costs = [queries_at(0.05, *trade_off(kind, kappa, 2)) for kappa in KAPPAS]
    plot_power_law(conditioning, KAPPAS, costs, name)
plot_power_law(conditioning, KAPPAS, exact, "MALA")
figure.savefig("bias.png")
