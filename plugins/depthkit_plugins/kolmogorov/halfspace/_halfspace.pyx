"""The most weight that an open halfspace through a query can hold.

The rest of the weight is Tukey's count. Rows from `split` on are a pattern's: they point the
other way and have their own weight, which turns the same search into Wolfowitz's distance.
Each row may also have a weight of its own.
"""

from types import SimpleNamespace

import numpy as np

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset

from depthkit.dispatch cimport doubles_in, vectorised
from depthkit_plugins._shared.geometry.quotients cimport Quotients
from depthkit_plugins._shared.geometry.sweep cimport Sweep, arc_t, fold, half_width


cdef inline bint straddles(arc_t arc, int shift) noexcept nogil:
    return ((arc + 2 * half_width(arc) + 2048) ^ arc) >> shift != 0


cdef vectorised count_straddlers(
    const arc_t* arcs, Py_ssize_t count, int shift, int64_t* found
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int64_t total = 0
    for i in range(count):
        total += straddles(arcs[i], shift)
    found[0] = total


cdef vectorised count_signs(doubles_in values, Py_ssize_t count, int64_t* signs) noexcept nogil:
    cdef Py_ssize_t i
    cdef int64_t positive = 0, negative = 0
    for i in range(count):
        positive += values[i] > 0
        negative += values[i] < 0
    signs[0], signs[1] = positive, negative


cdef class Search:
    cdef Quotients views
    cdef Sweep sweep
    cdef Py_ssize_t split, buckets
    cdef int shift
    cdef int64_t first, second, best, ceiling
    cdef int64_t[::1] weights, windows, gathered_weights
    cdef const int64_t[::1] own
    cdef bint weighted
    cdef unsigned char[::1] wanted

    def __init__(self, frame, Py_ssize_t split, own=None):
        self.views = Quotients(frame)
        self.sweep = Sweep(self.views.stride)
        self.split = split
        self.first, self.second = max(self.views.size - split, 1), split if split < self.views.size else 1
        self.weighted = own is not None
        if self.weighted:
            self.own = own = np.ascontiguousarray(own, dtype=np.int64)
            self.first, self.second = own[:split].max(initial=1), own[split:].max(initial=1)
            self.gathered_weights = np.empty(len(own) + 1, dtype=np.int64)
        # This many balances the scan of the buckets against the sorting of the doubtful ones.
        bits = max(2, round(np.log2(self.views.size) * 2 / 3 + 0.4))
        self.buckets, self.shift = 1 << bits, 63 - bits
        self.weights = np.empty(2 * self.buckets, dtype=np.int64)
        self.windows = np.empty(self.buckets, dtype=np.int64)
        self.wanted = np.empty(2 * self.buckets, dtype=np.uint8)

    cdef inline int64_t weight(self, Py_ssize_t row) noexcept nogil:
        return self.own[row] if self.weighted else self.first if row < self.split else self.second

    cdef int64_t start(self, const double* point) noexcept nogil:
        """Centre on a point, and return the weight of the pattern's rows that coincide with it."""
        cdef Py_ssize_t i, j, rank = self.views.rank
        cdef int64_t coincident = 0
        self.views.centre_on(point)
        for i in range(self.split, self.views.size):
            coincident += self.second * self.views.is_zero(rank, i)
            for j in range(rank):
                self.views.vectors(rank)[j * self.views.stride + i] *= -1
        self.best = 0
        self.ceiling = (self.views.size - self.split) * self.second - coincident
        for i in range(self.split if rank > 2 else 0):
            self.ceiling += self.weight(i) * (not self.views.is_zero(rank, i))
        return coincident

    cdef int64_t fill_buckets(self) noexcept nogil:
        """Weigh the vectors of the plane by bucket of angle, and return their total weight."""
        cdef arc_t* arcs = self.sweep.arcs
        cdef int64_t* weights = &self.weights[0]
        cdef int64_t first = self.first
        cdef Py_ssize_t i, split = self.split
        cdef int shift = self.shift
        cdef Py_ssize_t zeros = self.sweep.find_arcs(
            self.views.vectors(2), self.views.errors(2), self.views.stride
        ) - (self.views.stride - self.views.size)
        cdef int64_t total = 0
        memset(weights, 0, 2 * self.buckets * sizeof(int64_t))
        if self.weighted:
            for i in range(self.views.size):
                first = self.own[i] if arcs[i] else 0
                weights[arcs[i] >> shift] += first
                total += first
            return total
        for i in range(split):
            weights[arcs[i] >> shift] += first
        for i in range(split, self.views.size):
            if arcs[i]:
                arcs[i] |= 1
                weights[arcs[i] >> shift] += self.second
                total += self.second
            else:
                zeros -= 1
        weights[0] -= zeros * first
        return total + (split - zeros) * first

    cdef int64_t slide_window(self, int64_t total, int64_t* most) noexcept nogil:
        """Weigh the half turn from the start of each bucket, and return a bound for any half plane.

        `most` gets the heaviest of those half turns.
        """
        cdef Py_ssize_t k, buckets = self.buckets
        cdef const int64_t* near = &self.weights[0]
        cdef const int64_t* far = near + buckets
        cdef int64_t* windows = &self.windows[0]
        cdef int64_t window = 0, bound = 0, heaviest = 0
        for k in range(buckets):
            window += near[k]
        for k in range(buckets):
            windows[k] = window
            heaviest = max(heaviest, max(window, total - window))
            bound = max(bound, max(window + far[k], total - window + near[k]))
            window += far[k] - near[k]
        most[0] = heaviest
        return bound

    cdef int64_t search_plane(self, int64_t to_beat) noexcept nogil:
        """The most weight in an open half plane, or `to_beat` if there is no more than that."""
        cdef int64_t heaviest = 0, straddlers = 0, total = self.fill_buckets()
        if self.slide_window(total, &heaviest) <= to_beat:
            return to_beat
        cdef const arc_t* arcs = self.sweep.arcs
        cdef int64_t* weights = &self.weights[0]
        cdef unsigned char* wanted = &self.wanted[0]
        cdef Py_ssize_t i, k, count = 0, size = self.views.size, buckets = self.buckets
        cdef int shift = self.shift

        # Only buckets that might hold the answer are sorted, with any whose arcs spill over.
        count_straddlers(arcs, self.views.stride, shift, &straddlers)
        cdef int64_t doubtful = 0 if self.weighted else straddlers * max(self.first, self.second)
        for i in range(size if straddlers and self.weighted else 0):
            doubtful += self.own[i] * straddles(arcs[i], shift)
        cdef int64_t best = max(to_beat, heaviest - doubtful - 1)
        for k in range(buckets):
            wanted[k] = best < max(
                self.windows[k] + weights[k + buckets], total - self.windows[k] + weights[k]
            )
        for i in range(size if straddlers else 0):
            wanted[(arcs[i] >> shift) & (buckets - 1)] |= straddles(arcs[i], shift)
        cdef uint64_t* folded = self.sweep.folded
        cdef uint64_t key
        memcpy(wanted + buckets, wanted, buckets)
        cdef Py_ssize_t gathered = 0
        if self.weighted:
            for i in range(size):
                folded[count], self.gathered_weights[count] = fold(arcs[i]), self.own[i]
                count += wanted[arcs[i] >> shift] & (arcs[i] != 0)
            self.sweep.weigh_ahead(count, &self.gathered_weights[0])
        else:
            for i in range(size):
                folded[gathered] = key = arcs[i]
                gathered += wanted[key >> shift]
            for i in range(gathered):
                folded[count] = key = fold(folded[i])
                count += key != 0
            self.sweep.count_ahead(count, self.first, self.second)

        for k in range(buckets):
            if wanted[k]:
                total -= weights[k] + weights[k + buckets]
                weights[k] = weights[k + buckets] = 0
        self.slide_window(total, &heaviest)
        cdef int64_t weight
        for i in range(count):
            key = folded[i]
            weight = self.windows[key >> (shift + 1)]
            weight = (total - weight if key & 1 else weight) + self.sweep.ahead[i]
            if self.weighted:
                weight += self.gathered_weights[i]
            else:
                weight += self.second if key & 2 else self.first
            best = max(best, weight)
        return max(best, to_beat)

    cdef int descend(
        self, Py_ssize_t dimension, Py_ssize_t first_pivot, int64_t gained
    ) except -1 nogil:
        """Raise `best` over all halfspaces whose boundary is about to pass through the pivots.

        Tilting such a boundary takes in either the vectors along a pivot or those against it.
        """
        self.views.spend(self.views.stride * dimension)
        self.best = max(self.best, gained)
        if dimension <= 2:
            self.best = gained + self.search_plane(self.best - gained)
            return 0
        cdef Py_ssize_t i, pivot, split = self.split, size = self.views.size
        cdef int64_t rows[2]
        cdef int64_t pattern[2]
        cdef const double* moving = self.views.moving
        for pivot in range(first_pivot, size - (dimension - 3)):
            if self.best == self.ceiling:
                break
            if self.views.is_zero(dimension, pivot):
                continue
            self.views.project(dimension, pivot)
            count_signs(moving, self.views.stride, rows)
            if rows[0] + rows[1] > 1 and any_before(moving, pivot):
                continue  # An earlier row stands for this line.
            if self.weighted:
                rows[0] = rows[1] = 0
                for i in range(size):
                    rows[moving[i] < 0] += self.own[i] * (moving[i] != 0)
                self.descend(dimension - 1, pivot + 1, gained + max(rows[0], rows[1]))
                continue
            pattern[0] = pattern[1] = 0
            if split < size:
                count_signs(moving + split, size - split, pattern)
            self.descend(dimension - 1, pivot + 1, gained + max(
                (rows[0] - pattern[0]) * self.first + pattern[0] * self.second,
                (rows[1] - pattern[1]) * self.first + pattern[1] * self.second,
            ))
        return 0


cdef inline bint any_before(const double* values, Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(end):
        if values[i]:
            return True
    return False


def heaviest(frame, const double[:, ::1] points, Py_ssize_t split, weights=None):
    """The exact greatest weight for each placed point. A pattern's `weights` must be equal."""
    cdef Search search = Search(frame, split, weights)
    cdef int64_t[::1] out = np.empty(points.shape[0], dtype=np.int64)
    cdef Py_ssize_t p
    with nogil:
        for p in range(points.shape[0]):
            out[p] = search.start(&points[p, 0])
            search.descend(search.views.rank, 0, 0)
            out[p] += search.best
    return np.asarray(out)


def heaviest_within(rays, weights, walls):
    """The most weight in an open halfspace that holds every wall. The last column is rounding."""
    total = weights.sum()
    vectors = np.vstack([rays, walls]).T
    cdef Py_ssize_t i, j, rank = len(vectors) - 1, size = vectors.shape[1]
    frame = SimpleNamespace(
        columns=np.zeros((rank, size)), unit=np.zeros(rank), floor=np.zeros(rank)
    )
    cdef Search search = Search(frame, len(rays), np.r_[weights, [total + 1] * len(walls)])
    cdef const double[:, :] given = vectors
    cdef Py_ssize_t stride = search.views.stride
    for j in range(rank):
        for i in range(stride):
            search.views.vectors(rank)[j * stride + i] = given[j, i] if i < size else 0
            search.views.errors(rank)[j * stride + i] = given[rank, i] if i < size else 1e-15
    search.best, search.ceiling = 0, total + len(walls) * search.second
    with nogil:
        search.descend(rank, 0, 0)
    return search.best - len(walls) * search.second
