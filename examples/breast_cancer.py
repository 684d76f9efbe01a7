"""The posterior of a logistic regression on the Wisconsin breast cancer data."""

import numpy as np
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from skmcmc import BayesianLogisticRegression

data = load_breast_cancer()
X, X_test, y, y_test = train_test_split(data.data, data.target, random_state=0)

# The default prior does not depend on units, so the columns need no scaling.
model = BayesianLogisticRegression(random_state=0).fit(X, y)
print(model.summary(feature_names=data.feature_names))

benign = model.predict_proba(X_test)[:, 1]
print(f"\nHeld-out log loss: {log_loss(y_test, benign):.3f}")

# Each draw is a whole model, so any function of it has a posterior too.
hardest = np.abs(benign - 0.5).argmin()
draws = model.sample_posterior()
chances = expit(draws["coef"] @ X_test[hardest] + draws["intercept"])
low, high = np.quantile(chances, [0.05, 0.95])
print(
    f"The hardest case is benign with probability {benign[hardest]:.2f} "
    f"(90% interval {low:.2f} to {high:.2f})."
)
