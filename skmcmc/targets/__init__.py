"""Built-in densities for `skmcmc.sample`."""

from ._builtin import Gaussian, Product, StudentT

__all__ = ["Gaussian", "Product", "StudentT"]
