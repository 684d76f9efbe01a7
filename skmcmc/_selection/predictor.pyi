from .._target.target import Target
from .arrays import Arrays

class Directions(Target):
    arrays: Arrays
    def __init__(self, arrays: Arrays, n_dimensions: int) -> None: ...
