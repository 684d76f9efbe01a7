"""Chains for the selection priors. docs/selection.md has the mathematics."""

cimport numpy as cnp
from libc.math cimport INFINITY, M_PI, exp, expm1, fabs, log, log1p, sqrt
from libc.string cimport memcpy, memset
from numpy.random.c_distributions cimport (
    random_standard_exponential,
    random_standard_normal,
)

from .._target.penalty cimport Penalty
from ..samplers._chains cimport Chains
from .predictor cimport Directions, Local, Predictor

import numpy as np

cnp.import_array()

include "sweep.pxi"
include "horseshoe.pxi"
include "spike_slab.pxi"
include "sticky.pxi"
