import numpy as np

from .._workers import Workers
from .design import Design

class Columns:
    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    spread: np.ndarray

def scan(design: Design, workers: Workers | None) -> Columns: ...
def pool(parts: list[Columns]) -> Columns: ...
