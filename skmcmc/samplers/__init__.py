"""Samplers whose settings can be passed to an estimator, and searched over."""

from ._base import Sampler
from ._bouncy import BPS, Boomerang
from ._hmc import HMC
from ._mala import MALA
from ._mrw import MRW
from ._nuts import NUTS
from ._path import Path
from ._selection import Gibbs, StickyZigZag
from ._unadjusted import ULA, ULMC, Midpoint
from ._zigzag import ZigZag

SAMPLERS: dict[str, type[Sampler]] = {
    kind.__name__.lower(): kind
    for kind in (HMC, NUTS, MALA, MRW, ZigZag, BPS, Boomerang, ULA, ULMC, Midpoint)
}

__all__ = [
    "BPS",
    "HMC",
    "MALA",
    "MRW",
    "NUTS",
    "ULA",
    "ULMC",
    "Boomerang",
    "Gibbs",
    "Midpoint",
    "Path",
    "Sampler",
    "StickyZigZag",
    "ZigZag",
]
