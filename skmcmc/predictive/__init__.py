"""From draws of the parameters to predictions and checks of the model."""

from . import families
from ._methods import ClassifierMethods, RegressorMethods

__all__ = ["ClassifierMethods", "RegressorMethods", "families"]
