"""A frame for a density that is far narrower along a few directions than the rest.

A prior on a sum does that, and so do columns that share a factor. It makes the Hessian
dense, but differences of the gradient find its leading axes without forming it.
"""

import numpy as np
from scipy.linalg import eigh, qr

from .._target.frame import Frame, SteppedFrame
from .._target.steps import Squeezes
from .._target.target import Target
from ._links import NUDGE

N_AXES, N_POINTS, N_ITERATIONS = 24, 4, 3
STIFF = 4  # an axis's curvature, over that of those which are left


def squeezed(density: Target, draws: np.ndarray) -> Frame | None:
    """The density's diagonal frame, squeezed along its stiff axes if it has any."""
    points = draws[np.linspace(0, len(draws) - 1, N_POINTS, dtype=int)]
    slopes = density.evaluate(points, True)
    image = np.random.default_rng(0).standard_normal((N_AXES, draws.shape[1]))
    for _ in range(N_ITERATIONS):
        basis = qr(image.T, mode="economic")[0].T.copy()
        nudged = [density.evaluate(point + NUDGE * basis, True) for point in points]
        image = (np.mean(nudged, axis=0) - slopes.mean(axis=0)) / NUDGE
        if not np.isfinite(image).all():
            return None
    curvatures, turn = eigh((image @ basis.T + basis @ image.T) / 2)
    rest = max(curvatures[0], 1)
    if not (stiff := curvatures > STIFF * rest).any():
        return None
    axes, frame = turn.T[stiff] @ basis, density.frame
    factors = np.sqrt(rest / curvatures[stiff])
    steps = Squeezes(axes * frame.matrix, axes / frame.matrix, factors)
    return SteppedFrame(frame.offset, frame.matrix, steps)
