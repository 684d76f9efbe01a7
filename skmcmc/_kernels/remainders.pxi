# The fused passes over a RowSet: product, link and sum, a block of rows at a time,
# so that each row comes from memory once for all chains.


cdef inline batch[floating] plane_mean(
    const floating* t, Py_ssize_t t_stride, const floating* share,
    Py_ssize_t share_stride, Py_ssize_t m
) noexcept nogil:
    """What the quadratic term measures t from: 0, unless there are several planes."""
    cdef batch[floating] total = batch[floating](0), mass = batch[floating](1e-37)
    cdef Py_ssize_t k
    if m == 1:
        return total
    for k in range(m):
        mass = mass + load(share + k * share_stride)
        total = fma(load(share + k * share_stride), load(t + k * t_stride), total)
    return total / mass


cdef inline doubles taylor(
    const RowSet* rows, Py_ssize_t m, Py_ssize_t row, const double* t, Py_ssize_t stride
) noexcept nogil:
    """The linear and quadratic terms of a vector of rows."""
    cdef const double* linear = <double*>rows.linear + row
    cdef const double* quadratic = <double*>rows.quadratic + row
    cdef doubles mean = plane_mean(t, stride, quadratic, rows.n_rows, m)
    cdef doubles total = every(0.0), gap
    cdef Py_ssize_t k
    for k in range(m):
        gap = load(t + k * stride) - mean
        total = fma(gap, fma(
            gap * every(0.5), load(quadratic + k * rows.n_rows),
            load(linear + k * rows.n_rows),
        ), total)
    return total


cdef inline void add_offset(
    const RowSet* rows, Py_ssize_t first, Py_ssize_t n, const floating* t, floating* out
) noexcept nogil:
    cdef const floating* offset = <floating*>rows.offset + first
    cdef Py_ssize_t i, _
    for _ in range(rows.n_predictors):
        for i from 0 <= i < n by lanes_of(t):
            (load(t + i) + load(offset + i)).store_unaligned(out + i)
        t, out, offset = t + n, out + n, offset + rows.n_rows


cdef inline double block_potential(
    const RowSet* rows, Likelihood likelihood, Py_ssize_t m, Py_ssize_t first,
    Py_ssize_t n, double* t, const double* extra
) noexcept nogil:
    """Consumes t."""
    cdef const double* constant = <double*>rows.constant + first
    cdef const double* weight = NULL
    cdef doubles total = every(0.0)
    cdef Py_ssize_t i
    if not rows.unit_weights:
        weight = <double*>rows.weight + first
    for i from 0 <= i < n by LANES:
        total = total + (load(constant + i) + taylor(rows, m, first + i, t + i, n))
    add_offset(rows, first, n, t, t)
    return likelihood.total_loss(
        Batch(n, t, <double*>rows.y + first, weight, extra)
    ) - reduce_add(total)


cdef inline void subtract_taylor(
    const RowSet* rows, Py_ssize_t m, Py_ssize_t first, Py_ssize_t n,
    const floating* t, const floating* slope, floating* out
) noexcept nogil:
    """From the slopes of the rows' losses to those of their remainders."""
    cdef const floating* weight = <floating*>rows.weight + first
    cdef const floating* linear = <floating*>rows.linear + first
    cdef const floating* quadratic = <floating*>rows.quadratic + first
    cdef batch[floating] mean, expected
    cdef Py_ssize_t stride = rows.n_rows, i, k
    for i from 0 <= i < n by lanes_of(t):
        mean = plane_mean(t + i, n, quadratic + i, stride, m)
        for k in range(m):
            expected = fma(
                load(quadratic + k * stride + i), load(t + k * n + i) - mean,
                load(linear + k * stride + i),
            )
            fma(
                load(weight + i), load(slope + k * n + i), -expected
            ).store_unaligned(out + k * n + i)


cdef void remainder_slopes(
    const RowSet* rows, Likelihood likelihood, Py_ssize_t first, Py_ssize_t n,
    const floating* t, const double* extra, floating* slope, floating* out,
    double* extra_slope
) noexcept nogil:
    """`slope` is scratch space; `out` may be it, or t."""
    cdef const floating* y = <floating*>rows.y + first
    add_offset(rows, first, n, t, slope)
    if floating is float:
        likelihood.rough_slopes(slope, y, n, slope)
    else:
        likelihood.slopes(Batch(n, slope, y, <double*>rows.weight + first, extra),
                          slope, NULL, extra_slope)
    if rows.n_predictors == 1:
        subtract_taylor(rows, 1, first, n, t, slope, out)
    else:
        subtract_taylor(rows, rows.n_predictors, first, n, t, slope, out)


cdef void add_potential(
    const RowSet* rows, Likelihood likelihood, const double* vectors,
    const double* extras, Py_ssize_t n_chains, double* work, double* out
) noexcept nogil:
    cdef Py_ssize_t d = rows.n_columns, m = rows.n_predictors, first, n, pair, k
    cdef const double* no_offset = NULL
    cdef const double* extra
    cdef double* t
    for first from 0 <= first < rows.n_rows by BLOCK:
        n = min(BLOCK, rows.n_rows - first)
        for pair in range(0, n_chains, 2):
            multiply_panels(<double*>rows.panels + first * d, n, d,
                            vectors + pair * m * d, min(2, n_chains - pair) * m,
                            no_offset, work)
            for k in range(pair, min(pair + 2, n_chains)):
                t, extra = work + (k - pair) * m * n, extras + k * likelihood.n_extras
                if m == 1:
                    out[k] += block_potential(rows, likelihood, 1, first, n, t, extra)
                else:
                    out[k] += block_potential(rows, likelihood, m, first, n, t, extra)


cdef void add_force(
    const RowSet* rows, Likelihood likelihood, const double* vectors,
    const double* extras, Py_ssize_t n_chains, floating* work, double* out,
    double* extra_slopes
) noexcept nogil:
    cdef Py_ssize_t d = rows.n_columns, m = rows.n_predictors, e = likelihood.n_extras
    cdef Py_ssize_t lanes = lanes_of(work), size = n_chains * m * d, first, n, pair, k
    # A block stays in the level 1 cache between its two products.
    cdef Py_ssize_t block = min(BLOCK, padded(12288 // sizeof(floating) // d + 1))
    cdef const floating* no_offset = NULL
    cdef const floating* panels
    cdef floating* slope = work + 2 * m * BLOCK
    cdef floating* sums = slope + m * BLOCK
    cdef floating* position = sums + size * lanes
    cdef floating* t
    for k in range(size):
        position[k] = <floating>vectors[k]
        batch[floating](0).store_unaligned(sums + k * lanes)
    for first from 0 <= first < rows.n_rows by block:
        n, panels = min(block, rows.n_rows - first), <floating*>rows.panels + first * d
        for pair in range(0, n_chains, 2):
            multiply_panels(panels, n, d, position + pair * m * d,
                            min(2, n_chains - pair) * m, no_offset, work)
            for k in range(pair, min(pair + 2, n_chains)):
                t = work + (k - pair) * m * n
                remainder_slopes(rows, likelihood, first, n, t, extras + k * e, slope,
                                 t, extra_slopes + k * e)
            multiply_transposed(panels, n, d, work, min(2, n_chains - pair) * m,
                                sums + pair * m * d * lanes)
    for k in range(size):
        out[k] -= reduce_add(load(sums + k * lanes))
