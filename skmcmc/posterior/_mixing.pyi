from numpy import ndarray

def measure(
    split: ndarray, order: ndarray, cuts: ndarray | None, scores: ndarray, out: ndarray
) -> None: ...
