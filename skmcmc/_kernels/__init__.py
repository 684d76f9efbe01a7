"""The vector loops, from the widest build that this processor can run.

The environment variable ``SKMCMC_SIMD`` forces a narrower one.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from .base import Kernels, Likelihood, instruction_sets

INSTRUCTION_SET = os.environ.get("SKMCMC_SIMD") or instruction_sets()[-1]
if INSTRUCTION_SET not in instruction_sets():
    raise ImportError(
        f"SKMCMC_SIMD is {INSTRUCTION_SET!r}, but this processor runs only "
        f"{instruction_sets()}."
    )
if TYPE_CHECKING:
    from . import baseline as build
else:
    build = import_module(f"{__name__}.{INSTRUCTION_SET}")

KERNELS: Kernels = build.VectorKernels()

__all__ = ["KERNELS", "Likelihood", "build"]
