"""From an estimator's arguments and its columns to the prior in standardised units."""

from dataclasses import dataclass, field

import numpy as np

from .._target.columns import Columns
from .._target.penalty import Kind
from .._target.prior import FACTOR, factors, is_bounded
from ._extras import Extra, positive
from ._families import Flat, Independent, Normal, Slot, check_real
from ._multivariate import MultivariateNormal
from ._units import Units, check_sizes

INTERCEPT_SCALE = 2.5
LEAST_CONSTANT = 1e-140  # for a column that centring does not remove


@dataclass
class Response:
    """What priors need to know of the outcome.

    A linear predictor is location + unit times the standardised one. `centre` is the
    default prior's for the intercept, and `noise` is as for a Prior.
    """

    n_predictors: int = 1
    location: float = 0.0
    unit: float = 1.0
    centre: float = 0.0
    extras: list[Extra] = field(default_factory=list)
    noise: float = np.inf


@dataclass
class Priors:
    """An estimator's arguments that say what the linear predictor's prior is."""

    coef: object
    intercept: object
    group_scale: object
    fit_intercept: bool
    center_intercept: bool
    has_level: bool  # an intercept, or cutpoints


@dataclass
class Roles:
    """What the columns of X are for."""

    names: list[str]
    offset: int | None = None
    groups: dict[int, int] = field(default_factory=dict)  # and their numbers of levels


def standardise(
    columns: Columns, priors: Priors, response: Response, roles: Roles, dense: bool
) -> Units:
    """Unless the prior will be `dense`, columns are centred only if the intercept's
    prior is."""
    m, first, p = response.n_predictors, int(priors.fit_intercept), len(roles.names)
    centred = priors.has_level and (priors.center_intercept or (dense and first))
    shift = columns.mean if centred else np.zeros(p)
    size = np.where(columns.spread > 0, columns.sd, np.abs(columns.mean - shift))
    if (tiny := (size > 0) & (size < LEAST_CONSTANT)).any():
        raise ValueError(
            f"Column {roles.names[tiny.argmax()]!r} of X is a constant below "
            f"{LEAST_CONSTANT:g} in size, but not 0. Rescale it or drop it."
        )
    table, dropped = _user_factors(columns, priors, response, roles)
    joint = None
    if isinstance(priors.coef, MultivariateNormal):
        joint = mean, cov = priors.coef._moments(m, p, priors.fit_intercept)
        if mean.shape[1] > p and priors.intercept is not None:
            raise ValueError(
                "prior covers the intercept, so intercept_prior must be None."
            )
        is_zero = (mean == 0) & (cov.diagonal().reshape(m, -1) == 0)
        dropped |= is_zero.all(axis=0)[-p:]
    factor = np.where(dropped, 0.0, 1 / np.where(size > 0, size, 1.0))

    steps = response.unit * np.concatenate([np.ones(first), factor])
    offset = np.concatenate([[response.location] * first, np.arange(p) == roles.offset])
    limits = np.stack([table["lower"], table["upper"]], axis=-1)
    # Where a flat prior applies makes no difference, and the centre is better scaled.
    matters = (table["kind"][:, :first] != Kind.FLAT) | is_bounded(table[:, :first])
    uncentred = bool(centred and not priors.center_intercept and matters.any())
    limits[:, : first * priors.center_intercept] = -np.inf, np.inf
    with np.errstate(over="ignore"):
        for key in ("loc", "scale", "lower", "upper"):
            table[key] -= 0 if key == "scale" else offset
            table[key] /= np.where(steps > 0, steps, 1.0)
    table[:, steps == 0] = factors(1, Kind.NORMAL)
    limits[:, steps == 0] = -np.inf, np.inf

    extras = [*response.extras]
    _learn_scale(priors.coef, table, extras)
    check_sizes(table)
    if roles.groups:
        effects = _group_factors(priors, response, roles, extras)
        table = np.concatenate([table, effects], axis=1, dtype=FACTOR)
        more = (0, effects.shape[1])
        steps = np.pad(steps, more, constant_values=response.unit)
        offset = np.pad(offset, more)
        free = np.broadcast_to([-np.inf, np.inf], (*effects.shape, 2))
        limits = np.concatenate([limits, free], axis=1)

    hypers = np.concatenate([table[0, :0], *(e.factors for e in extras)], dtype=FACTOR)
    counts = [len(extra.factors) for extra in extras]
    unit = np.repeat([extra.unit for extra in extras], counts)
    fixed = np.repeat([extra.fixed for extra in extras], counts)
    ranges = np.column_stack([hypers["lower"] * unit, hypers["upper"] * unit])
    ranges[fixed > 0] = -np.inf, np.inf
    return Units(
        shift=shift,
        factor=factor,
        first=first,
        n_predictors=m,
        steps=np.concatenate([*[steps] * m, unit * (fixed == 0)]),
        offset=np.concatenate([*[offset] * m, fixed]),
        limits=np.concatenate([*limits, ranges]),
        factors=table.ravel(),
        hypers=hypers,
        extras=extras,
        noise=response.noise,
        names=(["intercept"] * first + roles.names) * m,
        uncentred=uncentred,
        joint=joint,
    )


def _user_factors(
    columns: Columns, priors: Priors, response: Response, roles: Roles
) -> tuple[np.ndarray, np.ndarray]:
    """Each predictor's factors in the user's units, and the columns left out."""
    m, varies, names = response.n_predictors, columns.spread > 0, roles.names
    dropped = np.arange(len(names)) == roles.offset
    dropped[list(roles.groups)] = True
    spread = np.where(varies, columns.spread, 1.0)
    n_effective = max(np.square(columns.sd / spread)[~dropped].sum(), 1.0)
    # Any two classes then differ as the two-class model's do.
    unit = response.unit / np.sqrt(min(m, 2))

    given = check_real(priors.intercept, "intercept_prior")
    intercept = given._factors(Slot("intercept_prior", (m,)), INTERCEPT_SCALE * unit, 1)
    intercept["loc"] += response.centre * given._is_default
    prior: Independent = Flat()
    if not isinstance(priors.coef, MultivariateNormal):
        prior = check_real(priors.coef, "prior")
    rule = min(2.5, 5 / n_effective**0.5) * unit
    table = prior._factors(Slot("prior", (m, len(names)), names), rule, 1 / spread)

    if prior._is_default:
        # Without an intercept, a constant column is one.
        stands_in = ~varies & (columns.mean != 0) & (not priors.has_level)
        free = (table["loc"] == 0) & (table["lower"] <= 0) & (table["upper"] >= 0)
        dropped |= ~varies & ~stands_in & free.all(axis=0)
        for j in np.flatnonzero(stands_in & ~is_bounded(table).any(axis=0)):
            table[:, j] = intercept
            ends = np.array([intercept["lower"], intercept["upper"]]) / columns.mean[j]
            table["lower"][:, j], table["upper"][:, j] = np.sort(ends, axis=0)
            table["loc"][:, j] /= columns.mean[j]
            table["scale"][:, j] /= abs(columns.mean[j])
    if priors.fit_intercept:
        table = np.concatenate([intercept[:, None], table], axis=1, dtype=FACTOR)
    return table, dropped


def _count(extras: list[Extra]) -> int:
    return sum(len(extra.factors) for extra in extras)


def _learn_scale(prior: object, table: np.ndarray, extras: list[Extra]) -> None:
    """Its unit is chosen so that at 1 a typical standardised scale is 1."""
    learned = table["learned"] > 0
    if not (isinstance(prior, Normal) and learned.any()):
        return
    if is_bounded(table[learned]).any():
        raise ValueError("A prior that learns its scale cannot have bounds.")
    unit = float(np.exp(-np.log(table["scale"][learned]).mean()))
    table["scale"][learned] *= unit
    extras.append(positive(prior.scale, "coef_scale", 1.0, unit=unit, least=1e-30))
    table["learned"][learned] = _count(extras)


def _group_factors(
    priors: Priors, response: Response, roles: Roles, extras: list[Extra]
) -> np.ndarray:
    m, sizes = response.n_predictors, list(roles.groups.values())
    share = min(m, 2) ** -0.5
    scales = positive(
        priors.group_scale, "group_scale", 0.5, unit=response.unit * share, least=1e-30
    )
    scales.factors = scales.factors.repeat(len(sizes))
    learned = np.repeat(_count(extras) + 1 + np.arange(len(sizes)), sizes)
    extras.append(scales)
    return factors((m, len(learned)), Kind.NORMAL, scale=share, learned=learned)
