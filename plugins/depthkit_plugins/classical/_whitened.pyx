"""Turns squared distances into the lengths, or their inverses, that spatial and L₂ depth sum."""

from libc.math cimport sqrt

from depthkit.dispatch cimport doubles_in, doubles_out, vectorised


cdef vectorised convert(
    doubles_out squares, Py_ssize_t count, double near, double stretch, double own,
    doubles_in row_squares, bint inverse,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double square, along
    for i in range(count):
        square = squares[i]
        if stretch:
            along = (row_squares[i] - own - square) / 2
            square += stretch * along * along
        square = 1 / sqrt(square) if inverse else sqrt(square)
        squares[i] = square if squares[i] > near else 0


def to_lengths(
    double[:, :] squares, const double[::1] near, const double[::1] stretch,
    const double[::1] point_squares, const double[::1] row_squares, bint inverse,
):
    """Work in place on contiguous lines. A square up to its point's `near` gives 0 either way.

    The square of a vector v grows by ``stretch × (v · point)²``, which the squared lengths of the
    point and the row give by the law of cosines.
    """
    cdef Py_ssize_t p
    with nogil:
        for p in range(squares.shape[0]):
            convert(
                &squares[p, 0], squares.shape[1], near[p], stretch[p], point_squares[p],
                &row_squares[0], inverse,
            )
