# The fused passes over a RowSet: product, link and sum, a block of rows at a time,
# so that each row comes from memory once for all chains.


cdef inline void add_block_potential(
    const RowSet* rows, Likelihood likelihood, Py_ssize_t first, Py_ssize_t n,
    const double* x, int count, double* eta, double* out
) noexcept nogil:
    cdef Py_ssize_t d = rows.n_columns, i, k
    cdef const double* linear = <double*>rows.linear + first
    cdef const double* quadratic = <double*>rows.quadratic + first
    cdef const double* weight = NULL
    cdef doubles taylor, e
    if not rows.unit_weights:
        weight = <double*>rows.weight + first
    multiply_panels(<double*>rows.panels + first * d, n, d, x, count,
                    <double*>rows.offset + first, eta)
    for k in range(count):
        taylor = every(0.0)
        for i from 0 <= i < n by LANES:
            e = load(eta + k * n + i)
            taylor = taylor + e * fma(
                e * every(0.5), load(quadratic + i), load(linear + i)
            )
        out[k] += likelihood.total_loss(
            eta + k * n, <double*>rows.y + first, weight, n
        ) - reduce_add(taylor)


cdef inline void subtract_taylor(
    const RowSet* rows, Py_ssize_t first, Py_ssize_t n, const floating* eta,
    const floating* slope, floating* out
) noexcept nogil:
    """From the slopes of the rows' losses to those of their remainders."""
    cdef const floating* weight = <floating*>rows.weight + first
    cdef const floating* linear = <floating*>rows.linear + first
    cdef const floating* quadratic = <floating*>rows.quadratic + first
    cdef batch[floating] taylor
    cdef Py_ssize_t i
    for i from 0 <= i < n by LANES * sizeof(double) // sizeof(floating):
        taylor = fma(load(quadratic + i), load(eta + i), load(linear + i))
        fma(load(weight + i), load(slope + i), -taylor).store_unaligned(out + i)


cdef inline void add_block_force(
    const RowSet* rows, Likelihood likelihood, Py_ssize_t first, Py_ssize_t n,
    const float* x, int count, float* eta, float* sums
) noexcept nogil:
    cdef Py_ssize_t d = rows.n_columns, i, k
    cdef const float* panels = <float*>rows.panels + first * d
    cdef float* slope = eta + 2 * BLOCK
    multiply_panels(panels, n, d, x, count, <float*>rows.offset + first, eta)
    for k in range(count):
        likelihood.rough_slopes(eta + k * n, <float*>rows.y + first, n, slope)
        subtract_taylor(rows, first, n, eta + k * n, slope, eta + k * n)
    for i from 0 <= i < n by PANEL:
        transposed_tile(panels + i * d, d, eta + i, n, count, sums)


cdef void add_potential(
    const RowSet* rows, Likelihood likelihood, const double* x, Py_ssize_t n_chains,
    double* work, double* out
) noexcept nogil:
    cdef Py_ssize_t d = rows.n_columns, first, n, k
    for first from 0 <= first < rows.n_rows by BLOCK:
        n = min(BLOCK, rows.n_rows - first)
        for k in range(0, n_chains, 2):
            if k + 1 < n_chains:
                add_block_potential(rows, likelihood, first, n, x + k * d, 2, work,
                                    out + k)
            else:
                add_block_potential(rows, likelihood, first, n, x + k * d, 1, work,
                                    out + k)


cdef void add_force(
    const RowSet* rows, Likelihood likelihood, const double* x, Py_ssize_t n_chains,
    double* work, double* out
) noexcept nogil:
    cdef Py_ssize_t d = rows.n_columns, lanes = 2 * LANES, first, n, k
    # A block stays in the level 1 cache between its two products.
    cdef Py_ssize_t block = min(BLOCK, padded(3072 // d + 1))
    cdef float* eta = <float*>work
    cdef float* sums = eta + 3 * BLOCK
    cdef float* position = sums + n_chains * d * lanes
    for k in range(n_chains * d):
        position[k] = <float>x[k]
        every_float(0.0).store_unaligned(sums + k * lanes)
    for first from 0 <= first < rows.n_rows by block:
        n = min(block, rows.n_rows - first)
        for k in range(0, n_chains, 2):
            if k + 1 < n_chains:
                add_block_force(rows, likelihood, first, n, position + k * d, 2, eta,
                                sums + k * d * lanes)
            else:
                add_block_force(rows, likelihood, first, n, position + k * d, 1, eta,
                                sums + k * d * lanes)
    for k in range(n_chains * d):
        out[k] -= reduce_add(load(sums + k * lanes))
