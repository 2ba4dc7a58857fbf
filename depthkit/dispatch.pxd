# Declare a kernel as `cdef vectorised name(...)` to compile it for AVX-512, AVX2 and the
# baseline CPU. The loader picks one. The function returns nothing. -DNO_CLONES keeps the baseline.

cdef extern from *:
    """
    #include <stdlib.h>
    #if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(NO_CLONES)
    #define DEPTHKIT_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default"))) void
    #else
    #define DEPTHKIT_VECTORISED void
    #endif
    """
    ctypedef void vectorised "DEPTHKIT_VECTORISED"
    # Pointers that promise not to overlap, so that loops over them vectorise without checks.
    ctypedef const double* doubles_in "const double* __restrict"
    ctypedef double* doubles_out "double* __restrict"
