"""The distribution of an outcome given its linear predictor, for each model."""

from ._base import Curved, Draws, Family
from ._classes import Classes, Logit, Ordinal, Probit, Softmax
from ._numbers import (
    Additive,
    Gamma,
    Gaussian,
    NegativeBinomial,
    Numbers,
    Poisson,
    StudentT,
)

__all__ = [
    "Additive",
    "Classes",
    "Curved",
    "Draws",
    "Family",
    "Gamma",
    "Gaussian",
    "Logit",
    "NegativeBinomial",
    "Numbers",
    "Ordinal",
    "Poisson",
    "Probit",
    "Softmax",
    "StudentT",
]
