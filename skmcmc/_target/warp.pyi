from numpy import ndarray

from .matrices import Arrow
from .switch import Switches

KNOTS: ndarray

class Warp:
    d: int
    n_hypers: int
    n_switches: int
    centre: ndarray
    scale: ndarray
    mix: ndarray
    def __init__(
        self,
        hypers: ndarray,
        noise: float,
        share: ndarray,
        pull: ndarray,
        bounds: tuple[ndarray, ndarray, ndarray] | None = None,
        arrow: Arrow | None = None,
    ) -> None: ...
    def reframe(self, centre: ndarray, scale: ndarray, mix: ndarray) -> None: ...
    def set_curve(self, i: int, middle: float, log_slopes: ndarray) -> None: ...
    def set_switches(self, switches: Switches | None) -> None: ...
    def move(self, mean: ndarray, sd: ndarray) -> None: ...
    def following(self, shift: ndarray) -> ndarray: ...
    def points(self, x: ndarray) -> ndarray: ...
