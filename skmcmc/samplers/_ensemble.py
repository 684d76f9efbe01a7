"""All the chains of one run, on their threads."""

from collections.abc import Callable, Sequence
from typing import Any, Final

import numpy as np
from scipy.special import ndtri

from .._target.target import Target
from .._workers import Workers
from ._chains import COUNTS, Chains

MAX_STAGES = 60
# In matrix entries: a call to a density or for a gradient, and a row's loss.
CALL_WORK, LOSS_WORK = 10_000, 16


class Ensemble[Group: Chains]:
    """Groups of chains on one target, each made by kind(target, ..., *settings).

    With `lockstep`, as few groups as keep every thread busy; otherwise a chain each.
    """

    def __init__(
        self,
        kind: Callable[..., Group],
        target: Target,
        generators: Sequence[np.random.BitGenerator],
        workers: Workers,
        *settings: Any,
        lockstep: bool = False,
    ) -> None:
        self.target, self.workers, self.n_chains = target, workers, len(generators)
        size = -(-self.n_chains // workers.n_threads) if lockstep else 1
        self.spans = [slice(k, k + size) for k in range(0, self.n_chains, size)]
        self.groups: Final[Sequence[Group]] = [
            kind(target, generators[span], workers.stop, *settings)
            for span in self.spans
        ]
        if target.starts is not None:
            for group, span in zip(self.groups, self.spans, strict=True):
                group.position[:] = target.starts[span]
        self.thin = 1  # transitions in a draw
        self.n_transitions = 0
        self.accepted = 1.0  # the share, in the warm-up, at the settings now in force

    def set(self, name: str, value: float) -> None:
        for group in self.groups:
            setattr(group, name, value)

    def advance(self, n_states: int, n_transitions: int) -> np.ndarray:
        """States `n_transitions` apart, as (chain, state, dimension)."""
        out = np.empty((self.n_chains, n_states, self.target.n_dimensions))
        self.workers.map(
            lambda k: self.groups[k].run(out[self.spans[k]], n_transitions),
            range(len(self.groups)),
        )
        self.n_transitions += n_states * n_transitions
        return out

    def run(self, n_draws: int, spacing: int = 1) -> np.ndarray:
        return self.advance(n_draws, spacing * self.thin)

    def n_states(self) -> int:
        """States read off so far, over all chains; another thread may ask."""
        return sum(group.n_states * group.n_chains for group in self.groups)

    def counts(self) -> dict[str, float]:
        """Totals so far, summed in the order of chains however they are grouped."""
        totals = np.concatenate([group.counts for group in self.groups]).sum(axis=0)
        return dict(zip(COUNTS, totals.tolist(), strict=True))

    def work(self) -> float:
        """Matrix entries read so far, a step's overhead counting as a panel of rows."""
        counts = self.counts()
        n_steps = counts["n_gradients"] + counts["n_proposals"]
        entries = counts["rows_touched"] * (self.target.row_length + LOSS_WORK)
        entries += 32 * n_steps * self.target.n_dimensions
        n_calls = sum(self.target.queries().values()) or counts["n_gradients"]
        return entries + CALL_WORK * n_calls

    def warm_up(self, n_transitions: int) -> float:
        """Run on, keeping nothing, and return the share of proposals accepted."""
        before = self.counts()
        self.advance(1, n_transitions)
        self.accepted = acceptance(before, self.counts())
        return self.accepted

    def tune_step(
        self,
        step: float,
        goal: float,
        order: float,
        n_transitions: int,
        n_stages: int = 8,
        largest: float = 1e100,
    ) -> float:
        """Set the step size at which a share `goal` of proposals is accepted.

        The log acceptance ratio is taken as normal, with an sd that grows as
        step**order. Stages that were far off do not count, and later ones move less.
        """
        n_close = 0
        for _ in range(MAX_STAGES):
            self.set("step_size", step)
            accepted = np.clip(self.warm_up(n_transitions), 1e-6, 1 - 1e-6)
            ratio = ndtri(goal / 2) / ndtri(accepted / 2)
            factor = min(
                ratio ** (1 / order / np.sqrt(1 + n_close)), 10, largest / step
            )
            step = max(float(step * factor), 1e-100)
            n_close += 0.6 < factor < 1.6
            if n_close == n_stages:
                break
        self.set("step_size", step)
        return step


def acceptance(before: dict[str, float], after: dict[str, float]) -> float:
    proposed = after["n_proposals"] - before["n_proposals"]
    return (after["n_accepted"] - before["n_accepted"]) / max(proposed, 1)
