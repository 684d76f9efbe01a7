"""Held-out log loss under the default prior, against LogisticRegressionCV's."""

import warnings

import numpy as np
import tasks
from measure import CORES, geometric_mean, header, row
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skmcmc import BayesianLogisticRegression

SETS = [name for name in tasks.SMALL + tasks.TALL if not name[0].isdigit()]


def log_loss(model, X, y):
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    scores = cross_val_score(
        model, X, y, cv=folds, scoring="neg_log_loss", n_jobs=CORES
    )
    return -np.mean(scores)


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    tuned = LogisticRegressionCV(
        scoring="neg_log_loss", solver="newton-cholesky", max_iter=1000
    )
    header("task", "skmcmc", "LogisticRegressionCV", "ratio")
    ratios = []
    for name in ["endometrial", *SETS]:
        X, y = tasks.load_raw(name)
        ours = log_loss(BayesianLogisticRegression(random_state=0), X, y)
        theirs = log_loss(make_pipeline(StandardScaler(), tuned), X, y)
        ratios.append(ours / theirs)
        row(name, f"{ours:.4f}", f"{theirs:.4f}", f"{ratios[-1]:.3f}")
    print(f"\nGeometric mean: {geometric_mean(ratios):.3f}")
