"""Samplers whose settings can be passed to an estimator, and searched over."""

from ._base import Sampler
from ._hmc import HMC
from ._nuts import NUTS
from ._zigzag import ZigZag

__all__ = ["HMC", "NUTS", "Sampler", "ZigZag"]
