"""All the chains of one fit, on their threads."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np

from .._target.target import Target
from .._workers import Workers
from ._chains import COUNTS, Chains

Group = TypeVar("Group", bound=Chains, covariant=True)


class Ensemble(Generic[Group]):
    """Groups of chains on one target. A thread runs a group at a time."""

    def __init__(
        self, target: Target, groups: Sequence[Group], workers: Workers
    ) -> None:
        self.target, self.groups, self.workers = target, groups, workers
        self.edges = np.cumsum([0] + [group.n_chains for group in groups]).tolist()
        self.accepted = 0.0  # the share, in the warm-up, at the settings now in force

    def run(self, n_draws: int, spacing: int = 1) -> np.ndarray:
        """Every `spacing`-th state, as (chain, draw, dimension)."""
        out = np.empty((self.edges[-1], n_draws, self.target.n_dimensions))
        self.workers.map(
            lambda k: self.groups[k].run(
                out[self.edges[k] : self.edges[k + 1]], spacing
            ),
            range(len(self.groups)),
        )
        return out

    def counts(self) -> dict[str, float]:
        """Totals so far, summed in the order of chains however they are grouped."""
        totals = np.concatenate([group.counts for group in self.groups]).sum(axis=0)
        return dict(zip(COUNTS, totals.tolist(), strict=True))

    def warm_up(self, n_transitions: int) -> float:
        """Run on, keeping nothing, and return the share of proposals accepted."""
        before = self.counts()
        self.run(1, spacing=n_transitions)
        self.accepted = acceptance(before, self.counts())
        return self.accepted

    def work(self) -> float:
        """Matrix entries read so far, a step's overhead counting as a panel of rows."""
        counts = self.counts()
        n_steps = counts["n_gradients"] + counts["n_proposals"]
        return (counts["rows_touched"] + 32 * n_steps) * self.target.n_dimensions


def acceptance(before: dict[str, float], after: dict[str, float]) -> float:
    proposed = after["n_proposals"] - before["n_proposals"]
    return (after["n_accepted"] - before["n_accepted"]) / max(proposed, 1)
