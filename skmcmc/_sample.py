"""Sampling from any density."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch

from . import _workers
from ._chains import Plan, Run, collect
from ._checks import Seed, check_flag, check_number, check_numbers
from ._target.density import Density
from ._workers import Workers
from .posterior.summary import Summary, summarise
from .samplers import HMC, MRW, NUTS, Path, Sampler
from .samplers._chains import Chains
from .samplers._ensemble import Ensemble
from .samplers._precondition import precondition as learn_frame
from .targets import Gaussian, Product, StudentT
from .targets._callables import Callables


@dataclass
class Result:
    """What `sample` returns.

    Attributes
    ----------
    draws : array of shape (n_chains, n_draws, d)
    diagnostics : Bunch
        As an estimator's, with `n_potentials` and `n_gradients` counting every query.
    sampler : Sampler
        The sampler that ran, with its tuned settings.
    paths : list of Path, or None
        One for each chain, if the sampler has ``keep_path=True``.
    """

    __module__ = "skmcmc"

    draws: np.ndarray
    diagnostics: Bunch
    sampler: Sampler
    paths: list[Path] | None

    def summary(self, level: float = 0.9) -> Summary:
        """Each coordinate's mean, sd, central interval and diagnostics."""
        names = self.diagnostics.parameters
        return summarise(
            names, self.draws, self.diagnostics, self.sampler._label(), level
        )


def sample(
    potential: Any,
    x0: ArrayLike | None = None,
    *,
    grad: Any = None,
    sampler: str | Sampler = "auto",
    smoothness: float | None = None,
    precondition: bool = True,
    n_chains: int = 4,
    n_draws: int = 1000,
    n_warmup: int | None = None,
    min_ess: float | None = 400,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Result:
    """Draw from the density proportional to exp(-potential).

    Parameters
    ----------
    potential : callable, LowLevelCallable, or an object from `skmcmc.targets`
        V(x); it may be inf. Compiled, it is ``double (int d, double *x, void *data)``.
    x0 : array of shape (d,) or (n_chains, d)
        Where the chains start. A built-in target needs none.
    grad : callable or LowLevelCallable
        The gradient of V, which all but "mrw" need. Compiled, it is
        ``void (int d, double *x, double *out, void *data)``.
    sampler : str or Sampler, default="auto"
        "auto" is NUTS; or HMC, if preconditioning makes the density nearly N(0, I); or
        the random walk, if there is no gradient.
    smoothness : float
        A Lipschitz constant of `grad`. The piecewise deterministic samplers need it,
        and raise if they see it broken.
    precondition : bool, default=True
        Sample in coordinates where the density is nearly N(0, I), learned in the
        warm-up. False runs the method on V as it is, as its paper states it.
    n_chains, n_draws, min_ess, random_state
        As for the estimators.
    n_warmup : int, default=None
        The least number of draws discarded first. None is 50 after preconditioning a
        function, and otherwise half of `n_draws`.
    n_jobs : int, default=None
        Threads. None is 1 for Python functions, and otherwise as for the estimators.
    """
    plan = Plan(sampler, n_chains, n_draws, min_ess, n_jobs, random_state)
    check_flag(precondition, "precondition")
    if n_warmup is not None:
        check_number(n_warmup, "n_warmup", 0, 10**9, whole=True)
    if smoothness is not None:
        check_number(smoothness, "smoothness", 1e-100, 1e100)
    density = _density(potential, x0, grad, smoothness, precondition, plan)
    functions = density if isinstance(density, Callables) else None
    has_gradient = functions is None or functions.has_gradient
    chosen = plan.sampler or (NUTS() if has_gradient else MRW())
    if chosen._needs_gradient and not has_gradient:
        raise ValueError(
            f"{chosen._label()} needs grad=. Without it, use sampler='mrw'."
        )
    if chosen._needs_bounds:
        density.hessian_bounds()
    if n_warmup is None:
        n_warmup = 50 if functions and precondition else plan.n_draws // 2
    if n_jobs is None and functions and not functions.compiled:
        n_jobs = 1

    def job(workers: Workers) -> Run:
        def start(sampler: Sampler) -> tuple[Ensemble[Chains], Sampler]:
            return sampler._start(density, plan.generators, workers)

        first, restart = chosen, None
        if functions and precondition:
            # Bounds on the Hessian would be dense in a frame that has steps.
            stepped = has_gradient and not chosen._needs_bounds
            is_gaussian = learn_frame(functions, plan.generators, workers, stepped)
            if is_gaussian and plan.sampler is None:
                first, restart = HMC(), partial(start, chosen)
        return collect(*start(first), plan, n_warmup, workers, restart=restart)

    run = _workers.run(job, n_jobs)
    run.diagnostics.parameters = [f"x{j}" for j in range(density.n_dimensions)]
    del run.diagnostics["rows_touched"]
    run.warn_unless_converged("a reparametrised density")
    return Result(
        np.ascontiguousarray(run.draws), run.diagnostics, run.sampler, run.paths
    )


def _density(
    potential: Any,
    x0: ArrayLike | None,
    grad: Any,
    smoothness: float | None,
    precondition: bool,
    plan: Plan,
) -> Density:
    """The density, with its starting points checked."""
    starts = None if x0 is None else np.atleast_1d(check_numbers(x0, "x0"))
    if isinstance(potential, Gaussian | Product | StudentT):
        if grad is not None or smoothness is not None:
            raise ValueError("A built-in target has its own grad and smoothness.")
        density = potential._density(precondition)
        density.whitened = precondition
    elif starts is None or starts.size == 0:
        raise ValueError("x0 must give a starting point, with at least one coordinate.")
    else:
        density = Callables(potential, grad, starts.shape[-1], smoothness)
    d = density.n_dimensions
    plan.check_size(d)
    if starts is not None:
        if starts.shape not in [(d,), (plan.n_chains, d)]:
            raise ValueError(
                f"x0 must have shape ({d},) or ({plan.n_chains}, {d}), not "
                f"{starts.shape}."
            )
        starts = density.frame.locate(np.broadcast_to(starts, (plan.n_chains, d)))
        density.starts = np.ascontiguousarray(starts)
        if np.isinf(density.evaluate(density.starts, False)).any():
            raise ValueError(
                "The potential is infinite at x0. Start where it is finite."
            )
    return density
