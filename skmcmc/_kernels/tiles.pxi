# Register tiles. Callers pass `count` as a literal, so that once a tile is inlined
# its short loops unroll and its small arrays become registers. A vector's arithmetic
# is the same whatever `count` is: chains get the same draws in any company.


cdef inline void multiply_tile(
    const floating* panel, Py_ssize_t length, const floating* vectors, Py_ssize_t d,
    int count, const floating* offset, floating* out, Py_ssize_t out_stride
) noexcept nogil:
    """One panel times the first `length` entries of one or two vectors."""
    cdef Py_ssize_t lanes = lanes_of(panel)
    cdef Py_ssize_t width = min(4, PANEL // lanes), first, j, k, v
    cdef batch[floating] total[2][4]
    cdef batch[floating] entry[4]
    cdef const floating* column
    for first from 0 <= first < PANEL by width * lanes:
        column = panel + first
        for v in range(width):
            entry[v] = load(column + v * lanes)
            for k in range(count):
                total[k][v] = batch[floating](0)
        for j in range(length):
            for v from 0 <= v < width * lanes by 64 // sizeof(floating):
                prefetch(column + v + 16 * PANEL)
            column += PANEL * (j + 1 < length)
            for v in range(width):
                for k in range(count):
                    total[k][v] = fma(
                        entry[v], batch[floating](vectors[k * d + j]), total[k][v]
                    )
                entry[v] = load(column + v * lanes)
        for k in range(count):
            for v in range(width):
                if offset != NULL:
                    total[k][v] = total[k][v] + load(offset + first + v * lanes)
                total[k][v].store_unaligned(out + k * out_stride + first + v * lanes)


cdef void multiply_panels(
    const floating* panels, Py_ssize_t n, Py_ssize_t d, const floating* vectors,
    Py_ssize_t n_vectors, const floating* offset, floating* out
) noexcept nogil:
    cdef Py_ssize_t i, k
    cdef const floating* start
    for k in range(0, n_vectors, 2):
        for i from 0 <= i < n by PANEL:
            start = offset + i if offset != NULL else offset
            if k + 1 < n_vectors:
                multiply_tile(panels + i * d, d, vectors + k * d, d, 2, start,
                              out + k * n + i, n)
            else:
                multiply_tile(panels + i * d, d, vectors + k * d, d, 1, start,
                              out + k * n + i, n)


cdef void add_two_products(
    const floating* panels, Py_ssize_t n, Py_ssize_t d, const double* x,
    Py_ssize_t x_stride, Py_ssize_t count, double* out, Py_ssize_t out_stride
) noexcept nogil:
    """Or one, if `count` is 1. Vectors are converted a piece at a time."""
    cdef const floating* no_offset = NULL
    cdef floating piece[2][4 * BLOCK]
    cdef floating found[2][PANEL]
    cdef Py_ssize_t start, length, first, i, k
    count = min(count, 2)
    for start from 0 <= start < d by 4 * BLOCK:
        length = min(4 * BLOCK, d - start)
        for k in range(count):
            for i in range(length):
                piece[k][i] = <floating>x[k * x_stride + start + i]
        for first from 0 <= first < n by PANEL:
            if count == 2:
                multiply_tile(panels + first * d + start * PANEL, length, &piece[0][0],
                              4 * BLOCK, 2, no_offset, &found[0][0], PANEL)
            else:
                multiply_tile(panels + first * d + start * PANEL, length, &piece[0][0],
                              4 * BLOCK, 1, no_offset, &found[0][0], PANEL)
            for k in range(count):
                for i in range(min(PANEL, n - first)):
                    out[k * out_stride + first + i] += found[k][i]


cdef inline void combine(
    Entries row, const floating* weights, Py_ssize_t stride, double centre,
    Py_ssize_t n, floating* out
) noexcept nogil:
    """The centre is added in two parts, so that its rounding differs between lanes."""
    cdef Py_ssize_t lanes = lanes_of(out), width = min(8, STRIP // lanes), first, j, v
    cdef floating high = <floating>centre, low = <floating>(centre - high)
    cdef batch[floating] total[8]
    cdef batch[floating] value
    cdef const floating* column
    for first from 0 <= first < n by width * lanes:
        for v in range(width):
            total[v] = batch[floating](low)
        for j in range(row.n):
            column = weights + row.columns[j] * stride + first
            value = batch[floating]((<const floating*>row.values)[j])
            for v in range(width):
                total[v] = fma(load(column + v * lanes), value, total[v])
        for v in range(width):
            (total[v] + batch[floating](high)).store_unaligned(out + first + v * lanes)


cdef inline void transposed_tile(
    const floating* panel, Py_ssize_t d, const floating* values, Py_ssize_t stride,
    int count, floating* sums
) noexcept nogil:
    """Add one panel's transpose times one or two vectors to lane-wise sums."""
    cdef Py_ssize_t lanes = lanes_of(panel), width = min(4, PANEL // lanes)
    cdef Py_ssize_t first, j, k, v
    cdef batch[floating] value[2][4]
    cdef batch[floating] total[2]
    cdef batch[floating] entry
    for first from 0 <= first < PANEL by width * lanes:
        for k in range(count):
            for v in range(width):
                value[k][v] = load(values + k * stride + first + v * lanes)
        for j in range(d):
            for k in range(count):
                total[k] = load(sums + (k * d + j) * lanes)
            for v in range(width):
                entry = load(panel + j * PANEL + first + v * lanes)
                for k in range(count):
                    total[k] = fma(entry, value[k][v], total[k])
            for k in range(count):
                total[k].store_unaligned(sums + (k * d + j) * lanes)


cdef void multiply_transposed(
    const floating* panels, Py_ssize_t n, Py_ssize_t d, const floating* values,
    Py_ssize_t n_vectors, floating* sums
) noexcept nogil:
    cdef Py_ssize_t size = d * lanes_of(panels), i, k
    for k in range(0, n_vectors, 2):
        for i from 0 <= i < n by PANEL:
            if k + 1 < n_vectors:
                transposed_tile(panels + i * d, d, values + k * n + i, n, 2,
                                sums + k * size)
            else:
                transposed_tile(panels + i * d, d, values + k * n + i, n, 1,
                                sums + k * size)


cdef inline void gram_tile(
    const double* scaled, const double* panels, Py_ssize_t n, Py_ssize_t d,
    Py_ssize_t row, Py_ssize_t column, double* out
) noexcept nogil:
    """Add the 3 x 3 entries of scaled' panels from (row, column), up to the edge."""
    cdef doubles total[3][3]
    cdef doubles left[3]
    cdef doubles right
    cdef Py_ssize_t first, i, a, b
    for a in range(3):
        for b in range(3):
            total[a][b] = every(0.0)
    for first from 0 <= first < n * d by PANEL * d:
        for i from first <= i < first + PANEL by LANES:
            for a in range(3):
                left[a] = load(scaled + min(row + a, d - 1) * PANEL + i)
            for b in range(3):
                right = load(panels + min(column + b, d - 1) * PANEL + i)
                for a in range(3):
                    total[a][b] = fma(left[a], right, total[a][b])
    for a in range(3):
        for b in range(3):
            if column + b <= row + a < d:
                out[(row + a) * d + column + b] += reduce_add(total[a][b])
