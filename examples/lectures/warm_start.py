"""MALA from the mode, cold and after underdamped Langevin, as the dimension grows."""

import numpy as np
from common import panels, plot_power_law, run, standard_normal

from skmcmc.samplers import MALA

DIMENSIONS = 4 ** np.arange(2, 7)
N_CHAINS = 8


def queries_to_arrive(d, step, warm, n_draws, thin=1):
    """The median gradient queries until |x|^2 is within two sds of its mean."""
    sampler = MALA(step, thin, warm_start=warm)
    result = run(
        standard_normal(d), sampler, x0=np.zeros(d), n_chains=N_CHAINS, n_draws=n_draws,
        n_warmup=0,
    )  # fmt: skip
    arrived = np.abs((result.draws**2).sum(axis=2) - d) < 2 * np.sqrt(2 * d)
    steps = np.where(arrived.any(axis=1), thin * (1 + arrived.argmax(axis=1)), np.inf)
    before = result.diagnostics.n_gradients / N_CHAINS - n_draws * thin
    return before + np.median(steps)


figure, axis = panels(1)
axis.set(title="MALA from the mode", xlabel="d", ylabel="gradient queries to the bulk")
bulk_step = 1.36 * DIMENSIONS ** (-1 / 3)
pairs = list(zip(DIMENSIONS, bulk_step, strict=True))
stuck = [queries_to_arrive(d, h, False, 2000, 1 + d // 40) for d, h in pairs[:4]]
plot_power_law(axis, DIMENSIONS[:4], stuck, "cold, bulk's step")
small = [queries_to_arrive(d, d**-0.5, False, 400) for d in DIMENSIONS]
plot_power_law(axis, DIMENSIONS, small, "cold, step d^(-1/2)")
warm = [queries_to_arrive(d, h, True, 100) for d, h in pairs]
plot_power_law(axis, DIMENSIONS, warm, "warm, bulk's step")
figure.savefig("warm_start.png")
