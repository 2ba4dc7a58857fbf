# Declare a kernel as `cdef vectorised name(...)` to compile it for AVX-512, AVX2 and the
# baseline CPU. The loader picks one. The function returns nothing. -DNO_CLONES keeps the baseline.

cdef extern from *:
    """
    #include <stdlib.h>
    #if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(NO_CLONES)
    #if __GNUC__ >= 12
    #define DEPTHKIT_AVX2 "arch=x86-64-v3"  /* With fused multiply-add. */
    #else
    #define DEPTHKIT_AVX2 "avx2"
    #endif
    #define DEPTHKIT_VECTORISED __attribute__((target_clones("avx512f", DEPTHKIT_AVX2, "default"))) void
    #else
    #define DEPTHKIT_VECTORISED void
    #endif
    """
    ctypedef void vectorised "DEPTHKIT_VECTORISED"
    # Pointers that promise not to overlap, so that loops over them vectorise without checks.
    ctypedef const double* doubles_in "const double* __restrict"
    ctypedef double* doubles_out "double* __restrict"


cdef inline object aligned(Py_ssize_t count):
    """Uninitialised doubles that start on a cache line, so that no vector straddles two."""
    import numpy

    spare = numpy.empty(count + 8)
    cdef double[::1] memory = spare
    cdef Py_ssize_t start = (-<size_t>&memory[0] // sizeof(double)) % 8
    return spare[start : start + count]
