from numpy import ndarray

from .frame import Frame
from .light import LightRows
from .matrices import Symmetric

class Target:
    n_dimensions: int
    whitened: bool
    skewed: bool
    warped: bool
    frame: Frame
    starts: ndarray | None
    light: LightRows | None
    n_exact_rows: int
    row_length: int
    error: BaseException | None
    def evaluate(self, points: ndarray, gradients: bool) -> ndarray: ...
    def hessian_bounds(self) -> tuple[Symmetric, Symmetric]: ...
    def stiffness(self) -> float: ...
    def costs(self) -> tuple[float, float]: ...
    def queries(self) -> dict[str, int]: ...
    def fail(self, error: BaseException) -> None: ...
