from typing import Any

class Symmetric:
    matrix: Any
    dense: bool
    def __init__(self, matrix: Any) -> None: ...
