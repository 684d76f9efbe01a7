from .frame import Frame
from .target import Target

class Reframed(Target):
    has_gradient: bool
    def __init__(self, inner: Target) -> None: ...
    def reframe(self, frame: Frame) -> None: ...
