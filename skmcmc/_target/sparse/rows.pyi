from ..rows import Rows
from .design import SparseDesign

class SparseRows(Rows):
    def __init__(self, design: SparseDesign) -> None: ...
