"""Where the jets are taken, and the bound on each row's remainder."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..._workers import Workers
from ..approximation import Approximation
from ..design import Design
from ..rule import Rule
from . import passes
from .rows import moves

N_POINTS = 256
MARGIN = 3  # beyond the furthest of those


@dataclass(kw_only=True)
class JetRule(Rule):
    """A displacement is x - origin, and then each extra parameter's move from
    `centre` over its `spread`. rows.pxd says how its power measures that."""

    centre: np.ndarray
    spread: np.ndarray
    powers: np.ndarray

    @classmethod
    def around(cls, approximation: Approximation, plain: Rule) -> Self:
        """For the region that the warp takes N(0, I) to."""
        warp, d = approximation.warp, len(plain.origin)
        assert warp
        likelihood = approximation.design.likelihood
        x = np.random.default_rng(0).standard_normal((N_POINTS, len(warp.centre)))
        x[0] = 0
        points = warp.points(x)
        extras = points[:, d : d + likelihood.n_extras]
        powers, widest = map(
            np.array, zip(*likelihood.jet_scales(extras[0]), strict=True)
        )
        moved = moves(extras, powers)
        spread = np.sqrt(np.square(moved).mean(axis=0))
        scaled = np.hstack([points[:, :d] - plain.origin, moved / (spread + 1e-300)])
        radius = max(plain.radius, np.linalg.norm(scaled, axis=1).max() + MARGIN)
        plain = replace(plain, radius=radius)
        # In a funnel, jets are so far out that the chains might never go to its tails.
        if (spread > widest).any():
            plain.threshold = -np.inf
        return cls(**vars(plain), centre=extras[0].copy(), spread=spread, powers=powers)

    def bounds(
        self, design: Design, eta: np.ndarray, norm: np.ndarray, workers: Workers
    ) -> np.ndarray:
        bounds = np.empty(design.n_rows)
        workers.sweep(passes.bound, design, self, eta[0], norm[0], bounds)
        return bounds
