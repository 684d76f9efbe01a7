from ._metropolis import MetropolisChains

class HMCChains(MetropolisChains):
    n_steps: int
    has_queue: bool
