from typing import Any

from .._target.density import Density
from .._target.frame import Frame

class Callables(Density):
    has_gradient: bool
    compiled: bool
    def __init__(
        self, potential: Any, grad: Any, d: int, smoothness: float | None
    ) -> None: ...
    def reframe(self, frame: Frame) -> None: ...
