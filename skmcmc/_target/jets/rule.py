"""Where the jets are taken, and the bound on each row's remainder."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..._workers import Workers
from ..approximation import Approximation
from ..design import Design
from ..rule import Rule
from ..thinning import thin
from . import passes
from .rows import JetRows, moves

N_POINTS = 256
MARGIN = 3  # beyond the furthest of those
# Where the jets' sum is far out, the chains might never go. So every row is heavy if a
# log scale has a larger sd, which makes a funnel; or if, this many sds along a scale,
# the sum is wrong by more than 1.
WIDEST, TAIL = 0.15, 3
N_SAMPLED = 2000  # rows to judge that by, or more if their bounds are large


@dataclass(kw_only=True)
class JetRule(Rule):
    """A displacement is x - origin, and then each extra parameter's move from
    `centre` over its `spread`. rows.pxd says how its power measures that."""

    centre: np.ndarray
    spread: np.ndarray
    powers: np.ndarray
    tails: np.ndarray  # displacements to each side of each scale

    @classmethod
    def around(cls, approximation: Approximation, plain: Rule) -> Self:
        """For the region that the warp takes N(0, I) to."""
        warp, d = approximation.warp, len(plain.origin)
        assert warp
        likelihood, size = approximation.design.likelihood, len(warp.centre)
        x = np.random.default_rng(0).standard_normal((N_POINTS, size))
        x[0], axes = 0, TAIL * np.eye(likelihood.n_extras, size, d)
        points = warp.points(np.concatenate([x, axes, -axes]))
        extras = points[:, d : d + likelihood.n_extras]
        powers = np.array(likelihood.jet_powers(extras[0]))
        moved = moves(extras, powers)
        spread = np.sqrt(np.square(moved[:N_POINTS]).mean(axis=0))
        scaled = np.hstack([points[:, :d] - plain.origin, moved / (spread + 1e-300)])
        radius = max(plain.radius, np.linalg.norm(scaled, axis=1).max() + MARGIN)
        plain = replace(plain, radius=radius)
        if (spread[powers == 0] > WIDEST).any():
            plain.threshold = -np.inf
        return cls(
            **vars(plain),
            centre=extras[0].copy(),
            spread=spread,
            powers=powers,
            tails=scaled[N_POINTS:][np.tile(powers != 1, 2)],
        )

    def bounds(
        self, design: Design, eta: np.ndarray, norm: np.ndarray, workers: Workers
    ) -> np.ndarray:
        bounds = np.empty(design.n_rows)
        workers.sweep(passes.bound, design, self, eta[0], norm[0], bounds)
        return bounds

    def reaches_tails(
        self, design: Design, bounds: np.ndarray, norm: np.ndarray, workers: Workers
    ) -> bool:
        """Whether the jets of the rows with finite bounds are good enough there."""
        light = np.where(bounds < np.inf, bounds, 0)
        if not len(self.tails) or (total := light.sum()) < 1e-3:
            return True
        rows, share = thin(light, min(total / N_SAMPLED, 0.01 / total))
        own = light[rows] / share, norm.take(rows, axis=1), rows[:0]
        jets = JetRows(design.take(rows, share), self, *own, workers)
        changes = [jets.total_change(np.array([0 * end, end])) for end in self.tails]
        return bool(np.abs(changes).max() < 1)
