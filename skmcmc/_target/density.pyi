from numpy import ndarray

from .target import Target

class Density(Target):
    local: bool
    def evaluate(self, points: ndarray, gradients: bool) -> ndarray: ...
