"""scikit-learn's contract: validate, fit, store."""

from ._additive import BayesianLinearRegression, BayesianRobustRegression
from ._classifiers import (
    BayesianLogisticRegression,
    BayesianOrdinalRegression,
    BayesianProbitRegression,
)
from ._log_link import (
    BayesianGammaRegression,
    BayesianNegativeBinomialRegression,
    BayesianPoissonRegression,
)

__all__ = [
    "BayesianGammaRegression",
    "BayesianLinearRegression",
    "BayesianLogisticRegression",
    "BayesianNegativeBinomialRegression",
    "BayesianOrdinalRegression",
    "BayesianPoissonRegression",
    "BayesianProbitRegression",
    "BayesianRobustRegression",
]
