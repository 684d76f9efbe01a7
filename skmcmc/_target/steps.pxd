cdef class Steps:
    cdef void forward(self, double* x) noexcept nogil
    cdef void backward(self, double* gradient) noexcept nogil
