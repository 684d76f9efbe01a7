# xsimd's vector type, and the few functions that the loops are made of.

from cython cimport floating
from libc.stdint cimport int32_t, int64_t, uint64_t


cdef extern from "xsimd/xsimd.hpp" namespace "xsimd" nogil:
    cdef cppclass mask "xsimd::batch_bool<double>":
        mask()
        mask operator&(mask)
        mask operator|(mask)

    cdef cppclass batch[T]:
        batch()
        batch(T)

        @staticmethod
        batch[T] load_unaligned(const T*)
        void store_unaligned(T*)
        batch[T] operator+(batch[T])
        batch[T] operator-(batch[T])
        batch[T] operator-()
        batch[T] operator*(batch[T])
        batch[T] operator/(batch[T])
        batch[T] operator<<(int32_t)
        batch[T] operator>>(int32_t)
        mask operator<(batch[T])
        mask operator>(batch[T])

    batch[T] fma[T](batch[T], batch[T], batch[T])
    batch[T] fnma[T](batch[T], batch[T], batch[T])
    batch[T] vabs "xsimd::abs"[T](batch[T])
    # Of a NaN and a number, these give either: it varies with release and processor.
    batch[T] vmin "xsimd::min"[T](batch[T], batch[T])
    batch[T] vmax "xsimd::max"[T](batch[T], batch[T])
    batch[T] vsqrt "xsimd::sqrt"[T](batch[T])
    batch[T] select[T](mask, batch[T], batch[T])
    bint any_lane "xsimd::any"(mask)
    T reduce_add[T](batch[T])
    T reduce_min[T](batch[T])
    T reduce_max[T](batch[T])
    batch[int64_t] double_bits "xsimd::bitwise_cast<int64_t>"(batch[double])
    batch[uint64_t] raw_bits "xsimd::bitwise_cast<uint64_t>"(batch[double])
    batch[double] from_raw "xsimd::bitwise_cast<double>"(batch[uint64_t])
    batch[int32_t] float_bits "xsimd::bitwise_cast<int32_t>"(batch[float])
    batch[double] as_double "xsimd::bitwise_cast<double>"(batch[int64_t])
    batch[float] as_float "xsimd::bitwise_cast<float>"(batch[int32_t])

    const Py_ssize_t LANES "((Py_ssize_t) xsimd::batch<double>::size)"

ctypedef batch[double] doubles
ctypedef batch[float] floats

ctypedef fused vector:
    doubles
    floats


cdef inline batch[floating] load(const floating* source) noexcept nogil:
    return batch[floating].load_unaligned(source)


cdef inline doubles every(double value) noexcept nogil:
    return batch[double](value)


cdef inline floats every_float(float value) noexcept nogil:
    return batch[float](value)


cdef inline vector every_like(vector _, double value) noexcept nogil:
    if vector is floats:
        return every_float(value)
    else:
        return every(value)


cdef inline Py_ssize_t lanes_of(const floating* _) noexcept nogil:
    return LANES * sizeof(double) // sizeof(floating)


cdef inline doubles vexp(doubles x) noexcept nogil:
    """exp to a few ulps, with x clamped to +-300 so that no product is subnormal."""
    # Adding `shift` rounds x / log 2 to an integer k and leaves k + 1023, the
    # exponent field of 2^k, in the low bits. The rest is a Taylor series.
    cdef doubles shift = every(6755399441055744.0 + 1023.0)
    x = vmin(vmax(x, every(-300.0)), every(300.0))
    cdef doubles shifted = fma(x, every(1.4426950408889634), shift)
    cdef doubles k = shifted - shift
    cdef doubles r = fnma(k, every(0.6931471803691238), x)
    r = fnma(k, every(1.9082149292705877e-10), r)
    cdef doubles square = r * r
    cdef doubles even = fma(square, every(1.0 / 479001600), every(1.0 / 3628800))
    cdef doubles odd = fma(square, every(1.0 / 39916800), every(1.0 / 362880))
    even = fma(even, square, every(1.0 / 40320))
    odd = fma(odd, square, every(1.0 / 5040))
    even = fma(even, square, every(1.0 / 720))
    odd = fma(odd, square, every(1.0 / 120))
    even = fma(even, square, every(1.0 / 24))
    odd = fma(odd, square, every(1.0 / 6))
    even = fma(even, square, every(0.5))
    cdef doubles series = fma(fma(odd, r, even), square, r) + every(1.0)
    return series * as_double(double_bits(shifted) << 52)


cdef inline doubles split_exponent(doubles x, doubles* exponent) noexcept nogil:
    """A positive normal x is this, from sqrt(1/2) to sqrt(2), times 2^exponent."""
    cdef batch[uint64_t] root = raw_bits(every(0.7071067811865476))
    cdef batch[uint64_t] bits = raw_bits(x) + (raw_bits(every(1.0)) - root)
    # The exponent field, placed in the low bits of 2^52, is added to that.
    cdef doubles big = every(4503599627370496.0)
    exponent[0] = from_raw(raw_bits(big) + (bits >> 52)) - (big + every(1023.0))
    return from_raw(bits - (bits >> 52 << 52) + root)


cdef inline doubles log_of_parts(doubles excess, doubles exponent) noexcept nogil:
    """log(1 + excess) + exponent log 2, by the series of 2 atanh s."""
    cdef doubles s = excess / (every(2.0) + excess), square = s * s
    cdef doubles fourth = square * square, even = every(2.0 / 19), odd = every(2.0 / 21)
    cdef int k
    for k in range(15, 0, -4):
        even = fma(even, fourth, every(2.0 / k))
        odd = fma(odd, fourth, every(2.0 / (k + 2)))
    return fma(
        exponent, every(0.6931471805599453),
        fma(fma(odd, square, even), s * square, s + s),
    )


cdef inline doubles vlog(doubles x) noexcept nogil:
    """log to a few ulps, for positive normal x; infinity counts as 2^1024."""
    cdef doubles exponent, near_one = split_exponent(x, &exponent)
    return log_of_parts(near_one - every(1.0), exponent)


cdef inline doubles vlog1p(doubles x) noexcept nogil:
    """log(1 + x), for x >= 0."""
    cdef doubles exponent, near_one = split_exponent(every(1.0) + x, &exponent)
    return log_of_parts(
        select(exponent < every(0.5), x, near_one - every(1.0)), exponent
    )


cdef inline floats float_exp(floats x, bint rough) noexcept nogil:
    """exp to seven digits, with x clamped to +-60; or to five, and +-30."""
    cdef floats shift = every_float(12582912.0 + 127.0), series = every_float(1.0 / 120)
    cdef floats limit = every_float(30.0 if rough else 60.0)
    x = vmin(vmax(x, -limit), limit)
    cdef floats shifted = fma(x, every_float(1.442695041), shift), k = shifted - shift
    cdef floats r = fnma(k, every_float(0.6931471806 if rough else 0.693359375), x)
    if not rough:
        r = fma(k, every_float(2.121944401e-4), r)
        series = fma(
            fma(r, every_float(1.0 / 5040), every_float(1.0 / 720)), r, series
        )
    series = fma(series, r, every_float(1.0 / 24))
    series = fma(series, r, every_float(1.0 / 6))
    series = fma(series, r, every_float(0.5))
    series = fma(series, r * r, r + every_float(1.0))
    return series * as_float(float_bits(shifted) << 23)


cdef inline floats rough_exp(floats x) noexcept nogil:
    return float_exp(x, True)


cdef inline vector full_exp(vector x) noexcept nogil:
    """To the precision of its type."""
    if vector is floats:
        return float_exp(x, False)
    else:
        return vexp(x)
