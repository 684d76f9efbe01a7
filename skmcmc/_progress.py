"""Progress bars, drawn by the calling thread while others work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass
class Stage:
    label: str
    unit: str
    count: Callable[[], int]
    total: int | None = None


class Bars:
    """A bar for each of `stages`, a list that grows as the job goes on."""

    def __init__(self, stages: list[Stage]) -> None:
        self.stages = stages
        self.bars: list[Any] = []

    def update(self) -> None:
        for number, stage in enumerate(self.stages[:]):
            if number == len(self.bars):
                from tqdm.auto import tqdm  # it would slow every import of skmcmc

                if self.bars:
                    self.bars[-1].close()
                self.bars.append(
                    tqdm(
                        desc=stage.label,
                        total=stage.total,
                        unit=f" {stage.unit}",
                        unit_scale=True,
                    )
                )
            self.bars[number].update(stage.count() - self.bars[number].n)

    def close(self) -> None:
        self.update()
        if self.bars:
            self.bars[-1].close()
