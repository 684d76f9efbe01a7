"""The cost of an effective draw of a logistic regression, as the rows grow."""

import numpy as np
from common import least_ess, panels, plot_power_law

from skmcmc import BayesianLogisticRegression

SIZES = 10 ** np.arange(3, 7)
rng = np.random.default_rng(0)
X = rng.standard_normal((SIZES[-1], 8))
y = X @ np.linspace(-0.5, 0.5, 8) + rng.logistic(size=len(X)) > 0

figure, axes = panels(2)
for axis, subsample in zip(axes, [False, True], strict=True):
    axis.set(title=f"subsample={subsample}", xlabel="rows")
    axis.set(ylabel="rows touched for an effective draw")
    sizes = SIZES if subsample else SIZES[:3]
    for sampler in ("zigzag", "bps", "mrw"):
        model = BayesianLogisticRegression(sampler, subsample=subsample, random_state=0)
        reports = [model.fit(X[:n], y[:n]).diagnostics_ for n in sizes]
        costs = [report.rows_touched / least_ess(report) for report in reports]
        plot_power_law(axis, sizes, costs, sampler)
figure.savefig("subsampling.png")
