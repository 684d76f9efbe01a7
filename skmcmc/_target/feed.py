"""The passes that bring heavy rows, and batches of light ones, to the samplers.

Each block gives a Poisson number of light rows, in proportion to the sum of its bounds.
Shuffled together they are independent draws from all light rows, so no block needs to
know of any other. A batch depends only on its chain, and on how many came before it.
"""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from .._stores import check_held
from .._workers import Workers
from .blocks import CHANGED, Blocks, concatenate
from .design import Design
from .held import HeldRows

MAX_FETCHED = 2**24  # entries of light rows from one pass, for all the chains
LEAST_BATCH = 2000
GROWTH = 4  # from one of a chain's batches to its next
TOO_HEAVY = "Subsampling cannot pay here: too many rows sway the posterior on their own"

Divide = Callable[[Design, Workers], tuple[np.ndarray, HeldRows | None]]
Order = tuple[list[int], float]  # a seed, and rows wanted for each unit of bound


class Batch(NamedTuple):
    design: Design
    bounds: np.ndarray
    norm: np.ndarray


@dataclass
class Delivery:
    heavy: Design
    n_light: int
    total: float
    batches: list[Batch]


class Feed:
    """`divide` splits a block. The first batches should serve `n_draws`, at
    `visits` to a row for each unit of its bound; bounds are thought to sum to `total`.
    """

    def __init__(
        self,
        blocks: Blocks,
        divide: Divide,
        generators: Sequence[np.random.BitGenerator],
        n_draws: int,
        visits: float,
        total: float,
        workers: Workers,
    ) -> None:
        self.blocks, self.divide, self.workers = blocks, divide, workers
        self.generators, self.lock = list(generators), threading.Lock()
        self.seeds = [
            generator.spawn(1)[0].random_raw(2).tolist() for generator in generators
        ]
        self.n_taken = [0] * len(generators)
        self.waiting: dict[int, Batch] = {}
        width = (blocks.n_columns + 4) * len(generators)
        self.largest_batch = max(MAX_FETCHED // width, LEAST_BATCH)

        per_draw = max(visits * total, 0.01)
        size = per_draw * (2 * n_draws + 500)  # the warm-up too, with room to spare
        self.first_size = min(max(size, LEAST_BATCH), self.largest_batch)
        first = self._deliver(self.first_size * visits / per_draw)
        self.heavy, self.n_rows, self.total = first.heavy, first.n_light, first.total

    def take(self, generator: np.random.BitGenerator) -> Batch:
        """The next batch for the chain with this generator."""
        chain = self.generators.index(generator)
        with self.lock:
            if chain not in self.waiting:
                found = self._deliver(None)
                if not np.isclose(found.total, self.total, rtol=1e-6, atol=0):
                    raise ValueError(CHANGED)
            self.n_taken[chain] += 1
            return self.waiting.pop(chain)

    def _deliver(self, first_rate: float | None) -> Delivery:
        """A pass, with a batch for each chain that has none waiting."""
        orders = {
            chain: ([*seed, self.n_taken[chain]], first_rate or self._rate(chain))
            for chain, seed in enumerate(self.seeds)
            if chain not in self.waiting
        }
        task = partial(_from_block, self.divide, [*orders.values()], bool(first_rate))
        found = self.blocks.reduce_numbered(task, _merge, self.workers)
        for (chain, (seed, _)), batch in zip(
            orders.items(), found.batches, strict=True
        ):
            rows = np.random.default_rng([0, *seed]).permutation(len(batch.bounds))
            self.waiting[chain] = Batch(
                batch.design.take(rows), batch.bounds[rows], batch.norm.take(rows, 1)
            )
        return found

    def _rate(self, chain: int) -> float:
        size = self.first_size * GROWTH ** min(self.n_taken[chain], 20)
        return min(size, self.largest_batch) / self.total

    def total_change(self, ends: np.ndarray) -> float:
        """The rise in all the light rows' remainders, from a pass."""
        task = partial(_total_change, self.divide, ends)
        return self.blocks.reduce(task, math.fsum, self.workers)


def _from_block(
    divide: Divide,
    orders: list[Order],
    with_heavy: bool,
    number: int,
    design: Design,
    workers: Workers,
) -> Delivery:
    heavy, light = divide(design, workers)
    none = Batch(design.without_rows(), np.empty(0), np.empty((design.n_predictors, 0)))
    found = Delivery(design.take(heavy[: None if with_heavy else 0]), 0, 0, [])
    for seed, rate in orders:
        rng = np.random.default_rng([1 + number, *seed])
        drawn = light and light.draw(rng.poisson(rate * light.total), rng.bit_generator)
        found.batches.append(Batch(*drawn) if drawn else none)
    if light:
        found.n_light, found.total = light.n_rows, light.total
    return _merge([found])


def _merge(parts: list[Delivery]) -> Delivery:
    heavy = [part.heavy for part in parts]
    check_held(sum(design.n_rows for design in heavy), heavy[0].n_columns, TOO_HEAVY)
    batches = [
        Batch(
            concatenate([batch.design for batch in own]),
            np.concatenate([batch.bounds for batch in own]),
            np.hstack([batch.norm for batch in own]),
        )
        for own in zip(*(part.batches for part in parts), strict=True)
    ]
    n_light = sum(part.n_light for part in parts)
    return Delivery(concatenate(heavy), n_light, sum(p.total for p in parts), batches)


def _total_change(
    divide: Divide, ends: np.ndarray, design: Design, workers: Workers
) -> float:
    _, light = divide(design, workers)
    return light.total_change(ends) if light else 0.0
