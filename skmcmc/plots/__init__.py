"""Pictures of a fit, in the style of scikit-learn's displays.

They need the ``plots`` extra. Each `from_estimator` takes an estimator, a pipeline or a
search; it draws, and returns a display that holds the numbers and can `plot` again.
"""

from ._check import PredictiveCheckDisplay
from ._coefficients import CoefficientDisplay
from ._effect import EffectDisplay
from ._path import PathDisplay
from ._trace import TraceDisplay

__all__ = [
    "CoefficientDisplay",
    "EffectDisplay",
    "PathDisplay",
    "PredictiveCheckDisplay",
    "TraceDisplay",
]
