"""The vector loops against NumPy, on awkward shapes and extreme values."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from skmcmc._kernels import INSTRUCTION_SET, build
from skmcmc._kernels.base import PANEL_ROWS, instruction_sets
from skmcmc._target import passes
from skmcmc._target.columns import scan
from skmcmc._target.design import Design
from skmcmc._target.rows import gather_panels, unpack
from skmcmc._target.squares import compress
from skmcmc._target.thinning import thin, thresholds
from skmcmc._workers import Workers

LOGISTIC = build.Logistic()


@st.composite
def designs(draw):
    """A design, and the plain matrix and weights that it stands for."""
    n, d = draw(st.integers(1, 700)), draw(st.integers(1, 20))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    X = rng.standard_normal((n, d)).astype(draw(st.sampled_from(["f4", "f8"])))
    X = draw(st.sampled_from([X, np.asfortranarray(X), X[::-1, ::-1]]))
    weight = rng.uniform(0.1, 3, n) if draw(st.booleans()) else None
    shift, factor, intercept = rng.random(d), rng.uniform(1, 2, d), draw(st.booleans())
    design = Design(X, rng.random(n) < 0.5, LOGISTIC, weight)
    design = design.replace(shift=shift, factor=factor, intercept=intercept)
    matrix = np.column_stack([np.ones(n)] * intercept + [(X - shift) * factor])
    if draw(st.booleans()):
        rows = rng.integers(n, size=n // 2 + 1)
        design, matrix = design.take(rows), matrix[rows]
    return design, matrix, np.ones(len(matrix)) if weight is None else design.weight


@given(designs(), st.booleans())
def test_expand(case, with_basis):
    design, matrix, weight = case
    d = design.n_columns
    point, basis = np.linspace(-1, 1, d), np.tril(np.ones((d, d))) / d
    sums = passes.expand(
        design, point, basis if with_basis else None, True, range(len(matrix))
    )
    eta = matrix @ point
    rows, p = matrix @ basis.T if with_basis else matrix, expit(eta)
    assert_allclose(
        sums[0], weight @ (np.logaddexp(0, eta) - design.y * eta), 1e-12, 1e-12
    )
    assert_allclose(sums[1 : 1 + d], weight * (p - design.y) @ rows, atol=1e-10)
    hessian = (rows.T * (weight * p * (1 - p))) @ rows
    assert_allclose(sums[1 + d :].reshape(d, d), np.tril(hessian), atol=1e-10)


@given(designs())
def test_measure_and_gather(case):
    design, matrix, _ = case
    n, d = matrix.shape
    basis = np.random.default_rng(0).standard_normal((d, d))
    eta, norm = np.empty((2, 1, n + PANEL_ROWS))
    passes.measure(design, basis[0], np.tril(basis), eta, norm, range(n))
    assert_allclose(eta[0, :n], matrix @ basis[0], atol=1e-12)
    assert_allclose(
        norm[0, :n], np.linalg.norm(matrix @ np.tril(basis).T, axis=1), 1e-12
    )
    gathered = unpack(gather_panels(design, basis, Workers()))
    assert_allclose(gathered[:n], matrix @ basis.T, atol=1e-12)
    assert not gathered[n:].any()


@given(designs())
def test_a_few_rows_stand_for_every_sum_of_squares(case):
    design, matrix, weight = case
    few = compress(design, Workers(2))
    point = np.linspace(-1, 2, design.n_columns)
    assert few.n_rows <= design.n_columns + 1
    if few is not design:
        found = np.sum((few.X @ point - few.y) ** 2)
        assert found == pytest.approx(weight @ (matrix @ point - design.y) ** 2, 1e-12)


@given(st.sampled_from([1, 2, 33, 300, 40_000]), st.integers(0, 10**6), st.booleans())
def test_columns(n, place, weighted):
    rng = np.random.default_rng(place)
    binary = np.where(np.arange(n) < n // 3, -2.0, 5.0)
    almost = binary.copy()
    almost[place % n] = 4.0
    X = np.column_stack([1e9 + rng.standard_normal(n), binary, almost, np.full(n, 0.1)])
    weight = rng.uniform(0.1, 9, n) if weighted else None
    columns = scan(Design(X, None, LOGISTIC, weight), Workers(2))
    mean = np.average(X - X[0], axis=0, weights=weight)
    sd = np.sqrt(np.average((X - X[0] - mean) ** 2, axis=0, weights=weight))
    few = [len(np.unique(column)) <= 2 for column in X.T]
    assert_allclose(columns.mean, X[0] + mean, 1e-13)
    assert_allclose(columns.sd, sd, 1e-6)
    assert_allclose(columns.spread, np.where(few, np.ptp(X, axis=0), sd), 1e-6)
    assert_array_equal([columns.low, columns.high], [X.min(axis=0), X.max(axis=0)])


@given(st.integers(0, 99))
def test_thinning_stands_in_for_all_rows(seed):
    importance = np.random.default_rng(seed).lognormal(0, 3, 2000)
    for edge, n_kept, below in zip(*thresholds(importance), strict=True):
        rows, share = thin(importance, edge)
        assert abs(len(rows) - n_kept) <= 1
        assert below == pytest.approx(importance[importance < edge].sum(), abs=1e-6)
        assert abs((importance[rows] / share).sum() - importance.sum()) <= edge
        assert set(np.flatnonzero(importance >= edge)) <= set(rows)


def test_one_enormous_row_hides_no_other_from_thinning():
    edges, _, below = thresholds(np.array([1.0, 1.0, 1e30]))
    assert below[edges < 1e30][-1] == 2


def python(*arguments, simd):
    return subprocess.run(
        [sys.executable, *arguments],
        env={**os.environ, "SKMCMC_SIMD": simd},
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("simd", sorted(set(instruction_sets()) - {INSTRUCTION_SET}))
def test_other_instruction_sets(simd):
    loaded = python("-c", "import skmcmc; print(skmcmc._kernels.KERNELS)", simd=simd)
    assert f".{simd}." in loaded.stdout
    chosen = "(test_kernels and not instruction) or test_likelihoods or n_jobs"
    result = python("-m", "pytest", "-q", "-k", chosen, simd=simd)
    assert result.returncode == 0, result.stdout


def test_an_unknown_instruction_set_is_refused():
    assert "SKMCMC_SIMD is 'mmx'" in python("-c", "import skmcmc", simd="mmx").stderr
