"""
Data larger than memory
=======================

Clicks on two million impressions, in Parquet files that no process reads whole. The
posterior is as exact as if they were all in memory.
"""

# %%
# The files are simulated here, a day to each.
import tempfile

import dask.dataframe as dd
import numpy as np
import pandas as pd
from scipy.special import expit

from skmcmc import BayesianLogisticRegression

folder = tempfile.TemporaryDirectory()
rng, n = np.random.default_rng(0), 200_000
for day in range(10):
    rows = pd.DataFrame({"slot": rng.integers(1, 6, n), "phone": rng.random(n) < 0.6})
    rows["new_design"] = (day == 9) & (rng.random(n) < 0.01)
    logit = -3 - 0.3 * rows["slot"] + 0.2 * rows["phone"] + 0.5 * rows["new_design"]
    rows["clicked"] = rng.random(n) < expit(logit)
    rows.to_parquet(f"{folder.name}/{day}.parquet")

# %%
# Dask runs each pass over the files: here on threads, and on a cluster if there is a
# ``distributed.Client``. The new design was shown on one day only, to a few users, and
# its interval is that much wider.
impressions = dd.read_parquet(folder.name)
X, y = impressions.drop(columns="clicked"), impressions["clicked"]
model = BayesianLogisticRegression(random_state=0).fit(X, y)
print(model.summary())
report = model.diagnostics_
print(f"{report.n_passes} passes, and {report.n_heavy_rows} rows held throughout")

# %%
# Predictions are Dask arrays, and nothing is read until one is computed.
chances = model.predict_proba(X)[:, 1]
print(f"{chances.sum().compute():,.0f} clicks expected, {y.sum().compute():,} seen")
folder.cleanup()
