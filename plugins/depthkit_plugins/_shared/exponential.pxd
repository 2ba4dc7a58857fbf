from libc.stdint cimport uint64_t
from libc.string cimport memcpy


cdef inline double decay(double x) noexcept nogil:
    """exp(−x) for x ≥ 0, to a few units in the last place. Unlike libm's, it vectorises."""
    # Adding 1.5 × 2⁵² leaves the nearest number of halvings in the low bits.
    cdef double shifted = x * 1.4426950408889634 + 6755399441055744.0
    cdef double halvings = shifted - 6755399441055744.0
    # ln 2 is in two parts, the first of which multiplies exactly.
    cdef double r = (halvings * 0.693145751953125 - x) + halvings * 1.4286068203094173e-06
    cdef double s = r * r
    cdef double even = 1 / 720.0 + s * (1 / 40320.0 + s * (1 / 3628800.0 + s * (1 / 479001600.0)))
    cdef double odd = 1 / 5040.0 + s * (1 / 362880.0 + s * (1 / 39916800.0))
    even = 1 + s * (1 / 2.0 + s * (1 / 24.0 + s * even))
    odd = 1 + s * (1 / 6.0 + s * (1 / 120.0 + s * odd))
    cdef double value = even + r * odd
    cdef uint64_t bits = 0, exponent = 0
    memcpy(&bits, &value, 8)
    memcpy(&exponent, &shifted, 8)
    bits -= exponent << 52
    memcpy(&value, &bits, 8)
    return value if x < 707 else 0
