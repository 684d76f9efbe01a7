cdef class Shears:
    cdef const Py_ssize_t[::1] rows, columns
    cdef const double[::1] weights

    cdef void forward(self, double* x) noexcept nogil
    cdef void backward(self, double* gradient) noexcept nogil
