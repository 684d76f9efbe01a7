"""Rows copied into the samplers' coordinates, for passes over all of them."""

cimport numpy as cnp
from libc.string cimport memcpy, memset

from .._kernels.base cimport PANEL, padded, pass_size
from .._kernels.short cimport add_scaled
from .design cimport Design

from itertools import combinations

import numpy as np

from .._kernels.base import aligned_zeros
from . import passes

cnp.import_array()


def gather_panels(Design design, basis, workers):
    """basis @ row for every row, as panels padded with zeros."""
    panels = aligned_zeros((padded(design.n_rows) // PANEL, design.n_columns, PANEL))
    workers.sweep(passes.gather, design, basis, panels)
    if design.n_rows % PANEL:
        panels[len(panels) - 1, :, design.n_rows % PANEL:] = 0
    return panels


def unpack(panels):
    """The plain matrix that panels hold, padding included."""
    return panels.transpose(0, 2, 1).reshape(-1, panels.shape[1])


cdef class Rows:
    """A design's rows as the kernels' RowSet: their remainders, or if the likelihood
    has parameters of its own, their whole losses. Those parameters follow x.

    With one predictor the panels hold whitened rows. With more, whitened rows would
    be that many times larger again, so a `mixer` first takes x to a vector for each.
    """

    def __init__(self, Design design, approximation, dtype, workers):
        cdef Py_ssize_t n = design.n_rows, m = design.n_predictors, d = design.n_columns
        self.n_rows, self.n_parameters, self.row_length = n, m * d, m * d
        self.likelihood, self.kernels = design.likelihood, design.kernels
        basis, origin = approximation.contrasts(), approximation.origin
        if m > 1:
            mixer, basis = np.linalg.qr(basis.reshape(-1, d))
            self.blocks = mixer.reshape(m * d, m, d).swapaxes(0, 1)
            mixer = mixer.reshape(m * d, m * d)
            self.mixer, origin = Matrix(mixer, dtype), origin @ mixer
        self.panels = panels = gather_panels(design, basis, workers)
        if dtype != np.float64:
            self.panels = aligned_zeros(panels.shape, dtype)
            self.panels[...] = panels

        eta = np.empty((m, padded(n)))
        workers.sweep(passes.predict, design, approximation.anchor, eta)
        self.storage = table = aligned_zeros((3 + 3 * m, padded(n)), dtype)
        y, self.weight, constant = table[:3]
        offset, linear, self.quadratic = table[3:].reshape(3, m, padded(n))
        weight = 1.0 if design.weight is None else design.weight
        start = (origin.reshape(m, d) @ panels).swapaxes(0, 1).reshape(m, padded(n))
        eta, start = eta[:, :n], start[:, :n]
        y[:n], self.weight[:n], offset[:, :n] = design.y, weight, eta - start
        if not self.likelihood.n_extras:
            loss, slope, curvature = self.likelihood.expand(eta, design.y)
            if m > 1:
                start = start - (curvature * start).sum(axis=0)
            constant[:n] = weight * loss
            linear[:, :n] = weight * (slope - curvature * start)
            self.quadratic[:, :n] = weight * curvature

        # A padded row is all zeros, so at unit weight it adds only a constant.
        self.set = RowSet(
            padded(n), d, m, design.weight is None and not self.likelihood.n_extras,
            dtype != np.float64, cnp.PyArray_DATA(self.panels), cnp.PyArray_DATA(y),
            cnp.PyArray_DATA(self.weight), cnp.PyArray_DATA(constant),
            cnp.PyArray_DATA(offset), cnp.PyArray_DATA(linear),
            cnp.PyArray_DATA(self.quadratic),
        )

    def hessian(self, curvature):
        """The Hessian in x of rows with these curvatures, shaped (predictor, row)."""
        rows = unpack(self.panels)
        if self.mixer is None:
            return (rows.T * curvature) @ rows
        share, total = curvature / (curvature.sum(axis=0) + 1e-300), 0
        for k, other in combinations(range(len(curvature)), 2):
            gap = self.blocks[k] - self.blocks[other]
            total += gap @ ((rows.T * (curvature[k] * share[other])) @ rows) @ gap.T
        return total

    cdef Py_ssize_t work_size(self, Py_ssize_t n_chains) noexcept nogil:
        cdef Py_ssize_t size = self.n_parameters + self.likelihood.n_extras
        return padded(2 * n_chains * size) + pass_size(&self.set, n_chains)

    cdef void unpack(self, const double* x, Py_ssize_t stride, Py_ssize_t n_chains,
                     double* out) noexcept nogil:
        """Every chain's vectors, then their extra parameters, then as many zeros."""
        cdef Py_ssize_t d = self.n_parameters, e = self.likelihood.n_extras, k
        memset(out, 0, 2 * n_chains * (d + e) * sizeof(double))
        if self.set.n_predictors > 1:
            self.mixer.add_back(x, stride, n_chains, out, d)
            return
        for k in range(n_chains):
            memcpy(out + k * d, x + k * stride, d * sizeof(double))
            memcpy(out + n_chains * d + k * e, x + k * stride + d, e * sizeof(double))

    cdef void add_potential(self, const double* x, Py_ssize_t stride,
                            Py_ssize_t n_chains, double* work,
                            double* out) noexcept nogil:
        cdef Py_ssize_t d = self.n_parameters, e = self.likelihood.n_extras, k
        cdef double* extras = work + n_chains * d
        self.unpack(x, stride, n_chains, work)
        self.kernels.add_potential(&self.set, self.likelihood, work, extras, n_chains,
                                   work + padded(2 * n_chains * (d + e)), out)
        for k in range(n_chains if e else 0):
            out[k] += self.likelihood.normaliser(extras + k * e, extras + n_chains * e)

    cdef void add_force(self, const double* x, Py_ssize_t stride, Py_ssize_t n_chains,
                        double* work, double* out) noexcept nogil:
        cdef Py_ssize_t d = self.n_parameters, e = self.likelihood.n_extras, k
        cdef double* extras = work + n_chains * d
        cdef double* force = extras + n_chains * e
        cdef double* slopes = force + n_chains * d
        self.unpack(x, stride, n_chains, work)
        self.kernels.add_force(&self.set, self.likelihood, work, extras, n_chains,
                               work + padded(2 * n_chains * (d + e)), force, slopes)
        if self.set.n_predictors > 1:
            self.mixer.add_image(force, d, n_chains, out, stride)
            return
        for k in range(n_chains):
            add_scaled(out + k * stride, force + k * d, d, 1)
            if e:
                self.likelihood.normaliser(extras + k * e, slopes + k * e)
                add_scaled(out + k * stride + d, slopes + k * e, e, -1)
