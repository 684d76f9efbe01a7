from .regression import Regression
from .target import Target
from .warp import Warp

class Warped(Target):
    def __init__(self, inner: Regression, warp: Warp) -> None: ...
