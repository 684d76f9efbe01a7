"""Anisotropy slows Zig-Zag, and whitening undoes it."""

import numpy as np
from common import least_ess, panels, plot_power_law, run
from scipy.stats import ortho_group

from skmcmc.samplers import ZigZag
from skmcmc.targets import Gaussian

D = 10
KAPPAS = 10.0 ** np.arange(5)
rotation = ortho_group.rvs(D, random_state=0)

figure, axis = panels(1)
axis.set(
    title="Zig-Zag", xlabel="condition number", ylabel="flips for an effective draw"
)
for name, whiten in [("as it is", False), ("whitened", True)]:
    flips = []
    for kappa in KAPPAS:
        target = Gaussian(0, (rotation * np.geomspace(1, kappa, D)) @ rotation.T)
        report = run(
            target, ZigZag(), precondition=whiten, n_draws=20_000, n_warmup=100
        ).diagnostics
        flips.append(report.n_events / least_ess(report))
    plot_power_law(axis, KAPPAS, flips, name)
figure.savefig("anisotropy.png")
