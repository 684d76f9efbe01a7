from collections.abc import Sequence

from numpy import ndarray

from .rivals import Rival

class Switches:
    def __init__(
        self, groups: Sequence[Sequence[Rival]], chances: Sequence[ndarray]
    ) -> None: ...
