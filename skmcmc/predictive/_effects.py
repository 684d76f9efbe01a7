"""Groups' intercepts, as coefficients of the indicators that follow a row's columns."""

from collections.abc import Sequence

import numpy as np

from .families import Draws

# A factor, and either a known level's place among all levels, or minus a seed.
Indicator = tuple[int, int]


def with_effects(draws: Draws, indicators: Sequence[Indicator]) -> Draws:
    """The draws, with a coefficient for each indicator. A new level's is its factor's
    scale times normal draws that its seed fixes, so that predictions repeat."""
    if not indicators:
        return draws
    known, p = draws["group_intercept"], draws["coef"].shape[-1]
    effects = known[..., [max(place, 0) for _, place in indicators]]
    coef = np.concatenate([draws["coef"], effects], axis=-1)
    for j, (factor, place) in enumerate(indicators, p):
        if place < 0:
            rng = np.random.default_rng([factor, -place])
            noise = rng.standard_normal(known.shape[:-1])
            coef[..., j] = (noise.T * draws["group_scale"][:, factor]).T
    return {**draws, "coef": coef}
