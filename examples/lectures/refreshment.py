"""The Bouncy Particle Sampler needs refreshment, and Zig-Zag does not."""

import numpy as np
from common import mixing_lag, panels, run, standard_normal
from scipy import stats

from skmcmc.samplers import BPS, ZigZag
from skmcmc.targets import StudentT

D = 64
figure, (speed, bouncy, zigzag, tails) = panels(4)

rates = np.geomspace(0.25, 8, 11)
mixing = []
for rate in rates:
    draws = run(
        standard_normal(D), BPS(rate, "sphere", interval=4), n_draws=15_000
    ).draws
    mixing.append(1 / (4 * mixing_lag((draws**2).sum(axis=2))))
curve = np.polynomial.Polynomial.fit(np.log(rates), np.log(mixing), 4)
fine = np.geomspace(rates[0], rates[-1], 500)
best = fine[curve(np.log(fine)).argmax()]
print(f"The log density mixes fastest at a refresh rate of {best:.2f}.")
speed.semilogx(rates, mixing, "o", fine, np.exp(curve(np.log(fine))))
speed.axvline(1.424, color="grey", linestyle=":")
speed.set(title=f"BPS, d = {D}: best at {best:.2f}", xlabel="refresh rate")
speed.set(ylabel="1 / mixing time of the log density")

for axis, sampler, title in [
    (bouncy, BPS(0, "sphere", keep_path=True), "BPS, no refreshment"),
    (zigzag, ZigZag(keep_path=True), "Zig-Zag, no excess rate"),
]:
    result = run(standard_normal(2), sampler, x0=[1, 0], n_chains=1, n_draws=400)
    nearest = np.linalg.norm(result.draws, axis=2).min()
    print(f"{title}: the nearest draw to the mode is {nearest:.2f} away.")
    axis.plot(*result.paths[0].positions.T, linewidth=0.4)
    axis.set(title=title, aspect="equal", xlim=(-4, 4), ylim=(-4, 4))

draws = run(StudentT(3, 2), ZigZag(), n_draws=200_000).draws[:, :, 0]
levels = np.geomspace(0.001, 0.5, 12)
found, expected = np.quantile(np.abs(draws), 1 - levels), stats.t(3).isf(levels / 2)
print(
    f"Zig-Zag on Student-t(3): quantiles within {abs(found / expected - 1).max():.1%}."
)
tails.loglog(expected, levels, label="exact")
tails.loglog(found, levels, "o", label="Zig-Zag")
tails.set(title="Student-t(3), no excess rate", xlabel="a", ylabel="P(|x| > a)")
tails.legend()
figure.savefig("refreshment.png")
