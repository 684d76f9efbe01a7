"""One chain's linear predictor, and the loss as one coefficient moves."""

cimport numpy as cnp
from libc.math cimport NAN, isnan
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from .._kernels.base cimport BLOCK, Batch, padded
from .._target.target cimport Target

from .._kernels import KERNELS
from .._kernels.base import aligned_zeros

cnp.import_array()


cdef void* address(array):
    return NULL if array is None else cnp.PyArray_DATA(array)


cdef class Directions(Target):
    """The compiled side of `arrays.Arrays`."""

    def __init__(self, arrays, Py_ssize_t n_dimensions):
        self.arrays, self.n_dimensions = arrays, n_dimensions
        self.kernels, self.likelihood = KERNELS, arrays.likelihood
        self.n, self.n_exact_rows = len(arrays.ones), arrays.n_rows
        self.values = <double*>address(arrays.values)
        self.rows = <int32_t*>address(arrays.rows)
        self.ends = <int64_t*>address(arrays.ends)
        self.centre = <double*>address(arrays.centre)
        self.ones = <double*>address(arrays.ones)
        self.squares = <double*>address(arrays.squares)
        self.y = <double*>address(arrays.y)
        self.weight = <double*>address(arrays.weight)
        self.offset = <double*>address(arrays.offset)

    def predictor(self):
        return Predictor(self) if self.likelihood is None else CurvedPredictor(self)


cdef class Predictor:
    """For the linear model: `eta` holds residuals, and the loss is their sum of squares
    times precision / 2.

    Methods act on the selected column: `size` values, for all rows or for those in
    `rows`. `n_entries` counts the values read.
    """

    def __init__(self, Directions data):
        self.data, self.storage, self.precision = data, [], 1
        self.eta, self.spare = self.allocate(), self.allocate()

    cdef double* allocate(self) except NULL:
        """A zero for each row."""
        self.storage.append(aligned_zeros((self.data.n,)))
        return <double*>address(self.storage[len(self.storage) - 1])

    cdef void span(self, const double* column) noexcept nogil:
        self.column, self.size = column, self.data.n
        self.rows = NULL

    cdef void select(self, Py_ssize_t j) noexcept nogil:
        cdef Py_ssize_t n = self.data.n, i
        self.squares = self.data.squares[j]
        if not self.data.ends:
            self.span(self.data.values + j * n)
            return
        self.column = self.data.values + self.data.ends[j]
        self.rows = self.data.rows + self.data.ends[j]
        self.size = self.data.ends[j + 1] - self.data.ends[j]
        cdef double centre = self.data.centre[j]
        if centre:
            for i in range(n):
                self.spare[i] = -centre * self.data.ones[i]
            self.add(1, self.spare)
            self.span(self.spare)

    cdef void aim(self, const double* vector) noexcept nogil:
        """Select a combination of columns."""
        self.span(vector)
        self.squares = self.overlap(vector)

    cdef double dot(self, const double* vector) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t i
        self.n_entries += self.size
        if not self.rows:
            return self.data.kernels.column_dot(self.column, self.size, 1, vector)
        for i in range(self.size):
            total += self.column[i] * vector[self.rows[i]]
        return total

    cdef void add(self, double factor, double* vector) noexcept nogil:
        cdef Py_ssize_t i
        self.n_entries += self.size
        if not self.rows:
            self.data.kernels.add_column(self.column, self.size, 1, factor, vector)
            return
        for i in range(self.size):
            vector[self.rows[i]] += factor * self.column[i]

    cdef void reset(self, const double* beta, Py_ssize_t n_directions) noexcept nogil:
        cdef Py_ssize_t j
        memcpy(self.eta, self.data.offset, self.data.n * sizeof(double))
        for j in range(n_directions):
            if beta[j]:
                self.select(j)
                self.add(beta[j], self.eta)
        self.refresh()

    cdef void refresh(self) noexcept nogil:
        """Bring what is kept up to date with `eta`."""

    cdef Local here(self) noexcept nogil:
        return Local(
            0, self.precision * self.dot(self.eta), self.precision * self.squares
        )

    cdef Local attempt(self, double step) noexcept nogil:
        """The loss a step along the column. The linear model's follows from `here`."""
        return Local(NAN, NAN, NAN)

    cdef void move(self, double step) noexcept nogil:
        """Take the step last attempted."""
        self.add(step, self.eta)

    cdef double overlap(self, const double* vector) noexcept nogil:
        """`dot`, with the rows' weights."""
        cdef double total = 0
        cdef Py_ssize_t i, row
        if not self.data.weight:
            return self.dot(vector)
        for i in range(self.size):
            row = self.rows[i] if self.rows else i
            total += self.column[i] * self.data.weight[row] * vector[row]
        return total

    cdef double slope_at(self, const double* drift, double time) noexcept nogil:
        """The loss's slope if the predictor were eta + time * drift."""
        return self.precision * (self.dot(self.eta) + time * self.dot(drift))


# Rows' linear predictors, their weighted slopes and curvatures, and their total loss.
cdef struct Expanded:
    double* eta
    double* slope
    double* curvature
    double loss


cdef class CurvedPredictor(Predictor):
    """For any other likelihood. `trial` is for the selected column's rows, in order."""

    cdef Expanded kept, trial
    cdef double before  # the loss of those rows, or NaN until it is needed
    cdef double* y
    cdef double* weight

    def __init__(self, Directions data):
        super().__init__(data)
        self.kept = Expanded(self.eta, self.allocate(), self.allocate(), 0)
        self.trial = Expanded(self.allocate(), self.allocate(), self.allocate(), 0)
        self.y, self.weight = self.allocate(), self.allocate()

    cdef void select(self, Py_ssize_t j) noexcept nogil:
        Predictor.select(self, j)
        self.before = NAN

    cdef void expand(self, Expanded* out, bint loss, bint slopes) noexcept nogil:
        """Padding rows have a constant loss, which cancels from every rise."""
        cdef const double* y = self.data.y
        cdef const double* weight = self.data.weight
        cdef Py_ssize_t n = padded(self.size), first, i
        cdef Batch batch
        if self.rows:
            y = self.y
            if weight:
                weight = self.weight
        out.loss = 0
        self.n_entries += 4 * n * (loss + slopes)
        for first from 0 <= first < n by BLOCK:
            batch = Batch(min(BLOCK, n - first), out.eta + first, y + first, NULL, NULL)
            if weight:
                batch.weight = weight + first
            if loss:
                out.loss += self.data.likelihood.total_loss(batch)
            if slopes:
                self.data.likelihood.slopes(
                    batch, out.slope + first, out.curvature + first, NULL
                )
        if slopes and weight:
            for i in range(n):
                out.slope[i] *= weight[i]
                out.curvature[i] *= weight[i]

    cdef void gather(self) noexcept nogil:
        """Copy the column's rows to `trial`."""
        cdef Py_ssize_t i, n_spare = padded(self.size) - self.size
        if not self.rows:
            memcpy(self.trial.eta, self.eta, self.size * sizeof(double))
            return
        for i in range(self.size):
            self.trial.eta[i] = self.eta[self.rows[i]]
            self.y[i] = self.data.y[self.rows[i]]
            if self.data.weight:
                self.weight[i] = self.data.weight[self.rows[i]]
        memset(self.trial.eta + self.size, 0, n_spare * sizeof(double))
        memset(self.y + self.size, 0, n_spare * sizeof(double))
        memset(self.weight + self.size, 0, n_spare * sizeof(double))

    cdef Local along(self, const Expanded* at, const int32_t* rows) noexcept nogil:
        """The derivatives along the column; `rows` says where in `at` its rows are."""
        cdef Local found = Local(0, 0, 0)
        cdef double* product = self.y  # which only a sparse column needs
        cdef Py_ssize_t i, row
        if not self.rows:
            for i in range(self.size):
                product[i] = self.column[i] * at.curvature[i]
            return Local(0, self.dot(at.slope), self.dot(product))
        self.n_entries += 2 * self.size
        for i in range(self.size):
            row = rows[i] if rows else i
            found.slope += self.column[i] * at.slope[row]
            found.curvature += self.column[i] * self.column[i] * at.curvature[row]
        return found

    cdef void refresh(self) noexcept nogil:
        self.span(self.data.ones)
        self.expand(&self.kept, True, True)

    cdef Local here(self) noexcept nogil:
        return self.along(&self.kept, self.rows)

    cdef Local attempt(self, double step) noexcept nogil:
        cdef Py_ssize_t i
        self.gather()
        if not self.rows:
            self.before = self.kept.loss
            self.add(step, self.trial.eta)
        else:
            if isnan(self.before):
                self.expand(&self.trial, True, False)
                self.before = self.trial.loss
            for i in range(self.size):
                self.trial.eta[i] += step * self.column[i]
        self.expand(&self.trial, True, True)
        cdef Local found = self.along(&self.trial, NULL)
        found.rise = self.trial.loss - self.before
        return found

    cdef void move(self, double step) noexcept nogil:
        cdef Py_ssize_t i
        if not self.rows:
            self.kept, self.trial = self.trial, self.kept
            self.eta = self.kept.eta
            return
        for i in range(self.size):
            self.eta[self.rows[i]] = self.trial.eta[i]
            self.kept.slope[self.rows[i]] = self.trial.slope[i]
            self.kept.curvature[self.rows[i]] = self.trial.curvature[i]
        self.kept.loss += self.trial.loss - self.before
        self.before = self.trial.loss

    cdef double slope_at(self, const double* drift, double time) noexcept nogil:
        cdef Py_ssize_t i
        self.gather()
        if not self.rows:
            self.data.kernels.add_column(drift, self.size, 1, time, self.trial.eta)
        else:
            for i in range(self.size):
                self.trial.eta[i] += time * drift[self.rows[i]]
        self.expand(&self.trial, False, True)
        return self.along(&self.trial, NULL).slope
