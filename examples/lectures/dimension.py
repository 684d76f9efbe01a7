"""The effort to mix on N(0, I), against the dimension.

A Zig-Zag flip counts as 1, and any other event, step or gradient as d.
"""

import numpy as np
from common import mixing_lag, panels, plot_power_law, run, standard_normal

from skmcmc.samplers import BPS, HMC, MALA, MRW, ZigZag

DIMENSIONS = 2 ** np.arange(4, 11)
N_DRAWS = 3000


def samplers(d):
    """Each method, read often enough to see its radius and coordinates decorrelate."""
    return {
        "Zig-Zag": ZigZag(interval=0.2),
        "BPS": BPS(1.424, "sphere", interval=0.2 * np.sqrt(d)),
        "MALA": MALA(thin=1),
        "random walk": MRW(thin=d // 4),
        "HMC": HMC(),
    }


def efforts(d, sampler):
    """Draws, and the effort of each."""
    start = np.random.default_rng(0).standard_normal(d)
    result = run(standard_normal(d), sampler, x0=start, n_draws=N_DRAWS, n_warmup=0)
    tuned, flips_only = result.sampler, isinstance(sampler, ZigZag)
    if isinstance(sampler, ZigZag | BPS):
        steps = result.diagnostics.n_events / (2 * N_DRAWS)
    else:
        steps = tuned.n_steps if isinstance(sampler, HMC) else tuned.thin
    return result.draws, steps * (1 if flips_only else d)


figure, axes = panels(3)
for axis, title in zip(axes, ["angular momentum", "radius", "coordinate"], strict=True):
    axis.set(title=title, xlabel="d", ylabel="effort to mix")

for name in samplers(4):
    radius, coordinate = [], []
    for d in DIMENSIONS:
        draws, effort = efforts(d, samplers(d)[name])
        radius.append(effort * mixing_lag((draws**2).sum(axis=2)))
        coordinate.append(effort * mixing_lag(draws[:, :, :16]))
    if name in ("Zig-Zag", "BPS"):
        momentum = []
        for d in DIMENSIONS:
            # x . v is the slope of |x|^2 / 2, read here on a much finer grid.
            fine = 0.05 if name == "Zig-Zag" else 0.05 / np.sqrt(d)
            draws, effort = efforts(d, samplers(d)[name].set_params(interval=fine))
            momentum.append(effort * mixing_lag(np.diff((draws**2).sum(axis=2))))
        plot_power_law(axes[0], DIMENSIONS, momentum, name)
    plot_power_law(axes[1], DIMENSIONS, radius, name)
    plot_power_law(axes[2], DIMENSIONS, coordinate, name)
figure.savefig("dimension.png")
