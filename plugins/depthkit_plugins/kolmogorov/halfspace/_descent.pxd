from depthkit_plugins.kolmogorov.halfspace._rays cimport Rays


cdef int descend(
    const Rays* rays, const float* noise, int steps, int steps_per_run, float* scratch,
    double* direction,
) noexcept nogil
