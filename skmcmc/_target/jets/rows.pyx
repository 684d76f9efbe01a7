"""Light rows whose remainders are measured from their jets."""

from libc.math cimport fabs, log, sqrt
from libc.string cimport memset

from ..._kernels.base cimport PANEL, Batch, Jet
from ..design cimport Design
from ..held cimport HeldRows, HeldStream

import numpy as np

from . import passes


def moves(const double[:, :] values, const Py_ssize_t[::1] powers):
    """Of each row of extra parameters, from the first."""
    cdef double[:, ::1] out = np.empty(np.shape(values))
    cdef Py_ssize_t i, k
    for i in range(values.shape[0]):
        for k in range(values.shape[1]):
            out[i, k] = to_move(values[i, k], values[0, k], powers[k])
    return np.asarray(out)


cdef class JetRows(HeldRows):
    """Their jets sum to slope @ u + u @ hessian @ u / 2, at a displacement u; plus
    a multiple of the `logarithm` of the first extra parameter over its centre."""

    def __init__(self, Design design, rule, bounds, norm, heavy, workers):
        self.centre, self.spread, self.powers = rule.centre, rule.spread, rule.powers
        sums = sum(workers.sweep(passes.add_up, design, rule, bounds))
        scale = np.append(np.ones(design.n_columns), rule.spread)
        slope, lower, rest = np.split(sums, [1, 1 + len(scale)])
        self.slope, self.logarithm = slope[0] * scale, rest[0, 0]
        hessian = np.tril(lower) + np.tril(lower, -1).T
        self.hessian = np.ascontiguousarray(hessian * scale * scale[:, None])
        super().__init__(design, rule, bounds, norm, heavy)
        self.size = len(scale)

    def stream(self, generator, fail):
        return JetStream(self, generator)


cdef class JetStream(HeldStream):
    """At each aimed point, the extra parameters have `moved` to these `values`."""

    cdef JetRows own
    cdef double[:, ::1] moved, values
    cdef Jet jets[PANEL]
    cdef double sizes[PANEL]  # of the terms that were taken from each other

    def __init__(self, JetRows rows, generator):
        super().__init__(rows, generator)
        self.own = rows
        self.moved, self.values = np.zeros((2, 2, len(rows.centre)))

    cdef void aim(self, const double* first, const double* second) noexcept nogil:
        cdef Py_ssize_t d = self.set.n_columns, end, k
        cdef double move, centre
        for end in range(2):
            for k in range(self.moved.shape[1]):
                move = self.own.spread[k] * (second if end else first)[d + k]
                centre, self.moved[end, k] = self.own.centre[k], move
                self.values[end, k] = from_move(move, centre, self.own.powers[k])
        HeldStream.aim(self, first, second)

    cdef void expand(self) noexcept nogil:
        cdef Py_ssize_t i
        self.block.n = PANEL
        self.design.predict(self.block, &self.rows.anchors[0, 0], self.block.eta)
        memset(self.jets, 0, PANEL * sizeof(Jet))
        for i in range(PANEL):
            self.design.likelihood.jet(
                self.block.eta[i], self.block.y[i], &self.own.centre[0], self.jets + i
            )
        self.project()

    cdef void changes(self, double* out) noexcept nogil:
        cdef double loss[PANEL]
        cdef double ratio = 0
        cdef Py_ssize_t end, i
        for i in range(PANEL):
            out[i] = self.sizes[i] = 0
        for end in range(2):
            for i in range(PANEL):
                loss[i] = self.block.eta[i] + self.along[end, i]
            self.design.likelihood.losses(
                Batch(PANEL, &loss[0], self.block.y, NULL, &self.values[end, 0]), loss
            )
            if self.own.logarithm:
                ratio = log(self.values[end, 0] / self.own.centre[0])
            for i in range(PANEL):
                if self.block.weight[i]:
                    self.sizes[i] += fabs(loss[i])
                    loss[i] -= self.jets[i].logarithm * ratio + rise(
                        self.jets + i, self.along[end, i], &self.moved[end, 0]
                    )
                    out[i] += (2 * end - 1) * self.block.weight[i] * loss[i]

    cdef double rounding(self, Py_ssize_t i) noexcept nogil:
        cdef const Jet* jet = self.jets + i
        cdef double size = 1 + self.sizes[i]
        cdef Py_ssize_t k
        for k in range(3):
            size += fabs(jet.slope[k]) + sqrt(fabs(jet.curvature[k][k]))
        return 1e-13 * self.block.weight[i] * size * (30 + fabs(self.block.eta[i]))


cdef inline double rise(const Jet* jet, double t, const double* moved) noexcept nogil:
    """What the jet predicts, if the predictor moves by t."""
    cdef double by[3]
    cdef double total = 0, pull
    cdef Py_ssize_t j, k
    for k in range(1 + jet.n_own):
        by[k] = moved[jet.first + k - 1] if k else t
        pull = jet.slope[k] + jet.curvature[k][k] * by[k] / 2
        for j in range(k):
            pull += jet.curvature[k][j] * by[j]
        total += pull * by[k]
    return total
