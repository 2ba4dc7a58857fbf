"""Fits a lattice to each column, and moves values onto it. `docs/ties.md` gives the rules."""

import numpy as np

from libc.float cimport DBL_EPSILON, FLT_EPSILON, FLT_MAX
from libc.math cimport INFINITY, copysign, fabs, floor, log10, pow

cdef enum:
    MOST_ANCHORS = 16  # Columns whose steps the later ones are compared with.
    MOST_VARIANTS = 16  # Doubles that rounding may have made of one typed value.
    FINEST_FRACTION = 1000  # Of a step, for values between the lattice's points.

cdef double WHOLE = 2.0**52  # From here on, every double is an integer.
cdef double ROUNDING = 4 * DBL_EPSILON
# Centring hides an offset, but not the rounding that came with it. These are fractions of the span.
cdef double HIDDEN_IN_DOUBLE = 1e-11, HIDDEN_IN_SINGLE = 3e-5
# A pattern is believed only if continuous values would show it more rarely than this.
cdef double RARELY = 1e-3
# A value so many spreads out has no say in a lattice.
cdef double WILD = 1000


cdef enum Storage:
    DOUBLE
    SINGLE
    # Integers that float32 can hold, or doubles made from float32. Only a sure pattern says so.
    PERHAPS_SINGLE


# Point k is (origin + k × step) / divisor, so that decimals come out to the last bit.
cdef struct Line:
    double origin, step, divisor  # The step is 0 if the column has no lattice.
    double slack  # How far the fitted points may be from the typed ones.
    double doubt  # The relative error in the step.
    double typical  # The median size of the values.
    double centre  # The point to measure from if the column is far from 0, or else 0.
    double reach  # How far from the origin a fitted step can be trusted.


cdef inline double nearest(double x) noexcept nogil:
    return (x + copysign(WHOLE, x)) - copysign(WHOLE, x) if fabs(x) < WHOLE else x


cdef inline bint rounds_to(double value, double single) noexcept nogil:
    """Overflow and underflow are no rounding."""
    return fabs(value) <= FLT_MAX and <float>value == single and (single != 0 or value == 0)


cdef double denominator(double x, double error, double chance, double most) noexcept nogil:
    """The least q for which x is within `error` of some p/q, by continued fractions.

    It is 0 if q is above `most`, or so large that a random x would pass with that chance.
    """
    cdef double before = 0, q = 1, rest = x - floor(x)
    while fabs(x * q - nearest(x * q)) > error * q:
        rest = 1 / rest
        before, q = q, floor(rest) * q + before
        rest -= floor(rest)
        if not (q <= most and q * q * error < chance):
            return 0
    return q


cdef bint fit_decimals(const double* values, Py_ssize_t count, Line* line) noexcept nogil:
    """Integers, or doubles of at most 14 digits. Values too large for that are wild."""
    cdef Py_ssize_t i
    cdef double divisor = 1, limit = 2 * WHOLE, largest = 0
    for i in range(count):
        if fabs(values[i]) < 1e14:
            largest = max(largest, fabs(values[i]))
        while nearest(values[i] * divisor) / divisor != values[i] and fabs(values[i]) < WHOLE:
            divisor, limit = 10 * divisor, 1e14
            if divisor > 1e22 or fabs(values[i]) * divisor >= limit:
                return False
    if max(largest, line.typical) * divisor >= limit:
        return False
    line.step, line.divisor = 1, divisor
    return True


cdef bint fit_single_decimals(
    const double* values, Py_ssize_t count, double limit, double rarely, Line* line
) noexcept nogil:
    """Decimals whose digits stay below a limit, so that float32 keeps them apart."""
    cdef Py_ssize_t i
    cdef double value, divisor, finest = 1, chance = 1
    for i in range(count):
        value = values[i]
        if value == nearest(value) or (i and value == values[i - 1]):
            continue
        divisor = pow(10, max(floor(-log10(fabs(value))), 1))
        while not rounds_to(nearest(value * divisor) / divisor, value):
            divisor *= 10
            if divisor > 1e22 or fabs(value) * divisor > limit:
                return False
        finest, chance = max(finest, divisor), chance * fabs(value) * FLT_EPSILON * divisor
    if chance > rarely or max(-values[0], values[count - 1]) * finest > 1e14:
        return False
    line.step, line.divisor = 1, finest
    return True


cdef bint fit_steps(
    const double* points, Py_ssize_t count, Py_ssize_t skipped, double storage, double error,
    double chance, Line* line,
) noexcept nogil:
    """Euclid's algorithm on the spacings between rising points, outwards from the least spacing.

    A point has at least the rounding of its `storage`, and at most `error`.
    """
    cdef Py_ssize_t i, start = -1, previous = -1, new, low, high = 0
    cdef double step = 0, steps = 1, parts = 1, ratio, q, misfit = 0
    for i in range(count):
        if i != skipped:
            if previous >= 0 and (start < 0 or points[i] - points[previous] < step):
                start, high, step = previous, i, points[i] - points[previous]
            previous = i
    low = start
    for i in range(count - 1 - high + start):
        new = start - 1 - i if i < start else i - start + 1 + (start + 1 + (skipped == start + 1))
        if new == skipped:
            continue
        ratio = (points[low] - points[new] if new < low else points[new] - points[high]) / step
        q = denominator(ratio, 2 * error * (1 + ratio / steps) / step, 0.1, 1e6)
        low, high = min(low, new), max(high, new)
        steps, parts = steps * q + nearest(ratio * q), parts * q
        if q == 0 or steps > 1e7 or points[high] - points[low] < 8 * error * steps:
            return False
        step = (points[high] - points[low]) / steps
    # Measured from the point nearest to it, 0 stays 0.
    start = low
    for i in range(count):
        if i != skipped and fabs(points[i]) < fabs(points[start]):
            start = i
    for i in range(count):
        ratio = (points[i] - points[start]) / step
        misfit = max(misfit, fabs(ratio - nearest(ratio)) * (i != skipped))
    count -= skipped >= 0
    if misfit * step > 4 * error or step < 8 * error:
        return False
    if count > 2 and parts * parts * pow(2 * misfit, count - 2) > chance:
        return False
    line.origin, line.step, line.divisor = points[start], step, 1
    # Many points show their own rounding. A few may fit well by luck.
    line.slack = max(2 * misfit * step, error * min(1, pow(4.0 / count, 3)), storage)
    line.doubt, line.reach = 2 * line.slack / (step * steps), WILD * step * steps
    return True


cdef bint fit_scaled(
    const double* values, Py_ssize_t count, double spread, Storage kind, Py_ssize_t fewest,
    double* points, Line* line,
) noexcept nogil:
    """A lattice in any unit and at any origin. Wild values, and one stray one, may be off it."""
    cdef double middle = values[count // 2]
    while middle - values[0] > WILD * spread:
        values, count = values + 1, count - 1
    while values[count - 1] - middle > WILD * spread:
        count -= 1
    cdef Py_ssize_t i, least = 0, size = 1, variants = 0
    cdef double spacing, near, span = values[count - 1] - values[0]
    cdef bint single = kind != DOUBLE
    cdef double unit = FLT_EPSILON if single else ROUNDING
    cdef double storage = unit * max(-values[0], values[count - 1])
    cdef double error = storage + (0 if single else HIDDEN_IN_DOUBLE * span)
    points[0] = values[0]
    for i in range(1, count):
        spacing = values[i] - points[size - 1]
        near = max(unit * line.typical, (2 * unit if single else 1e-10) * fabs(values[i]))
        if spacing > (0 if kind == PERHAPS_SINGLE else min(near, 2 * error)):
            if size > 1 and spacing < points[least + 1] - points[least]:
                least = size - 1
            points[size], size, variants = values[i], size + 1, 0
        elif values[i] != values[i - 1]:
            variants += 1
            if variants > MOST_VARIANTS:
                return False
    if size < fewest:
        return False
    if kind != PERHAPS_SINGLE and fit_steps(points, size, -1, storage, error, RARELY, line):
        return True
    error += single * HIDDEN_IN_SINGLE * span
    if single and fit_steps(points, size, -1, storage, error, RARELY**2, line):
        return True
    # A mean that fills the missing cells of a column makes the least spacing, at either end.
    return size > 3 and kind != PERHAPS_SINGLE and (
        fit_steps(points, size, least, storage, error, RARELY**2, line)
        or fit_steps(points, size, least + 1, storage, error, RARELY**2, line)
    )


cdef double spread_about_middle(const double* values, Py_ssize_t count) noexcept nogil:
    """The median deviation of the sorted values that differ from their median."""
    cdef Py_ssize_t low = count // 2, high = low
    cdef double middle = values[low], spread = 0, slack = 2 * ROUNDING * fabs(middle)
    while low >= 0 and middle - values[low] <= slack:
        low -= 1
    while high < count and values[high] - middle <= slack:
        high += 1
    for _ in range((low + 2 + count - high) // 2):
        if low < 0 or (high < count and values[high] - middle < middle - values[low]):
            spread, high = values[high] - middle, high + 1
        else:
            spread, low = middle - values[low], low - 1
    return spread


cdef double median_size(const double* values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t low = 0, high = count - 1
    for _ in range((count - 1) // 2):
        low, high = (low + 1, high) if -values[low] > values[high] else (low, high - 1)
    return max(-values[low], values[high])


cdef bint fit_any(
    const double* values, Py_ssize_t count, double spread, double* scratch, Line* line
) noexcept nogil:
    cdef Py_ssize_t i, repeats = 0
    cdef bint single = True, whole = True
    for i in range(count):
        single &= rounds_to(values[i], values[i])
        whole &= values[i] == nearest(values[i])
        repeats += i > 0 and values[i] == values[i - 1]
    if single and not whole:
        # Longer decimals need more evidence, and a lattice of three points is surer than a few.
        return (
            fit_single_decimals(values, count, 2e6, RARELY / 10, line)
            or fit_scaled(values, count, spread, SINGLE, 3, scratch, line)
            or fit_single_decimals(values, count, 1e6, 1, line)
            or fit_scaled(values, count, spread, SINGLE, 2, scratch, line)
        )
    single &= line.typical > 2.0**24
    return (
        (single and fit_scaled(values, count, spread, PERHAPS_SINGLE, 3, scratch, line))
        or fit_decimals(values, count, line)
        or fit_scaled(values, count, spread, DOUBLE, 2, scratch, line)
        or (
            3 * repeats > count
            and fit_scaled(values, count, spread, PERHAPS_SINGLE, 3, scratch, line)
        )
    )


cdef Line fit_column(const double* values, Py_ssize_t count, double* scratch) noexcept nogil:
    cdef Line line = Line(0, 0, 1, 0, 0, median_size(values, count), 0, INFINITY)
    cdef Py_ssize_t i
    cdef double middle = values[count // 2], spread = spread_about_middle(values, count)
    cdef bint crowded = False
    if fit_any(values, count, spread, scratch, &line):
        if fabs(middle) > max(1000 * spread, 1e6 * line.step / line.divisor):
            line.centre = middle
    elif spread and fabs(middle) > 1e7 * spread:
        # So far out, the usual tolerance would tie values that differ. Take them as they stand.
        for i in range(1, count):
            crowded |= 0 < values[i] - values[i - 1] <= 2 * ROUNDING * fabs(middle)
        line.centre = middle if crowded else 0
    return line


def fit(const double[:, ::1] columns):
    """Return a line of numbers, as in `Line`, for each sorted column."""
    result = np.empty((columns.shape[0], sizeof(Line) // sizeof(double)))
    cdef double[:, ::1] out = result
    cdef double[::1] scratch = np.empty(columns.shape[1])
    cdef Py_ssize_t j
    with nogil:
        for j in range(columns.shape[0]):
            (<Line*>&out[j, 0])[0] = fit_column(&columns[j, 0], columns.shape[1], &scratch[0])
    return result


def match_steps(double[:, ::1] table):
    """Make a step a simple multiple of 1, or of an earlier column's, if it nearly is one.

    Distances across those columns then keep their ties. The match least likely by chance wins.
    """
    cdef Line anchors[MOST_ANCHORS + 1]
    cdef Line* line
    cdef Py_ssize_t j, k, best, count = 1
    cdef double ratio, error, q, chance, above = 0, below = 0, doubt = 0
    anchors[0] = Line(0, 1, 1, 0, 0, 0, 0, INFINITY)
    for j in range(table.shape[0]):
        line, best, chance = <Line*>&table[j, 0], -1, RARELY
        if not line.doubt:
            continue
        for k in range(count):
            ratio = line.step * anchors[k].divisor / anchors[k].step
            error = ratio * (line.doubt + anchors[k].doubt)
            q = denominator(ratio, error, chance, 1e6) if error < chance else 0
            if q:
                best, chance, doubt = k, q * q * error, error / ratio
                above, below = nearest(ratio * q), q * anchors[k].divisor
        if best >= 0:
            line.step, line.divisor = above * anchors[best].step, below
            line.origin *= below
            if line.step == nearest(line.step):
                if fabs(line.origin - nearest(line.origin)) <= line.slack * below:
                    line.origin = nearest(line.origin)
            line.doubt += doubt
            line.slack *= 2
        if best <= 0 and count <= MOST_ANCHORS:
            anchors[count], count = line[0], count + 1


cdef inline bint is_plain_point(const Line* line, double value) noexcept nogil:
    """Most typed values are integers or decimals as they stand."""
    if line.step != 1 or line.origin != 0:
        return False
    if line.divisor == 1:
        return nearest(value) == value
    return nearest(value * line.divisor) / line.divisor == value


cdef inline bint locate(const Line* line, double value, double* whole, double* part) noexcept nogil:
    """Find the point, or the simple fraction of a step past one, that a value stands for."""
    cdef double q, spacing = line.step / line.divisor
    cdef double place = (value * line.divisor - line.origin) / line.step
    whole[0], part[0] = nearest(place), 0
    cdef double point = (line.origin + whole[0] * line.step) / line.divisor
    cdef double error = ROUNDING * max(fabs(value), line.typical) + line.slack
    cdef double distance = fabs(value - line.origin / line.divisor)
    if distance > line.reach:
        return False
    error += line.doubt * distance
    if fabs(point - value) <= (error if error < spacing / 2 else 0) or rounds_to(point, value):
        return True
    # Between exact decimals the usual tolerance is enough, and the search is not worth its time.
    cdef bint single = rounds_to(value, value)
    if not (single or line.slack or line.centre):
        return False
    q = denominator(
        place - whole[0], (error + single * FLT_EPSILON * fabs(value)) / spacing, 0.01,
        FINEST_FRACTION,
    )
    if q < 2:
        return False
    part[0] = nearest((place - whole[0]) * q) / q
    point = (line.origin + (whole[0] + part[0]) * line.step) / line.divisor
    return fabs(point - value) <= error or rounds_to(point, value)


def snap(const double[:, ::1] table, double[:, ::1] points, bint centred):
    """Move each value, in place, onto the lattice, and count each column's values that are off it.

    With `centred`, measure from the lattice's centre in steps, which rounds nothing.
    """
    misses = np.zeros(points.shape[1], dtype=np.intp)
    cdef Py_ssize_t[::1] missed = misses
    cdef const Line* line
    cdef Py_ssize_t i, j
    cdef double whole = 0, part = 0, middle
    cdef bint placed
    with nogil:
        for i in range(points.shape[0]):
            for j in range(points.shape[1]):
                line = <const Line*>&table[j, 0]
                if (not line.centre) if centred else is_plain_point(line, points[i, j]):
                    continue
                placed = line.step and locate(line, points[i, j], &whole, &part)
                missed[j] += not placed or part != 0
                if centred and placed:
                    middle = nearest((line.centre * line.divisor - line.origin) / line.step)
                    points[i, j] = (whole - middle + part) * line.step / line.divisor
                elif centred:
                    points[i, j] -= line.centre
                elif placed:
                    points[i, j] = (line.origin + (whole + part) * line.step) / line.divisor
    return misses
