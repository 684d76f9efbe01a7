from numpy import ndarray

from ._chains import Chains

class EventChain(Chains):
    def start_path(self) -> None: ...
    def path(self) -> tuple[ndarray, ndarray, ndarray]: ...
