"""Where the jets are taken, and the bound on each row's remainder."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..._workers import Workers
from ..approximation import Approximation
from ..design import Design
from ..rule import Rule
from . import passes

N_POINTS = 256
MARGIN = 3  # beyond the furthest of those
# A log scale with a larger sd makes a funnel. Jets would be so far out in its tails
# that the chains might never go there, so every row is heavy.
WIDEST = 0.15


@dataclass(kw_only=True)
class JetRule(Rule):
    """A displacement is x - origin, and then each extra parameter's distance from
    `centre` over its `spread`: on the log scale, unless they are cutpoints."""

    centre: np.ndarray
    spread: np.ndarray
    in_logs: bool

    @classmethod
    def around(cls, approximation: Approximation, plain: Rule) -> Self:
        """For the region that the warp takes N(0, I) to."""
        warp, d = approximation.warp, len(plain.origin)
        assert warp
        end = d + approximation.design.likelihood.n_extras
        x = np.random.default_rng(0).standard_normal((N_POINTS, len(warp.centre)))
        x[0] = 0
        points, in_logs = warp.points(x), approximation.prior.hypers["power"][0] != 0
        centre, extras = points[0, d:end], points[:, d:end]
        moves = np.log(extras / centre) if in_logs else extras - centre
        spread = np.sqrt(np.square(moves).mean(axis=0))
        scaled = np.hstack([points[:, :d] - plain.origin, moves / (spread + 1e-300)])
        radius = max(plain.radius, np.linalg.norm(scaled, axis=1).max() + MARGIN)
        plain = replace(plain, radius=radius)
        if in_logs and spread.max() > WIDEST:
            plain.threshold = -np.inf
        return cls(**vars(plain), centre=centre.copy(), spread=spread, in_logs=in_logs)

    def bounds(
        self, design: Design, eta: np.ndarray, norm: np.ndarray, workers: Workers
    ) -> np.ndarray:
        bounds = np.empty(design.n_rows)
        workers.sweep(passes.bound, design, self, eta[0], norm[0], bounds)
        return bounds
