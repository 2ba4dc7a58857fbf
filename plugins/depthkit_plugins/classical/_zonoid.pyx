"""Maximises Σ pᵢ where Σ pᵢ(Yᵢ − x) = 0 and 0 ≤ pᵢ ≤ 1, by dual simplex steps."""

import numpy as np

from libc.math cimport fabs

from depthkit.dispatch cimport doubles_in, vectorised
from depthkit_plugins._shared.geometry.quotients cimport Quotients

# Slightly unequal gains stop ties from cycling. They do not enter the result.
cdef double JITTER = 1e-11
cdef double ARITHMETIC = 1e-14


cdef vectorised weighted_sum(
    doubles_in values, doubles_in weights, Py_ssize_t count, double* out
) noexcept nogil:
    """`count` is a multiple of 8. The order of the sum is the same on every CPU."""
    cdef double lanes[8]
    cdef Py_ssize_t block, i
    for i in range(8):
        lanes[i] = 0
    for block in range(count // 8):
        for i in range(8):
            lanes[i] += values[8 * block + i] * weights[8 * block + i]
    out[0] = 0
    for i in range(8):
        out[0] += lanes[i]


cdef class Solver:
    cdef Quotients views
    cdef double[::1] gains, reduced, full, slopes, slope_errors, ratios, sums, sum_errors
    cdef double[:, ::1] inverse
    cdef Py_ssize_t[::1] basis, candidates
    cdef double basic_total, most_slack

    def __init__(self, frame):
        self.views = Quotients(frame, False)
        stride, rank = self.views.stride, self.views.rank
        self.gains = 1 + JITTER * np.random.default_rng(0).random(stride)
        self.reduced, self.full, self.slopes, self.slope_errors, self.ratios = np.zeros((5, stride))
        self.sums, self.sum_errors = np.empty((2, rank))
        self.inverse = np.empty((rank, rank))
        self.basis, self.candidates = np.empty(rank, np.intp), np.empty(stride, np.intp)

    cdef double solve(self, const double* point) except -1 nogil:
        """Every weight starts full, with a basis of artificial weights that must end at 0."""
        cdef Py_ssize_t i, row, entering, rank = self.views.rank, size = self.views.size
        cdef double excess = 0, total
        self.views.centre_on(point)
        self.allow_for_arithmetic()
        self.reduced[:] = self.gains
        self.full[:size] = 1
        self.basis[:] = -1
        self.most_slack = 0
        self.inverse[:, :] = 0
        for i in range(rank):
            self.inverse[i, i] = 1
        for _ in range(1000 * rank + 10 * size):
            self.views.spend(rank * size)
            row = self.worst_row(&excess)
            entering = -1 if row < 0 else self.long_step(row, excess)
            if entering < 0:
                total = self.basic_total
                for i in range(size):
                    total += self.full[i]
                return total
            self.exchange(row, entering, excess)
        with gil:
            raise ArithmeticError("Zonoid depth did not converge. Please report these data.")

    cdef void allow_for_arithmetic(self) noexcept nogil:
        """Rounding in the inverse mixes the coordinates, so even an exact 0 gets an error."""
        cdef Py_ssize_t i, j, rank = self.views.rank, stride = self.views.stride
        cdef const double* values = self.views.vectors(rank)
        cdef double* errors = self.views.errors(rank)
        cdef double length
        for i in range(self.views.size):
            length = 0
            for j in range(rank):
                length += fabs(values[j * stride + i])
            for j in range(rank):
                errors[j * stride + i] += ARITHMETIC * length

    cdef Py_ssize_t worst_row(self, double* excess) noexcept nogil:
        """The basic weight that is farthest out of its range, by more than rounding, or -1."""
        cdef Py_ssize_t r, j, worst = -1, rank = self.views.rank, stride = self.views.stride
        cdef const double* values = self.views.vectors(rank)
        cdef const double* errors = self.views.errors(rank)
        cdef double weight, slack, length, top, over, best = 0
        for j in range(rank):
            weighted_sum(values + j * stride, &self.full[0], stride, &self.sums[j])
            weighted_sum(errors + j * stride, &self.full[0], stride, &self.sum_errors[j])
        self.basic_total = 0
        for r in range(rank):
            weight = slack = length = 0
            for j in range(rank):
                weight -= self.inverse[r, j] * self.sums[j]
                slack += fabs(self.inverse[r, j]) * 2 * self.sum_errors[j]
                length += self.inverse[r, j] * self.inverse[r, j]
            self.most_slack = max(self.most_slack, slack)
            top = self.basis[r] >= 0
            over = weight if weight < 0 else max(weight - top, 0.0)
            self.basic_total += 0 if weight <= slack else top if weight >= top - slack else weight
            if fabs(over) > slack and (worst < 0 or over * over / length > best):
                worst, best = r, over * over / length
                excess[0] = over - slack if over > 0 else over + slack
        return worst

    cdef Py_ssize_t long_step(self, Py_ssize_t row, double excess) noexcept nogil:
        """Flip the cheapest weights between 0 and 1 until one more would remove the excess."""
        cdef Py_ssize_t i, r, low = 0, high = 0, split
        cdef Py_ssize_t* order = &self.candidates[0]
        cdef double* slopes = &self.slopes[0]
        cdef double* ratios = &self.ratios[0]
        cdef double* full = &self.full[0]
        cdef double sign = 1 if excess > 0 else -1, left = fabs(excess), pivot, mass
        self.views.onto(self.views.rank, &self.inverse[row, 0], slopes, &self.slope_errors[0])
        for r in range(self.views.rank):
            if self.basis[r] >= 0:
                slopes[self.basis[r]] = r == row
                self.slope_errors[self.basis[r]] = 2
        for i in range(self.views.size):
            order[high] = i
            high += sign * slopes[i] * (1 - 2 * full[i]) > self.slope_errors[i]
        if high == 0:
            return -1
        for i in range(high):
            ratios[order[i]] = fabs(self.reduced[order[i]] / slopes[order[i]])
        while high - low > 1:
            # A weighted quickselect. Early steps flip many weights, but most flip few.
            r = low + (high - low) // 2
            r = low if ratios[order[low]] < ratios[order[r]] else r
            order[low], order[r] = order[r], order[low]
            pivot, split, mass = ratios[order[low]], low + 1, 0
            for i in range(low + 1, high):
                r = order[i]
                order[i], order[split] = order[split], r
                split += ratios[r] < pivot
            order[low], order[split - 1] = order[split - 1], order[low]
            split = min(split, high - 1)
            for i in range(low, split):
                mass += fabs(slopes[order[i]])
            if mass >= left:
                high = split
                continue
            left -= mass
            for i in range(low, split):
                full[order[i]] = 1 - full[order[i]]
            low = split
        return order[low]

    cdef void exchange(self, Py_ssize_t row, Py_ssize_t entering, double excess) noexcept nogil:
        cdef Py_ssize_t i, r, j, rank = self.views.rank
        cdef const double* column = self.views.vectors(rank) + entering
        cdef double factor, step = self.reduced[entering] / self.slopes[entering]
        for i in range(self.views.size):
            self.reduced[i] -= step * self.slopes[i]
        if self.basis[row] >= 0:
            self.full[self.basis[row]] = excess > 0
        self.basis[row], self.full[entering], self.reduced[entering] = entering, 0, 0
        for j in range(rank):
            self.inverse[row, j] /= self.slopes[entering]
        for r in range(rank):
            factor = 0
            for j in range(rank if r != row else 0):
                factor += self.inverse[r, j] * column[j * self.views.stride]
            for j in range(rank):
                self.inverse[r, j] -= factor * self.inverse[row, j]


def most_weight(frame, const double[:, ::1] points):
    """The greatest Σ pᵢ for each placed point, and the most rounding in a weight on the way."""
    cdef Solver solver = Solver(frame)
    cdef double[:, ::1] out = np.empty((2, points.shape[0]))
    cdef Py_ssize_t p
    with nogil:
        for p in range(points.shape[0]):
            out[0, p] = solver.solve(&points[p, 0])
            out[1, p] = solver.most_slack
    return np.asarray(out)
