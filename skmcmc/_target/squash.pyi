from numpy import ndarray

class Squash:
    def __init__(self, forms: ndarray, lower: ndarray, upper: ndarray) -> None: ...
