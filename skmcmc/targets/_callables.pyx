"""A density given by the user's functions."""

from cpython.pycapsule cimport PyCapsule_CheckExact, PyCapsule_GetName
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport INFINITY, NAN, isnan
from libc.stdint cimport uintptr_t
from scipy.linalg.cython_blas cimport dgemv

from .._kernels.short cimport add_scaled, dot
from .._target.density cimport Density
from .._target.matrices cimport Symmetric
from .._target.steps cimport Steps

import ctypes

import numpy as np
from scipy import LowLevelCallable

ctypedef double (*value_function)(int, double*, void*) noexcept nogil
ctypedef void (*gradient_function)(int, double*, double*, void*) noexcept nogil

SIGNATURES = {
    "potential": "double (int, double *, void *)",
    "grad": "void (int, double *, double *, void *)",
}
# A trajectory that gets this far has diverged, and the user's function is not asked.
cdef double FAR = 1e150


cdef void* address(pointer) except? NULL:
    if PyCapsule_CheckExact(pointer):
        return PyCapsule_GetPointer(pointer, PyCapsule_GetName(pointer))
    try:
        return <void*><uintptr_t>(ctypes.cast(pointer, ctypes.c_void_p).value or 0)
    except ctypes.ArgumentError:
        raise ValueError(
            f"A LowLevelCallable must hold ctypes pointers or capsules: {pointer!r}."
        ) from None


cdef class Function:
    """A Python callable, or the code and data of a LowLevelCallable."""

    cdef object callable, name
    cdef void* code
    cdef void* data

    def __init__(self, function, name):
        self.callable, self.name = function, name
        if isinstance(function, LowLevelCallable):
            if function.signature != SIGNATURES[name]:
                raise ValueError(
                    f"{name} must have the signature {SIGNATURES[name]!r}, not "
                    f"{function.signature!r}."
                )
            self.code = address(function.function)
            self.data = address(function.user_data)
        elif not callable(function):
            raise ValueError(f"{name} must be callable, not {function!r}.")

    cdef call(self, const double* point, Py_ssize_t d, double* out, Py_ssize_t size):
        cdef double[::1] x = np.empty(d)
        cdef Py_ssize_t j
        for j in range(d):
            x[j] = point[j]
        result = self.callable(x.base)
        if result is None or np.iscomplexobj(result) or np.size(result) != size:
            raise ValueError(
                f"{self.name} must return {size} real number{'s' * (size > 1)}, but "
                f"returned {result!r}."
            )
        cdef const double[::1] values = np.asarray(result, np.float64).ravel()
        for j in range(size):
            out[j] = values[j]


cdef class Callables(Density):
    """U(x) = potential(frame.points(x)). The frame may be changed between runs."""

    cdef Function value_of, gradient_of
    cdef readonly bint has_gradient, compiled
    cdef object smoothness
    cdef const double[::1] offset, matrix
    cdef bint diagonal
    cdef Steps steps  # or None

    def __init__(self, potential, grad, Py_ssize_t d, smoothness):
        super().__init__(d)
        self.smoothness, self.has_gradient = smoothness, grad is not None
        self.value_of = Function(potential, "potential")
        self.compiled = self.value_of.code != NULL
        if self.has_gradient:
            self.gradient_of = Function(grad, "grad")
            self.compiled &= self.gradient_of.code != NULL
        self.reframe(self.frame)

    def reframe(self, frame):
        self.frame, self.diagonal = frame, frame.matrix.ndim == 1
        self.offset, self.matrix = frame.offset, frame.matrix.ravel()
        self.steps = getattr(frame, "steps", None)

    cdef void apply(self, bint transpose, const double* x, double* out) noexcept nogil:
        cdef int d = self.n_dimensions, step = 1
        cdef double* matrix = <double*>&self.matrix[0]
        cdef double one = 1, zero = 0
        cdef Py_ssize_t j
        # BLAS reads the row-major matrix as its transpose.
        cdef char mode = b"N" if transpose else b"T"
        if self.diagonal:
            for j in range(self.n_dimensions):
                out[j] = matrix[j] * x[j]
        else:
            dgemv(&mode, &d, &d, &one, matrix, &d, <double*>x, &step, &zero, out, &step)

    cdef bint locate(self, const double* x, double* point) noexcept nogil:
        """Find the user's point; false if the user's function should not see it."""
        self.apply(False, x, point)
        if self.steps is not None:
            self.steps.forward(point)
        add_scaled(point, &self.offset[0], self.n_dimensions, 1)
        return dot(point, point, self.n_dimensions) < FAR * FAR and not self.failed

    cdef void call(self, Function function, const double* point, double* out,
                   Py_ssize_t size) noexcept with gil:
        try:
            function.call(point, self.n_dimensions, out, size)
        except BaseException as error:
            error.add_note(f"Raised by {function.name} at {self.shown(point)}.")
            self.fail(error)

    cdef void refuse(self, Function function, double value,
                     const double* point) noexcept with gil:
        self.fail(ValueError(
            f"{function.name} returned {'NaN' if isnan(value) else value} at "
            f"{self.shown(point)}. Where the density is zero, potential should return "
            "inf, and grad any finite values."
        ))

    cdef shown(self, const double* point):
        values = np.array([point[j] for j in range(self.n_dimensions)])
        return f"x = {np.array2string(values, threshold=10)}"

    cdef double value(self, const double* x, double* work) noexcept nogil:
        cdef double found = INFINITY
        if not self.locate(x, work):
            return found
        if self.value_of.code:
            found = (<value_function>self.value_of.code)(
                self.n_dimensions, work, self.value_of.data
            )
        else:
            self.call(self.value_of, work, &found, 1)
        if not found > -INFINITY:
            self.refuse(self.value_of, found, work)
        return found

    cdef void differentiate(self, const double* x, double* work,
                            double* out) noexcept nogil:
        cdef Py_ssize_t d = self.n_dimensions, j
        cdef double* found = work + d
        for j in range(d):
            found[j] = out[j] = NAN
        if not self.locate(x, work):
            return
        if self.gradient_of.code:
            (<gradient_function>self.gradient_of.code)(
                d, work, found, self.gradient_of.data
            )
        else:
            self.call(self.gradient_of, work, found, d)
        if isnan(dot(found, found, d)):
            self.refuse(self.gradient_of, NAN, work)
            return
        if self.steps is not None:
            self.steps.backward(found)
        self.apply(True, found, out)

    def hessian_bounds(self):
        if self.smoothness is None:
            raise ValueError(
                "This needs smoothness=, a Lipschitz constant of grad: the piecewise "
                "deterministic samplers always do, and the biased ones unless they "
                "have a step_size or precondition=True."
            )
        matrix = self.frame.matrix
        most = self.smoothness * (matrix**2 if self.diagonal else matrix.T @ matrix)
        return Symmetric(-most), Symmetric(2 * most)

    def broken_bound(self):
        return ValueError(
            f"grad changes faster than smoothness={self.smoothness} allows, so the "
            "draws would not be exact. Give a true Lipschitz constant, or use "
            "sampler='nuts'."
        )
