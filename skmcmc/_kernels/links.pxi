# Inverse links, summed over draws. The exponential is clamped, so a mean below 1e-100
# says only that the true one is too.

from libc.math cimport M_PI


cdef inline double inner(
    const floating* first, const floating* second, Py_ssize_t n
) noexcept nogil:
    cdef batch[floating] total = batch[floating](0)
    cdef Py_ssize_t s
    for s from 0 <= s < n by lanes_of(first):
        total = fma(load(first + s), load(second + s), total)
    return reduce_add(total)


cdef inline void add_exponentials(
    Draws draws, floating* eta, double* sums
) noexcept nogil:
    exponentiate(eta, draws.n)
    sums[0] += inner(eta, <floating*>draws.weight, draws.n)


cdef class LogLink(Link):
    cdef void add(self, Draws draws, double* sums) noexcept nogil:
        if draws.single:
            add_exponentials(draws, <float*>draws.eta, sums)
        else:
            add_exponentials(draws, <double*>draws.eta, sums)


cdef inline void add_probits(
    Draws draws, const floating* eta, double* sums
) noexcept nogil:
    """The tails are summed in units of the largest, so that float32 can hold them;
    or of that at 22 sds, which is below 1e-100."""
    cdef batch[floating] zero = batch[floating](0), nearest = batch[floating](22)
    cdef batch[floating] crossing = zero, n_high = zero, n_all = zero
    cdef batch[floating] u, size, weight, tail
    cdef Py_ssize_t s
    for s from 0 <= s < draws.n by lanes_of(eta):
        nearest = vmin(nearest, vabs(load(eta + s)))
    cdef double least = reduce_min(nearest)
    nearest = batch[floating](least)
    for s from 0 <= s < draws.n by lanes_of(eta):
        u, weight = load(eta + s), load(<const floating*>draws.weight + s)
        size = vabs(u)
        tail = full_exp((nearest - size) * (nearest + size) * batch[floating](0.5))
        tail = weight * mills(size) * tail
        crossing = crossing + select(u > zero, tail, -tail)
        n_high = n_high + select(u > zero, weight, zero)
        n_all = n_all + weight
    cdef double moved = reduce_add(crossing) * exp(-least * least / 2) / sqrt(2 * M_PI)
    sums[0] += reduce_add(n_all - n_high) + moved
    sums[1] += reduce_add(n_high) - moved


cdef class ProbitLink(Link):
    least_in_float32 = 1e-60  # beyond it, rounding eta moves the fifth digit

    def __init__(self):
        self.n_means = 2

    cdef void add(self, Draws draws, double* sums) noexcept nogil:
        if draws.single:
            add_probits(draws, <float*>draws.eta, sums)
        else:
            add_probits(draws, <double*>draws.eta, sums)


cdef inline void add_ranks(
    Draws draws, const floating* cuts, Py_ssize_t stride, const Py_ssize_t* classes,
    Py_ssize_t n_cuts, double* sums
) noexcept nogil:
    """Each row of cuts is followed by one of shares."""
    cdef floating above[BLOCK]
    cdef floating ratio[BLOCK]
    cdef const floating* eta = <const floating*>draws.eta
    cdef const floating* weight = <const floating*>draws.weight
    cdef const floating* before = weight
    cdef batch[floating] one = batch[floating](1), total, odds, below
    cdef Py_ssize_t k, s
    for k in range(n_cuts):
        for s from 0 <= s < draws.n by lanes_of(eta):
            full_exp(load(eta + s) - load(cuts + s)).store_unaligned(&ratio[s])
        total = batch[floating](0)
        for s from 0 <= s < draws.n by lanes_of(eta):
            odds = load(&ratio[s])
            below = one / (one + odds)
            total = fma(below * load(before + s), load(cuts + stride + s), total)
            (load(weight + s) * odds * below).store_unaligned(&above[s])
        sums[classes[k]] += reduce_add(total)
        before, cuts = above, cuts + 2 * stride
    sums[classes[n_cuts]] += inner(before, cuts + stride, draws.n)


cdef class CumulativeLink(Link):
    """Class classes[k] has expit(cuts[k] - eta) expit(eta - cuts[k - 1]) shares[k]."""

    cdef double[:, :, ::1] table
    cdef float[:, :, ::1] float_table
    cdef const Py_ssize_t[::1] classes

    def __init__(self, cuts, shares, classes):
        self.n_means, self.classes, n = len(classes), classes, shares.shape[1]
        table = np.zeros((self.n_means, 2, n + -n % STRIP))
        table[:-1, 0, :n], table[:, 1, :n] = cuts, shares
        self.table, self.float_table = table, table.clip(-1e30, 1e30).astype(np.float32)

    cdef void add(self, Draws draws, double* sums) noexcept nogil:
        cdef Py_ssize_t stride = self.table.shape[2], n_cuts = self.n_means - 1
        if draws.single:
            add_ranks(draws, &self.float_table[0, 0, draws.first], stride,
                      &self.classes[0], n_cuts, sums)
        else:
            add_ranks(draws, &self.table[0, 0, draws.first], stride,
                      &self.classes[0], n_cuts, sums)


cdef inline void add_softmax(
    Draws draws, floating* eta, Py_ssize_t m, double* sums
) noexcept nogil:
    cdef floating scale[BLOCK]
    cdef floating first[BLOCK]
    cdef batch[floating] top, total
    cdef Py_ssize_t k, s
    for s from 0 <= s < draws.n by lanes_of(eta):
        top = vmax(largest(eta + s, draws.stride, m), batch[floating](0))
        (-top).store_unaligned(&first[s])
        for k in range(m):
            total = load(eta + k * draws.stride + s) - top
            total.store_unaligned(eta + k * draws.stride + s)
    exponentiate(&first[0], draws.n)
    for k in range(m):
        exponentiate(eta + k * draws.stride, draws.n)
    for s from 0 <= s < draws.n by lanes_of(eta):
        total = load(&first[s])
        for k in range(m):
            total = total + load(eta + k * draws.stride + s)
        (load(<floating*>draws.weight + s) / total).store_unaligned(&scale[s])
    sums[0] += inner(&scale[0], &first[0], draws.n)
    for k in range(m):
        sums[1 + k] += inner(&scale[0], eta + k * draws.stride, draws.n)


cdef class SoftmaxLink(Link):
    """The first class has no plane: its predictor is 0."""

    def __init__(self, Py_ssize_t n_classes):
        self.n_means = n_classes

    cdef void add(self, Draws draws, double* sums) noexcept nogil:
        if draws.single:
            add_softmax(draws, <float*>draws.eta, self.n_means - 1, sums)
        else:
            add_softmax(draws, <double*>draws.eta, self.n_means - 1, sums)
