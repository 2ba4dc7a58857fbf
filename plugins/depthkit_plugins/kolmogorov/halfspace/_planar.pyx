"""The most rows in an open half plane through each of many points, found together.

A branch and bound halves the arc of normals and the group of queries in turn. A row that is in, or
out, for every query and normal of a branch leaves it. The planar sweep settles the last few.
"""

import numpy as np

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t
from libc.string cimport memset

from depthkit.dispatch cimport vectorised
from depthkit_plugins._shared.geometry.quotients cimport shrink_at, subtract
from depthkit_plugins._shared.geometry.sweep cimport Sweep, fold

from depthkit import checkpoint

cdef enum:
    FEW_ROWS = 40  # A lone query sweeps this many.
    FEW_COPIES = 400  # It sweeps this many copies of them, besides those of the commonest.
    MOST_SWEPT = 4096  # Ties may leave more, which no arc is narrow enough to part.
    FEW_QUERIES = 6  # This many count the rows one by one, rather than share a histogram.
    MOST_BINS = 16384
    MOST_HALVINGS = 40
    MOST_HALVINGS_ON_AXIS = 17  # The arc's middle is still outside the sliver.
    PASSES_ALLOWED = 3  # A query that has cost this many passes over the sample is given up.
    ROWS_BETWEEN_CHECKPOINTS = 20_000_000

# A row that is level with the queries along an axis is in, if it is this many margins above them at
# the arc's other end. So the equal values of a discrete column leave the search.
cdef double CLEARLY = 2.0**20
# Such a row may still tie with normals this close to the axis, so they never decide a count.
cdef double SLIVER = 2.0**-19
# Arcs overlap by more than the sweep resolves, and by less than a margin.
cdef double OVERLAP = 4e-15


cdef struct Point:
    double x, y

cdef struct Arc:
    Point start, end  # Normals, anticlockwise, with |x| + |y| = 1.
    int halvings
    bint levelled  # Whether it still ends on a normal along which a level row was counted in.

cdef struct Query:
    Point place
    double margin, spent
    int64_t best, number

# The heights of a group of queries along one normal. `high` includes their margins.
cdef struct Heights:
    double low, mean, top, high

cdef struct Tally:
    int64_t inside, doubtful, crossing, level  # The first two count every copy of a row.


cdef inline double height(Point normal, Point point) noexcept nogil:
    return normal.x * point.x + normal.y * point.y


cdef inline double size(Point point) noexcept nogil:
    return fabs(point.x) + fabs(point.y)


cdef inline bint is_axis(Point normal) noexcept nogil:
    return normal.x * normal.y == 0


cdef inline Point turned(Point normal, double angle) noexcept nogil:
    return Point(normal.x - angle * normal.y, normal.y + angle * normal.x)


cdef Heights measure(Point normal, const Query* queries, Py_ssize_t count) noexcept nogil:
    cdef Heights found = Heights(INFINITY, 0, -INFINITY, -INFINITY)
    cdef Py_ssize_t k
    cdef double value
    for k in range(count):
        value = height(normal, queries[k].place)
        found.low, found.top = min(found.low, value), max(found.top, value)
        found.high = max(found.high, value + queries[k].margin)
        found.mean += value
    found.mean /= count
    return found


cdef vectorised classify(
    const Point* rows, const int* copies, Py_ssize_t count, Arc arc, Heights first, Heights last,
    double unit, int64_t* doubtful, Tally* tally,
) noexcept nogil:
    """Flag the rows in doubt. `crossing` counts those that the arc alone would leave so."""
    cdef Py_ssize_t i
    cdef int64_t inside, doubt, level, insiders = 0, doubts = 0, crossing = 0, levels = 0
    cdef double a, b, margin, spare = first.high - first.top
    cdef int64_t starts_on_axis = is_axis(arc.start), ends_on_axis = is_axis(arc.end)
    for i in range(count):
        a, b, margin = height(arc.start, rows[i]), height(arc.end, rows[i]), unit * size(rows[i])
        inside = min(a - first.high, b - last.high) > margin
        doubtful[i] = doubt = ((a > first.low) | (b > last.low)) & (inside ^ 1)
        insiders += copies[i] & -inside
        doubts += copies[i] & -doubt
        crossing += (a > first.mean) ^ (b > last.mean)
    for i in range(count if starts_on_axis or ends_on_axis else 0):
        a, b, margin = height(arc.start, rows[i]), height(arc.end, rows[i]), unit * size(rows[i])
        level = (starts_on_axis & (a == first.top)) | (ends_on_axis & (b == last.top))
        # No narrower arc parts a row from queries that it is level with.
        crossing -= ((a > first.mean) ^ (b > last.mean)) & level
        level &= max(a - first.top, b - last.top) > CLEARLY * (margin + spare)
        doubtful[i] -= level
        levels += copies[i] & -level
    tally[0] = Tally(insiders + levels, doubts - levels, crossing, levels)


cdef vectorised count_above(
    const Point* rows, const int* copies, Py_ssize_t count, Point normal, double unit,
    double level, int64_t* found,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int64_t total = 0
    for i in range(count):
        total += copies[i] & -<int64_t>(height(normal, rows[i]) - unit * size(rows[i]) > level)
    found[0] = total


cdef inline int bin_of(double value, double low, double scale, int bins) noexcept nogil:
    return <int>min(max((value - low) * scale + 1, 0.0), <double>bins)


cdef vectorised find_bins(
    const Point* rows, Py_ssize_t count, Point normal, double unit, double low, double scale,
    int bins, int* places,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        places[i] = bin_of(height(normal, rows[i]) - unit * size(rows[i]), low, scale, bins)


cdef class Search:
    """Each branch owns the first so many `rows`, and reorders only those."""

    cdef object memory
    cdef Point* rows
    cdef int* copies
    cdef bint repeated
    cdef int64_t* flags
    cdef Point across  # The normal of a line that every query is on, or zero.
    cdef int[::1] bins
    cdef double[:, ::1] plane
    cdef const double[::1] units, floors
    cdef double unit, allowance
    cdef Py_ssize_t work
    cdef Sweep sweep

    def __init__(self, frame, distinct, repeats):
        cdef double[:, ::1] rows = np.array(distinct, order="C")
        cdef int[::1] copies = repeats.astype(np.intc)
        cdef int64_t[::1] flags = np.empty(rows.shape[0], dtype=np.int64)
        self.memory, self.repeated = (rows, copies, flags), repeats.max() > 1
        self.rows, self.copies, self.flags = <Point*>&rows[0, 0], &copies[0], &flags[0]
        self.units, self.floors = frame.unit, frame.floor
        # A height that clears this fraction of both points' sizes is no tie for the sweep.
        self.unit = 4 * frame.unit.max() + 1e-14
        self.allowance = PASSES_ALLOWED * frame.columns.shape[1] + 50 * FEW_ROWS
        self.bins = np.empty(MOST_BINS + 2, dtype=np.intc)
        self.plane = np.empty((6, MOST_SWEPT + 3))
        self.sweep = Sweep(MOST_SWEPT + 3)

    cdef inline bint is_level(self, Point normal) noexcept nogil:
        return is_axis(normal) or (
            fabs(normal.x) == fabs(self.across.x)
            and normal.x * self.across.y == normal.y * self.across.x
        )

    cdef int visit(
        self, Arc arc, Query* queries, Py_ssize_t count, Py_ssize_t rows, int64_t inside
    ) except -1 nogil:
        """Raise each query's `best` to the most that a normal in the arc gives."""
        cdef Heights first = measure(arc.start, queries, count)
        cdef Heights last = measure(arc.end, queries, count)
        cdef Tally tally
        classify(self.rows, self.copies, rows, arc, first, last, self.unit, self.flags, &tally)
        inside += tally.inside
        if arc.levelled or tally.level > 0:
            arc.levelled = self.is_level(arc.start) or self.is_level(arc.end)
        count = self.keep_hopeful(queries, count, inside + tally.doubtful, rows)
        if count == 0:
            return 0
        rows = self.keep_doubtful(rows)

        cdef Py_ssize_t k
        cdef Point middle = Point((arc.start.x + arc.end.x) / 2, (arc.start.y + arc.end.y) / 2)
        cdef bint last_arc = rows <= FEW_ROWS or arc.halvings == MOST_HALVINGS
        if last_arc and count == 1 and arc.halvings < MOST_HALVINGS_ON_AXIS:
            # A narrower arc may part two rows of many copies, which are slow to sweep together.
            last_arc = tally.doubtful - self.most_copies(rows) <= FEW_COPIES
        if arc.levelled and arc.halvings > MOST_HALVINGS_ON_AXIS:
            for k in range(count):
                queries[k].spent = INFINITY
        elif count == 1 and last_arc:
            self.settle(arc, queries, rows, inside)
        elif count > 1 and (last_arc or 2 * tally.crossing < rows):
            if first.top - first.low > last.top - last.low:
                k = divide(arc.start, first.mean, queries, count)
            else:
                k = divide(arc.end, last.mean, queries, count)
            self.visit(arc, queries, k, rows, inside)
            self.visit(arc, queries + k, count - k, rows, inside)
        else:
            self.probe(middle, queries, count, rows, inside)
            k = arc.halvings + 1
            self.visit(Arc(arc.start, middle, k, arc.levelled), queries, count, rows, inside)
            self.visit(Arc(middle, arc.end, k, arc.levelled), queries, count, rows, inside)
        return 0

    cdef Py_ssize_t keep_hopeful(
        self, Query* queries, Py_ssize_t count, int64_t bound, Py_ssize_t rows
    ) except -1 nogil:
        """Charge for a pass, move the queries that may still gain to the front, and count them."""
        cdef Py_ssize_t k, kept = 0
        cdef double fraction = <double>rows / count
        for k in range(count):
            queries[k].spent += fraction
            if queries[k].best < bound and queries[k].spent <= self.allowance:
                queries[kept], queries[k] = queries[k], queries[kept]
                kept += 1
        self.work += rows
        if self.work > ROWS_BETWEEN_CHECKPOINTS:
            self.work = 0
            with gil:
                checkpoint()
        return kept

    cdef Py_ssize_t keep_doubtful(self, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i, kept = 0
        cdef Point* rows = self.rows
        cdef int* copies = self.copies
        cdef const int64_t* flags = self.flags
        for i in range(count):
            rows[kept], rows[i] = rows[i], rows[kept]
            kept += flags[i]
        if self.repeated:
            kept = 0
            for i in range(count):
                copies[kept], copies[i] = copies[i], copies[kept]
                kept += flags[i]
        return kept

    cdef int most_copies(self, Py_ssize_t rows) noexcept nogil:
        cdef Py_ssize_t i
        cdef int most = 0
        for i in range(rows):
            most = max(most, self.copies[i])
        return most

    cdef void probe(
        self, Point normal, Query* queries, Py_ssize_t count, Py_ssize_t rows, int64_t inside
    ) noexcept nogil:
        """Raise each query's `best` to what one normal surely gives, so that more is pruned."""
        cdef Py_ssize_t i, k
        cdef int64_t above = 0
        cdef double level
        if count <= FEW_QUERIES:
            for k in range(count):
                level = height(normal, queries[k].place) + queries[k].margin
                count_above(self.rows, self.copies, rows, normal, self.unit, level, &above)
                queries[k].best = max(queries[k].best, inside + above)
            return
        cdef Heights heights = measure(normal, queries, count)
        cdef int bins = min(rows // 2 + 2, 32 * count, MOST_BINS)
        cdef double scale = (bins - 1.5) / (heights.high - heights.low + 1e-300)
        cdef int* places = <int*>self.flags
        cdef int* counts = &self.bins[0]
        find_bins(self.rows, rows, normal, self.unit, heights.low, scale, bins, places)
        memset(counts, 0, (bins + 2) * sizeof(int))
        for i in range(rows):
            counts[places[i]] += self.copies[i]
        for i in range(bins - 1, -1, -1):
            counts[i] += counts[i + 1]
        for k in range(count):
            level = height(normal, queries[k].place) + queries[k].margin
            above = counts[bin_of(level, heights.low, scale, bins) + 1]
            queries[k].best = max(queries[k].best, inside + above)

    cdef void settle(self, Arc arc, Query* query, Py_ssize_t rows, int64_t inside) noexcept nogil:
        """Sweep the rows that are left, or give the query up."""
        cdef double* place = &query.place.x
        cdef Py_ssize_t i
        cdef int64_t commonest = self.most_copies(rows), others = -commonest
        for i in range(rows):
            others += self.copies[i]
        # Copies beyond those that outweigh all other rows do not change which half plane is best.
        cdef int64_t cap = min(commonest, others + 1), spared = commonest - cap
        if others + cap > MOST_SWEPT:
            query.spent = INFINITY
            return
        cdef Point start = turned(arc.start, -OVERLAP), end = turned(arc.end, OVERLAP)
        cdef int64_t most = self.most_between(start, end, place, rows, cap)
        inside += spared if most >= cap else 0
        if most < 0 or inside + most <= query.best:
            return
        query.best = inside + most
        if arc.levelled:
            start = turned(arc.start, SLIVER) if self.is_level(arc.start) else start
            end = turned(arc.end, -SLIVER) if self.is_level(arc.end) else end
            if self.most_between(start, end, place, rows, cap) != most:
                query.spent = INFINITY

    cdef int64_t most_between(
        self, Point start, Point end, const double* place, Py_ssize_t distinct, int64_t cap
    ) noexcept nogil:
        """Sweep with two heavy vectors that only the half planes of these normals hold both of."""
        cdef Py_ssize_t i, j, count = 0, rows = 0
        for i in range(distinct):
            rows += min(self.copies[i], cap)
        cdef Py_ssize_t stride = rows + 2, filled = 0
        cdef double* columns = &self.plane[0, 0]
        cdef double* vectors = &self.plane[2, 0]
        cdef double* errors = &self.plane[4, 0]
        for i in range(distinct):
            for j in range(min(self.copies[i], cap)):
                columns[filled], columns[stride + filled] = self.rows[i].x, self.rows[i].y
                filled += 1
        for j in range(2):
            subtract(
                columns + j * stride, rows, place[j], self.units[j], self.floors[j], 1,
                vectors + j * stride, errors + j * stride,
            )
            errors[j * stride + rows] = errors[j * stride + rows + 1] = 0
        vectors[rows], vectors[stride + rows] = -start.y, start.x
        vectors[rows + 1], vectors[stride + rows + 1] = end.y, -end.x
        self.sweep.find_arcs(vectors, errors, stride)
        for i in range(stride):
            self.sweep.folded[count] = fold(self.sweep.arcs[i] | (i >= rows))
            count += self.sweep.arcs[i] != 0
        self.sweep.count_ahead(count, 1, stride)
        cdef int64_t weight, most = 0
        for i in range(count):
            weight = stride if self.sweep.folded[i] & 2 else 1
            most = max(most, self.sweep.ahead[i] + weight)
        return most - 2 * stride


cdef Py_ssize_t divide(Point normal, double level, Query* queries, Py_ssize_t count) noexcept nogil:
    """Move the queries below a level to the front, and return a place that parts the group."""
    cdef Py_ssize_t k, below = 0
    for k in range(count):
        if height(normal, queries[k].place) < level:
            queries[below], queries[k] = queries[k], queries[below]
            below += 1
    return below if 0 < below < count else count // 2


def heaviest(frame, const double[:, ::1] points, merged=None, along=None):
    """The greatest count for each placed point, or -1 where a sweep of every row is quicker.

    `merged` is the distinct rows and their copies. It may leave out a line that the points are on.
    Then `along` is its direction, with |x| + |y| = 1, and only normals that lean that way count.
    """
    distinct, copies = merged or (frame.columns.T, np.ones(frame.columns.shape[1]))
    cdef Search search = Search(frame, distinct, copies)
    cdef Py_ssize_t k, side, count = points.shape[0], rows = len(distinct)
    cdef bint on_line = along is not None
    cdef double x, y
    x, y = along if on_line else (0, 1)
    if on_line:
        search.across = Point(y, -x)
    cdef unsigned char[::1] memory = np.empty((count + 1) * sizeof(Query), dtype=np.uint8)
    cdef Query* queries = <Query*>&memory[0]
    cdef int64_t[::1] out = np.empty(count, dtype=np.int64)
    cdef double floor = frame.floor.sum()
    cdef Point place
    cdef const double[:, ::1] normals = np.array([[y, -x], [x, y], [-y, x], [-x, -y], [y, -x]])
    cdef const Point* axes = <const Point*>&normals[0, 0]
    with nogil:
        for k in range(count):
            place = Point(points[k, 0], points[k, 1])
            queries[k] = Query(place, search.unit * (size(place) + floor), 0, 0, k)
            # The sweep sees a far query's angles on another scale, and so has other near ties.
            if min(shrink_at(place.x, search.floors[0]), shrink_at(place.y, search.floors[1])) < 1:
                queries[k].spent = INFINITY
        for side in range(4 if count else 0):
            if side == 1 or not on_line:
                search.probe(axes[side], queries, count, rows, 0)
        for side in range((2 if on_line else 4) if count else 0):
            search.visit(Arc(axes[side], axes[side + 1], 0, on_line), queries, count, rows, 0)
        for k in range(count):
            out[queries[k].number] = queries[k].best if queries[k].spent <= search.allowance else -1
    return np.asarray(out)
