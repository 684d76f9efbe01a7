"""What must leave a posterior unchanged, on generated data."""

import numpy as np
import pytest
from cases import CASES, CLASSIFIERS, assert_same_law, cases, densities, every_case
from helpers import SAMPLERS
from numpy.testing import assert_array_equal
from scipy import sparse

N_COMPARED = 2  # rows whose densities are compared


def on_generated_data(test):
    """Run test(case, X, y, rng), on a few shapes. One column is a rare indicator."""

    def run(case):
        for seed, (n, d) in enumerate([(20, 3), (40, 6), (150, 2), (9, 2)]):
            X, y = case.simulate(n, d, seed)
            X[:, -1] = np.arange(n) % 7 == 0
            test(case, X, y, np.random.default_rng(seed))

    return run


def posterior(case, X, y, weight=None, rows=slice(N_COMPARED), **settings):
    return densities(case.fit(X, y, weight, **settings), X[rows], y[rows])


def plain(case, X, y):
    """With a seed of its own: the comparison needs independent errors."""
    return posterior(case, X, y, random_state=1)


@every_case
@on_generated_data
def test_units_of_x(case, X, y, rng):
    d = X.shape[1]
    units = rng.choice([1e-130, 1e-9, -3, 1e9, 1e130], d)
    assert_same_law(plain(case, X, y), posterior(case, X * units, y))


@every_case
@on_generated_data
def test_shifts_of_x(case, X, y, rng):
    shifts = rng.choice([-5, 2000, 1e9], X.shape[1])
    assert_same_law(plain(case, X, y), posterior(case, X + shifts, y))


@cases(["linear", "robust", "gamma", "horseshoe"])
@on_generated_data
def test_units_of_y(case, X, y, rng):
    unit = rng.choice([1e-50, 1e-9, 1e40])
    origin = 0 if case is CASES["gamma"] else rng.choice([-3, 1e9])
    other = posterior(case, X, (y + origin) * unit) + np.log(unit)
    assert_same_law(plain(case, X, y), other)


@every_case
@on_generated_data
def test_order_of_rows(case, X, y, rng):
    order = rng.permutation(len(y))
    other = posterior(case, X[order], y[order], rows=order.argsort()[:N_COMPARED])
    assert_same_law(plain(case, X, y), other)


@every_case
@on_generated_data
def test_order_of_columns(case, X, y, rng):
    order = np.roll(np.arange(X.shape[1]), rng.integers(1, X.shape[1]))
    groups = [int(order.argmin())] if case.is_grouped else None
    other = posterior(case, X[:, order], y, group_columns=groups)
    assert_same_law(plain(case, X, y), other)


@cases(CLASSIFIERS)
@on_generated_data
def test_names_of_classes(case, X, y, rng):
    """They sort in another order. An ordinal scale is also read from its other end."""
    m = case.model.n_classes
    names = np.roll(list("abcd")[:m], rng.integers(1, m))
    order = {"order": names[::-1]} if case is CASES["ordinal"] else {}
    other = posterior(case, X, names[y], classes=names, **order)
    assert_same_law(plain(case, X, y), other)


@cases(["groups"])
@on_generated_data
def test_names_of_groups(case, X, y, rng):
    named = X.astype(object)
    named[:, 0] = np.roll(list("abcd"), rng.integers(1, 4))[X[:, 0].astype(int)]
    assert_same_law(plain(case, X, y), posterior(case, named, y))


def assert_weights_count_repeats(case, X, y, rng, **settings):
    counts = rng.integers(0, 5, len(y)) + (np.arange(len(y)) < N_COMPARED)
    repeated = case.fit(X.repeat(counts, 0), y.repeat(counts), random_state=1)
    expected = densities(repeated, X[:N_COMPARED], y[:N_COMPARED])
    assert_same_law(posterior(case, X, y, counts, **settings), expected)


test_weights_count_repeats = every_case(on_generated_data(assert_weights_count_repeats))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_weights_count_repeats_for_every_sampler(sampler):
    case, rng = CASES["logistic"], np.random.default_rng(0)
    assert_weights_count_repeats(case, *case.simulate(30, 4), rng, sampler=sampler)


@every_case
@on_generated_data
def test_sparse_and_dense(case, X, y, rng):
    X *= rng.random(X.shape) < 0.6
    found = [posterior(case, form(X), y) for form in (np.array, sparse.csr_array)]
    # The selection priors' chains take other directions along sparse columns.
    (assert_same_law if case.selects else assert_array_equal)(*found)


@every_case
def test_the_comparison_sees_a_change(case):
    X, y = case.simulate(40)
    with pytest.raises(AssertionError):
        assert_same_law(plain(case, X, y), posterior(case, X, y, 2.0))
