"""The way through a fit under a selection prior, and what it refuses."""

from dataclasses import replace

import numpy as np

from .._chains import Plan, Run
from .._kernels import build
from .._selection.arrays import lay_out
from .._selection.run import sample
from .._selection.setting import Setting
from .._target.columns import Columns
from .._target.penalty import Kind
from .._target.prior import factors, is_bounded
from .._workers import Workers
from ..priors import Horseshoe, SpikeSlab
from ..priors._extras import Extra
from ..priors._selection import Selection
from ..priors._simulate import draw_factors
from ..priors._standardise import standardise
from ..priors._units import Units
from ..samplers import Gibbs, Sampler, StickyZigZag, ZigZag
from ._problem import Problem

LIKELIHOODS = build.Gaussian, build.Logistic, build.Probit, build.Poisson
LEAST_INFORMATION = 0.1  # extreme offsets can leave next to none
MAX_LOOSENESS = 1000


class Selecting:
    """A problem whose coefficients have a selection prior, in standardised units."""

    def __init__(self, problem: Problem, prior: Selection, columns: Columns) -> None:
        self.problem, self.columns = problem, columns
        self.name, self.spike = type(prior).__name__, isinstance(prior, SpikeSlab)
        self._check_problem()
        response = problem.model.response
        if isinstance(prior, Horseshoe):
            scale = Extra(
                "coef_scale", factors(1, Kind.STUDENT, lower=0), response.unit
            )
            response = replace(response, extras=[*response.extras, scale])
        # The default prior drops the same columns; its coefficients' factors go unused.
        priors = replace(problem.priors, coef=None)
        self.units: Units = standardise(columns, priors, response, problem.roles, False)
        self.live = np.flatnonzero(self.units.factor)
        self._check_columns()
        self.setting = self._setting(prior)

    def _check_problem(self) -> None:
        if not isinstance(self.problem.design.likelihood, LIKELIHOODS):
            raise ValueError(
                f"A {self.name} prior cannot be used with this model. The linear, "
                "two-class logistic, probit and Poisson ones take it."
            )
        if self.problem.roles.groups:
            raise ValueError(f"A {self.name} prior cannot be used with group_columns.")

    def _check_columns(self) -> None:
        if not len(self.live):
            raise ValueError(
                f"No column of X varies, so {self.name} has none to select."
            )
        if (constant := self.live[self.columns.spread[self.live] == 0]).size:
            raise ValueError(
                f"Column {self.problem.roles.names[constant[0]]!r} of X is constant. "
                f"Under a {self.name} prior it cannot stand for the intercept: use "
                "fit_intercept=True."
            )

    def _information(self, intercept: float) -> float:
        """The loss's curvature, with every coefficient 0, and sigma at 1."""
        design = self.problem.design
        eta = intercept + (0 if design.offset is None else design.offset)
        *_, curvature = design.likelihood.expand(eta, design.y, np.ones(1))
        weight = 1 if design.weight is None else design.weight
        return max(float(np.sum(curvature * weight)), LEAST_INFORMATION)

    def _setting(self, prior: Selection) -> Setting:
        design, model, units = self.problem.design, self.problem.model, self.units
        odds, slab = prior._settings(len(self.live), model.response.unit)
        count = design.n_rows if design.weight is None else design.weight.sum()
        share = self.columns.sd[self.live] / self.columns.spread[self.live]
        linear = isinstance(design.likelihood, build.Gaussian)

        intercept, null = units.factors[: units.first], np.ravel(model.intercepts)[0]
        curvature = (intercept["kind"] != Kind.FLAT) / intercept["scale"] ** 2
        curvature *= 1 + (intercept["kind"] == Kind.STUDENT) / intercept["shape"]
        return Setting(
            slab=np.r_[[np.inf] * units.first, slab * share],
            odds=odds,
            global_scale=odds / np.sqrt(self._information(model.response.centre)),
            intercept=intercept,
            start=np.clip(null, intercept["lower"], intercept["upper"]).sum(),
            level_curvature=curvature.sum(),
            sigma=units.hypers[: int(linear)],
            n_observations=count,
            max_curvature=1.0 if linear else design.likelihood.max_curvature,
            typical_curvature=self._information(null) / count,
        )

    def run(self, plan: Plan, subsample: bool | str, workers: Workers) -> Run:
        if subsample is True:
            raise ValueError(
                f"A {self.name} prior cannot run with subsample=True. Use 'auto'."
            )
        sampler, units = self._sampler(plan.sampler), self.units
        self._check_proper()
        design = self.problem.design
        arrays = lay_out(design, self.columns, units.shift, units.factor, units.first)
        run = sample(arrays, self.setting, units, sampler, self.spike, plan, workers)
        run.diagnostics.update(subsampled=False, n_heavy_rows=design.n_rows)
        return run

    def _sampler(self, given: Sampler | None) -> Gibbs | StickyZigZag:
        intercept = self.setting.intercept
        rough = ((intercept["kind"] == Kind.LAPLACE) | is_bounded(intercept)).any()
        can_flow = self.spike and not rough and self.setting.max_curvature < np.inf
        if given is None:
            return StickyZigZag() if can_flow else Gibbs()
        if isinstance(given, Gibbs):
            return given
        if not (self.spike and isinstance(given, ZigZag | StickyZigZag)):
            able = "'auto', 'zigzag', StickyZigZag()" if can_flow else "'auto'"
            raise ValueError(
                f"{given._label()} cannot run under a {self.name} prior. Use {able} or "
                "skmcmc.samplers.Gibbs()."
            )
        if not can_flow:
            raise ValueError(
                "The sticky Zig-Zag process has no valid bound on its rates for the "
                "Poisson model, or if intercept_prior is Laplace or has bounds. Use "
                "'auto' or skmcmc.samplers.Gibbs()."
            )
        is_alone = not getattr(given, "jumps", False)
        if is_alone and self.setting.looseness > MAX_LOOSENESS:
            raise ValueError(
                "One class is so rare that the sticky Zig-Zag process would test over "
                f"{MAX_LOOSENESS} events for each that occurs. Use sampler='auto'."
            )
        if isinstance(given, StickyZigZag):
            return given
        if given.get_params() != ZigZag().get_params():
            raise ValueError(
                "ZigZag's settings do not apply under a SpikeSlab prior. Use 'zigzag', "
                "or skmcmc.samplers.StickyZigZag."
            )
        return StickyZigZag(jumps=False)

    def _check_proper(self) -> None:
        """The slab holds every coefficient, so only a flat intercept can run away."""
        intercept, design = self.setting.intercept, self.problem.design
        if len(self.setting.sigma) or not (intercept["kind"] == Kind.FLAT).any():
            return
        sinks = design.y.max() == 0 and intercept["lower"][0] == -np.inf
        rises = design.y.min() == 1 and intercept["upper"][0] == np.inf
        if sinks or (rises and not isinstance(design.likelihood, build.Poisson)):
            raise ValueError(
                "The posterior is improper: intercept_prior is flat, and every outcome "
                "is the same. Use a proper prior, such as the default."
            )

    def simulate(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """n draws of the user's parameters from their prior, a draw a row."""
        setting, units = self.setting, self.units
        hypers, sd = draw_factors(units.hypers, n, rng), setting.slab[units.first :]
        shape = n, len(sd)
        if self.spike:
            sd = sd * (rng.random(shape) < setting.odds / (1 + setting.odds))
        else:
            hypers[:, -1] *= setting.global_scale * hypers[:, :-1].prod(axis=1)
            scale = hypers[:, -1:] * np.abs(rng.standard_cauchy(shape))
            sd = scale / np.hypot(1, scale / sd)
        values = np.zeros((len(units.steps), n))
        values[: units.first] = draw_factors(setting.intercept, n, rng).T
        values[units.first + self.live] = (sd * rng.standard_normal(shape)).T
        values[len(units.factors) :] = hypers.T
        return units.to_user(values).T
