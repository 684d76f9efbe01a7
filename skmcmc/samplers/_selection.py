"""The settings of the samplers for the selection priors."""

from typing import NoReturn

from .._checks import check_flag
from ._base import Sampler


class ForSelection(Sampler):
    """`_selection.route` runs these; they cannot start on any other target."""

    _can_subsample = False
    thin: int | None

    def _start(self, *arguments: object, **keywords: object) -> NoReturn:
        raise ValueError(
            f"{self._label()} runs only under a Horseshoe or SpikeSlab prior. Use "
            "sampler='auto'."
        )


class Gibbs(ForSelection):
    """Sweeps that update a coefficient and its prior scale together. Exact.

    It runs under the `Horseshoe` and `SpikeSlab` priors alone. Each update is
    proposed from a quadratic fit to the likelihood, and has an accept test.

    Parameters
    ----------
    thin : int, default=None
        Sweeps in a draw. None is more where a sweep is cheap.
    """

    __module__ = "skmcmc.samplers"

    def __init__(self, thin: int | None = None) -> None:
        self.thin = thin


class StickyZigZag(ForSelection):
    """The Zig-Zag process in which a coefficient that reaches 0 rests there. Exact.

    It runs under the `SpikeSlab` prior alone.

    Parameters
    ----------
    jumps : bool, default=True
        Follow each stretch of the path with a sweep of `Gibbs`, in which a column
        can enter or leave the model at once. With False only the warm-up does so,
        which is what ``sampler="zigzag"`` means under this prior.
    thin : int, default=None
        Stretches in a draw. None is more where one is cheap.
    """

    __module__ = "skmcmc.samplers"

    def __init__(self, jumps: bool = True, thin: int | None = None) -> None:
        self.jumps = jumps
        self.thin = thin

    def _check(self) -> None:
        super()._check()
        check_flag(self.jumps, "jumps")
