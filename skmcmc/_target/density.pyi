from .target import Target

class Density(Target):
    local: bool
