"""Predicted costs, in nominal nanoseconds, for d columns.

Choices are made from these and never from the clock, so a seed fixes the draws.
"""

SEARCH = 2500  # a stored draw's share of the search for a warp


def heavy_row(d: int) -> float:
    """One row's remainder in float64, streamed."""
    return 1.4 + 0.1 * d


def guide_row(d: int, rough: bool) -> float:
    """One row's force, streamed; in float32 if `rough`."""
    return 0.5 + 0.05 * d if rough else 1.5 + 0.12 * d


def product(d: int) -> float:
    """A square matrix times a vector."""
    return 0.12 * d * d


def site(d: int) -> float:
    """A stored draw's share of fitting the Gaussian to one row."""
    return 0.2 + 0.0002 * d * d


def light_row(d: int) -> float:
    """One row drawn at random, fetched and evaluated."""
    return 30 + 1.3 * d


def step(d: int) -> float:
    """An integrator's step, rows aside."""
    return 40 + 2.5 * d


def hessian_row(d: int) -> float:
    """One row in a pass that sums a Hessian, or measures lengths."""
    return 10 + d + 0.03 * d * d


def draw(n: int, d: int) -> float:
    """What a stored draw costs any sampler: its share of set-up, and diagnostics."""
    return 1000 + 40 * d + 0.1 * d * d + n * hessian_row(d) / 1000
