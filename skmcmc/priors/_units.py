"""Standardised units for the parameters, and the user's priors in those units."""

from dataclasses import dataclass, field

import numpy as np

from .._target.columns import Columns
from .._target.penalty import Kind
from .._target.prior import FACTOR, Prior, factors, is_bounded
from ._extras import Extra, positive
from ._families import Flat, Independent, Normal, Slot, check_real
from ._multivariate import MultivariateNormal, whiten

INTERCEPT_SCALE = 2.5
MAX_SCALE = 1e145  # in standardised units; its square must not overflow
MAX_LOCATION = 1e8
IN_UNITS = ("loc", "scale", "lower", "upper")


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
    """An estimator's arguments that say what the coefficients' prior is.

    The ordinal model has centred columns and no intercept.
    """

    coef: object
    intercept: object
    fit_intercept: bool
    center_intercept: bool
    centre_columns: bool


@dataclass
class Units:
    """Standardised columns are (X - shift) * factor, after an intercept if any.

    The user's parameters are offset + to_user @ standardised ones: each predictor's
    intercept and coefficients, then the `extras`. `to_user` has a row of zeros for
    each that is fixed by construction. None may pass its `limits`.
    """

    shift: np.ndarray
    factor: np.ndarray
    offset: np.ndarray
    to_user: np.ndarray
    limits: np.ndarray
    prior: Prior
    extras: list[Extra]

    def from_user(self, parameters: np.ndarray) -> np.ndarray:
        """For the intercepts and coefficients alone; a fixed one becomes 0."""
        size = len(parameters)
        matrix = self.to_user[:size, :size]
        matrix = matrix + np.diag(matrix.diagonal() == 0)
        return np.linalg.solve(matrix, parameters - self.offset[:size])


def standardise(
    columns: Columns,
    priors: Priors,
    response: Response,
    names: list[str],
    offset_column: int | None,
) -> Units:
    m, first, unit = response.n_predictors, int(priors.fit_intercept), response.unit
    shift = columns.mean if priors.centre_columns else np.zeros(len(names))
    size = np.where(columns.spread > 0, columns.sd, np.abs(columns.mean - shift))
    is_offset = np.arange(len(names)) == offset_column
    joint = None
    if isinstance(priors.coef, MultivariateNormal):
        joint = priors.coef._moments(m, len(names), priors.fit_intercept)
    table, dropped = _user_factors(columns, priors, response, names, is_offset, size)
    if joint:
        mean, variance = joint[0], joint[1].diagonal().reshape(m, -1)
        dropped = is_offset | ((mean == 0) & (variance == 0)).all(axis=0)[-len(names) :]
    factor = np.where(dropped, 0.0, 1 / np.where(size > 0, size, 1.0))

    # For one predictor, the user's parameters are offset + to_user @ standardised.
    steps = unit * np.concatenate([np.ones(first), factor])
    to_user = np.diag(steps)
    to_user[:first, first:] = -shift * steps[first:]
    offset = np.concatenate([[response.location] * first, is_offset])
    limits = np.stack([table["lower"], table["upper"]], axis=-1)
    forms = np.eye(len(steps))
    if first and priors.center_intercept:
        limits[:, 0] = -np.inf, np.inf
    # Where a flat prior applies makes no difference, and the centre is better scaled.
    elif first and ((table["kind"][:, 0] != Kind.FLAT) | is_bounded(table[:, 0])).any():
        forms[0] = to_user[0] / unit
    table["loc"][:, :first] -= response.location
    table["lower"][:, :first] -= response.location
    table["upper"][:, :first] -= response.location
    with np.errstate(over="ignore"):
        for key in IN_UNITS:
            table[key] /= np.where(steps > 0, steps, 1.0)
    table[:, steps == 0], limits[:, steps == 0] = factors(1, Kind.NORMAL), (-np.inf, np.inf)

    forms, to_user = _for_each(forms, m), _for_each(to_user, m)
    offset = np.tile(offset, m)
    if joint:
        covered = np.arange(len(steps)) >= len(steps) - joint[0].shape[1]
        if covered[:first].any() and priors.intercept is not None:
            raise ValueError("prior covers the intercept, so intercept_prior must be None.")
        live = np.tile(steps[covered] > 0, m)
        rows = np.tile(covered & (steps > 0), m)
        centre = joint[0].ravel()[live] - offset[rows]
        white = whiten(joint[1][np.ix_(live, live)], np.c_[to_user[rows], centre])
        length = np.abs(white[:, :-1]).max(axis=1)
        forms[rows] = white[:, :-1] / length[:, None]
        table.ravel()[rows] = factors(
            len(length), Kind.NORMAL, loc=white[:, -1] / length, scale=1 / length
        )
    table = table.ravel()
    extras = response.extras + _learned_scale(priors.coef, table)
    _check_sizes(table)
    hypers = np.concatenate([table[:0], *(e.factors for e in extras)], dtype=FACTOR)
    labels = (["intercept"] * first + names) * m
    prior = Prior(forms, table, hypers, response.noise, labels)
    units = Units(shift, factor, offset, to_user, limits.reshape(-1, 2), prior, extras)
    return _with_extras(units) if extras else units


def _for_each(block: np.ndarray, n_predictors: int) -> np.ndarray:
    return block if n_predictors == 1 else np.kron(np.eye(n_predictors), block)


def _user_factors(
    columns: Columns,
    priors: Priors,
    response: Response,
    names: list[str],
    is_offset: np.ndarray,
    size: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each predictor's factors in the user's units, and the columns left out."""
    m, varies = response.n_predictors, columns.spread > 0
    spread = np.where(varies, columns.spread, 1.0)
    n_effective = max(np.square(columns.sd / spread)[~is_offset].sum(), 1.0)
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

    dropped = is_offset
    if prior._is_default:
        free = (table["loc"] == 0) & (table["lower"] <= 0) & (table["upper"] >= 0)
        dropped = dropped | ((size == 0) & free.all(axis=0))
        # Without an intercept, a constant column is one.
        for j in np.flatnonzero(~varies & (size > 0) & ~is_bounded(table).any(axis=0)):
            table[:, j] = intercept
            ends = np.array([intercept["lower"], intercept["upper"]]) / columns.mean[j]
            table["lower"][:, j], table["upper"][:, j] = np.sort(ends, axis=0)
            table["loc"][:, j] /= columns.mean[j]
            table["scale"][:, j] /= size[j]
    if priors.fit_intercept:
        table = np.concatenate([intercept[:, None], table], axis=1, dtype=FACTOR)
    return table, dropped


def _learned_scale(prior: object, table: np.ndarray) -> list[Extra]:
    """Its unit is chosen so that at 1 a typical standardised scale is 1."""
    learned = table["learned"] > 0
    if not (isinstance(prior, Normal) and learned.any()):
        return []
    if is_bounded(table[learned]).any():
        raise ValueError("A prior that learns its scale cannot have bounds.")
    unit = float(np.exp(-np.log(table["scale"][learned]).mean()))
    table["scale"][learned] *= unit
    return [positive(prior.scale, "coef_scale", 1.0, unit=unit, least=1e-30)]


def _check_sizes(table: np.ndarray) -> None:
    scale = table["scale"][table["kind"] != Kind.FLAT]
    if max(scale.max(initial=1), 1 / max(scale.min(initial=1), 1e-300)) > MAX_SCALE:
        raise ValueError(
            f"A prior's scale, times its column's standard deviation, is beyond "
            f"{MAX_SCALE:g} or below {1 / MAX_SCALE:g}. Rescale it or the column."
        )
    nearest = np.clip(table["loc"] * (table["kind"] != Kind.FLAT), table["lower"], table["upper"])
    if np.abs(nearest).max() > MAX_LOCATION:
        raise ValueError(
            f"A prior's loc or bound, times its column's standard deviation, is beyond "
            f"{MAX_LOCATION:g} on the scale of the linear predictor. Check its units."
        )
    flat = table["kind"] == Kind.FLAT
    table["loc"][flat], table["scale"][flat] = 0, 1


def _with_extras(units: Units) -> Units:
    hypers, size = units.prior.hypers, len(units.offset)
    unit = np.concatenate([np.full(len(e.factors), e.unit) for e in units.extras])
    fixed = hypers["lower"] == hypers["upper"]
    to_user = np.diag(np.concatenate([np.zeros(size), unit * ~fixed]))
    to_user[:size, :size] = units.to_user
    # Cutpoints were measured at the column means.
    if (cuts := size + np.flatnonzero(hypers["power"] == 0)).size:
        to_user[cuts, :size] = units.shift * units.factor
    limits = np.c_[hypers["lower"] * unit, hypers["upper"] * unit]
    limits[fixed] = -np.inf, np.inf
    values = [np.full(len(e.factors), e.fixed) for e in units.extras]
    units.offset = np.concatenate([units.offset, *values])
    units.to_user, units.limits = to_user, np.concatenate([units.limits, limits])
    return units
