"""Predicted costs, in nominal nanoseconds, for d columns.

Choices are made from these and never from the clock, so a seed fixes the draws.
"""


def heavy_row(d: int) -> float:
    """One row's remainder in float64, streamed."""
    return 1.4 + 0.05 * d


def guide_row(d: int) -> float:
    """One row's force in float32, streamed."""
    return 0.5 + 0.05 * d


def light_row(d: int) -> float:
    """One row drawn at random, fetched and evaluated."""
    return 30 + 1.0 * d


def step(d: int) -> float:
    """An integrator's step, rows aside."""
    return 40 + 2.5 * d


def draw(n: int, d: int) -> float:
    """What a stored draw costs any sampler: its share of set-up, and diagnostics."""
    return 1000 + 40 * d + 0.1 * d * d + n * (10 + d + 0.015 * d * d) / 1000
