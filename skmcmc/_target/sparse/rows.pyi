from ..rows import Rows
from .design import SparseDesign

class SparseRows(Rows):
    def __init__(
        self, design: SparseDesign, exact: SparseRows | None = None
    ) -> None: ...
