"""The least weight in a closed halfspace through a query, by branch and bound over its normal.

The normals are the faces of a cube, which are halved into boxes. `docs/ties.md` gives the method.
"""

import numpy as np

from libc.limits cimport INT_MAX
from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from depthkit.dispatch cimport aligned
from depthkit_plugins.kolmogorov.halfspace._descent cimport descend
from depthkit_plugins.kolmogorov.halfspace._rays cimport (
    LANES, Rays, aim, block_size, fetch, find_mirror, reflect, weight_of,
)
from depthkit_plugins.kolmogorov.halfspace._tally cimport (
    MOST, Box, Tally, Tile, bound_undecided, find_undecided, gather, tally_halves,
)

from depthkit import checkpoint

from . import _halfspace

cdef enum:
    MOST_HALVINGS = 11  # Of each axis. Narrower boxes are magnified, as floats would blur them.
    PATIENCE = 1  # Halvings that decide no row, before the rank of the rest is found.
    # Work is counted in about nanoseconds.
    WORK_BETWEEN_CHECKPOINTS = 20_000_000
    LEAST_WORK_OF_A_SWEEP = 100_000

MOST_DIMENSIONS = MOST
# The rays' margins keep decided rows so this far past a box's edge.
cdef double SLACK = 1e-5


cdef struct Problem:
    Rays rays
    int* places  # Scratch space, with one for each row.
    int best
    double direction[MOST]

cdef enum Verdict:
    NO_VERTEX
    ONE_VERTEX
    UNSETTLED


cdef inline int row_at(const Problem* problem, const Tile* tile, int place) noexcept nogil:
    return (<const int*>tile.blocks)[problem.places[place] + (problem.rays.dimension + 2) * LANES]


cdef Verdict find_vertex(
    const Problem* problem, const Tile* tile, const Box* box, int count, double* vertex,
    double* doubt,
) noexcept nogil:
    """See by elimination whether the undecided rows' hyperplanes meet at one point of the box."""
    cdef Py_ssize_t i, j, k, pivot, rank = 0, dimension = problem.rays.dimension
    cdef double basis[MOST][MOST]
    cdef double errors[MOST]
    cdef int pivots[MOST]
    cdef double* row
    cdef double error, factor, largest
    for i in range(count):
        row = basis[rank]
        error = fetch(&problem.rays, row_at(problem, tile, i), row)
        for j in range(rank):
            factor = row[pivots[j]]
            error += fabs(factor) * errors[j]
            for k in range(dimension):
                row[k] -= factor * basis[j][k]
        pivot, largest = 0, 0
        for k in range(dimension):
            if fabs(row[k]) > largest:
                pivot, largest = k, fabs(row[k])
        if error > 1e-5:
            return UNSETTLED
        if largest <= 2 * error:
            continue
        if rank == dimension - 1:
            return UNSETTLED
        factor = 1 / row[pivot]
        for k in range(dimension):
            row[k] *= factor
        row[pivot], pivots[rank], errors[rank] = 1, pivot, error / largest
        rank += 1
    if rank < dimension - 1:
        return NO_VERTEX
    for k in range(dimension):
        vertex[k] = 1
    for j in range(rank):
        vertex[pivots[j]] = 0
    doubt[0] = 0
    for j in range(rank - 1, -1, -1):
        factor = 0
        for k in range(dimension):
            factor -= basis[j][k] * vertex[k]
        vertex[pivots[j]] = factor
        doubt[0] += errors[j]
    doubt[0] *= 2 * dimension
    if vertex[box.face] == 0:
        return NO_VERTEX if doubt[0] < 0.1 else UNSETTLED
    factor, largest = box.centre[box.face] / vertex[box.face], 0
    for k in range(dimension):
        vertex[k] *= factor
        largest = max(largest, fabs(vertex[k] - box.centre[k]) - box.half[k])
    if doubt[0] <= SLACK / 2:
        return NO_VERTEX if largest > SLACK / 2 else ONE_VERTEX
    return NO_VERTEX if doubt[0] < 0.01 and largest > 10 * doubt[0] else UNSETTLED


cdef inline Py_ssize_t tile_floats(Py_ssize_t blocks, Py_ssize_t dimension) noexcept nogil:
    """Each tile is at most half as long as the one that it was gathered from."""
    return (2 * blocks + 1) * block_size(dimension) + blocks * LANES


cdef void lay_out(Problem* problem) noexcept nogil:
    """The scratch space follows the tiles."""
    cdef Py_ssize_t blocks = 2 * problem.rays.blocks + 1
    problem.places = <int*>problem.rays.tile + blocks * block_size(problem.rays.dimension)


cdef void* allocate(Py_ssize_t size) except NULL nogil:
    cdef void* memory = malloc(size + 8)
    if memory == NULL:
        with gil:
            raise MemoryError("Could not allocate the rows of a search.")
    return memory


cdef class Search:
    """One thread's search. It may stop at a limit of work, or sample its boxes to estimate it."""

    cdef double work, unchecked, limit, multiple
    cdef double unit  # The weight of a usual row.
    cdef uint64_t random
    cdef bint sampling, polishing, needs_direction
    cdef int enough  # A weight this low ends the search.

    cdef int spend(self, double work) except -1 nogil:
        self.work += work * self.multiple
        self.unchecked += work
        if self.unchecked > WORK_BETWEEN_CHECKPOINTS:
            self.unchecked = 0
            with gil:
                checkpoint()
        return 0

    cdef int solve(self, Problem* problem, int first_sign, bint every_face) except -1 nogil:
        """Lower `best`, over the face in which the first axis has a sign, or over all of them."""
        cdef int k, face, dimension = problem.rays.dimension
        cdef Tile tile = Tile(problem.rays.tile, problem.rays.blocks, 0)
        cdef Box box
        cdef Tally unknown = Tally(0, 0, INT_MAX)
        for face in range(2 * dimension if every_face else 1):
            box.face = (face + 1) // 2 % dimension
            for k in range(dimension):
                box.centre[k], box.half[k] = 0, k != box.face
            box.centre[box.face] = -first_sign if face % 2 else first_sign
            self.visit(problem, tile, &box, unknown, 0, 0)
        return 0

    cdef double estimate(self, Problem* problem, int first_sign) except -1 nogil:
        """Knuth's estimate of a tree's work: follow one branch of two, and count it twice.

        One long branch can swell it a hundredfold, so this is the median of three.
        """
        cdef double means[3]
        cdef double each = 120.0 * problem.rays.blocks * problem.rays.dimension * problem.rays.dimension
        cdef int k, probes = <int>min(self.limit / each, 700.0) + 2
        self.limit, self.sampling = INFINITY, True
        for k in range(3):
            self.work = 0
            for _ in range(probes):
                self.solve(problem, first_sign, True)
            means[k] = self.work / probes
        self.sampling = False
        return max(min(means[0], means[1]), min(max(means[0], means[1]), means[2]))

    cdef int polish(self, Problem* problem, double* normal, float reach) except -1 nogil:
        """Search ever wider boxes about a normal, and move it to each better one."""
        cdef int k, before, dimension = problem.rays.dimension
        cdef Tile tile = Tile(problem.rays.tile, problem.rays.blocks, 0)
        cdef Box box
        while not self.is_over(problem) and reach < 1:
            reflect(problem.rays.mirror, dimension, normal)
            aim(&problem.rays, normal)
            reflect(problem.rays.mirror, dimension, normal)
            self.spend(tile.count * 8 * dimension)
            for k in range(dimension):
                box.centre[k], box.half[k] = 0, reach * (k > 0)
            box.face, box.centre[0], before = 0, 1 if normal[0] > 0 else -1, problem.best
            self.visit(problem, tile, &box, Tally(0, 0, INT_MAX), 0, 0)
            for k in range(dimension if problem.best < before else 0):
                normal[k] = problem.direction[k]
            reach *= 1.6
        return 0

    cdef int visit(
        self, Problem* problem, Tile tile, Box* box, Tally tally, int depth, int stalls
    ) except -1 nogil:
        cdef int count, sure, dimension = problem.rays.dimension
        # Some best cell has a vertex, at which d - 1 of the hyperplanes meet.
        if tally.sure >= problem.best or tally.undecided < dimension - 1 or self.is_over(problem):
            return 0
        cdef int room = problem.best - tally.sure
        if dimension > 4 and depth and room - 1 < 0.07 * self.unit * tally.undecided:
            self.spend(15 + tile.count * (2 + dimension / 2.0))
            if bound_undecided(&tile, dimension, box) > room - 1:
                return 0
        cdef bint examine = tally.undecided == dimension - 1 and not stalls or stalls == PATIENCE
        cdef bint narrow = depth == MOST_HALVINGS * (dimension - 1)
        # A box that is nearly out of the running is not worth a tile of its own.
        cdef bint sparse = tile.count > 1 and tally.undecided <= tile.count // 2 * LANES
        sparse &= dimension > 4 or room > 0.12 * self.unit * tally.undecided
        if examine or narrow or sparse:
            count = find_undecided(&tile, dimension, box, problem.places, &sure)
            self.spend(20 + tile.count * 20 + count * dimension)
            if examine and self.settle_vertex(problem, &tile, box, count, sure):
                return 0
            if narrow:
                return self.magnify(problem, &tile, box, count, sure)
            if sparse and 0 < count <= tile.count // 2 * LANES:
                tile = gather(&tile, dimension, problem.places, count, sure)

        cdef int k, side, axis = depth % (dimension - 1)
        axis += axis >= box.face
        cdef float centre = box.centre[axis], half = box.half[axis] / 2
        cdef Tally halves[2]
        box.half[axis] = half
        tally_halves(&tile, dimension, box, axis, halves)
        self.spend(15 + tile.count * (2 + dimension / 2.0))
        side = halves[1].central < halves[0].central
        if halves[side].central < problem.best:
            problem.best = halves[side].central
            for k in range(dimension):
                problem.direction[k] = box.centre[k]
            problem.direction[axis] += half if side else -half

        cdef double started = self.work, multiple = self.multiple
        cdef bint may_sweep = not self.sampling and not self.polishing
        cdef bint sampled = self.sampling and max(halves[0].sure, halves[1].sure) < problem.best
        if sampled:
            side, self.multiple = self.draw(2), 2 * multiple
        for k in range(2 - sampled):
            box.centre[axis] = centre + (half if side else -half)
            count = stalls + 1 if halves[side].undecided == tally.undecided else 0
            if k and self.work - started > LEAST_WORK_OF_A_SWEEP and may_sweep:
                self.visit_or_sweep(problem, tile, box, halves[side], depth + 1, count)
            else:
                self.visit(problem, tile, box, halves[side], depth + 1, count)
            side = 1 - side
        box.centre[axis], box.half[axis], self.multiple = centre, 2 * half, multiple
        return 0

    cdef int visit_or_sweep(
        self, Problem* problem, Tile tile, Box* box, Tally tally, int depth, int stalls
    ) except -1 nogil:
        """Halve a box until that has cost as much as a sweep, and then sweep it.

        Rows that nearly tie along a whole edge would keep the halving going for far longer. A
        sweep gives no normal, so if one is needed it only rules out a box that has no better one.
        """
        cdef int count, sure, dimension = problem.rays.dimension
        cdef double outer = self.limit
        self.limit = min(outer, self.work + sweep_work(tally.undecided, dimension))
        self.visit(problem, tile, box, tally, depth, stalls)
        cdef bint unfinished = self.work > self.limit
        self.limit = outer
        if not unfinished or self.is_over(problem):
            return 0
        count = find_undecided(&tile, dimension, box, problem.places, &sure)
        if not self.needs_direction:
            self.sweep(problem, &tile, box, count, sure)
        elif self.least_within(problem, &tile, box, count, sure) < problem.best:
            self.visit(problem, tile, box, tally, depth, stalls)
        return 0

    cdef inline bint is_over(self, const Problem* problem) noexcept nogil:
        return self.work > self.limit or problem.best <= self.enough

    cdef int settle_vertex(
        self, Problem* problem, const Tile* tile, const Box* box, int count, int sure
    ) except -1 nogil:
        """Return whether the box has at most one vertex, and if so search about that."""
        cdef double vertex[MOST]
        cdef double mirror[MOST]
        cdef double maps[MOST][MOST]
        cdef double doubt = 0
        cdef int j, k, dimension = problem.rays.dimension
        cdef Verdict verdict = find_vertex(problem, tile, box, count, vertex, &doubt)
        self.spend(5 * dimension * dimension)
        if verdict != ONE_VERTEX or sure >= problem.best:
            return verdict != UNSETTLED
        if count == dimension - 1 and not self.needs_direction:
            problem.best = sure  # Independent rows can all be tilted out.
            return True
        # The rows through the vertex make the same problem, in the space at right angles to it.
        # An error in the vertex only shears that space, which breaks no tie.
        find_mirror(vertex, dimension, mirror)
        for j in range(dimension - 1):
            for k in range(dimension):
                maps[j][k] = k == j + 1
            reflect(mirror, dimension, maps[j])
        if self.improve(problem, tile, count, sure, maps, dimension - 1, True):
            tilt(problem, vertex, doubt)
        return True

    cdef int magnify(
        self, Problem* problem, const Tile* tile, const Box* box, int count, int sure
    ) except -1 nogil:
        """Search a narrow box as a whole face, unless rounding would then blur its rows."""
        cdef double maps[MOST][MOST]
        cdef double vector[MOST]
        cdef int i, j, k, dimension = problem.rays.dimension
        for i in range(count):
            if fetch(&problem.rays, row_at(problem, tile, i), vector) > 1e-8:
                return self.sweep(problem, tile, box, count, sure)
        for k in range(dimension):
            maps[0][k] = box.centre[k]
            for j in range(1, dimension):
                maps[j][k] = box.half[k] * (k == j - 1 + (j > box.face))
        self.improve(problem, tile, count, sure, maps, dimension, False)
        return 0

    cdef inline Py_ssize_t draw(self, Py_ssize_t count) noexcept nogil:
        self.random = self.random * 6364136223846793005ULL + 1442695040888963407ULL
        return ((self.random >> 32) * <uint64_t>count) >> 32

    cdef int improve(
        self, Problem* problem, const Tile* tile, int count, int sure, double maps[MOST][MOST],
        Py_ssize_t dimension, bint every_face,
    ) except -1 nogil:
        """Lower `best` by a search of the rows in `places` alone, and return whether it fell.

        The rows of `maps` are the axes of that search.
        """
        cdef int to_beat = problem.best - sure
        cdef int i, j, k, row, outer = problem.rays.dimension, outer_enough = self.enough
        cdef Py_ssize_t blocks = (count + LANES - 1) // LANES
        cdef Py_ssize_t doubles = blocks * (dimension + 2) * LANES
        cdef double* rows = <double*>allocate(8 * doubles + 4 * tile_floats(blocks, dimension))
        cdef double vector[MOST]
        cdef double away[MOST]
        cdef double origin[MOST]
        cdef double mirror[MOST]
        cdef double* fields
        cdef double value
        cdef int sides[2]
        memset(rows, 0, 8 * doubles)
        for j in range(dimension):
            away[j] = origin[j] = mirror[j] = 0
        sides[0] = sides[1] = 0
        for i in range(count):
            row = row_at(problem, tile, i)
            fields = rows + i // LANES * (dimension + 2) * LANES + i % LANES
            fields[dimension * LANES] = fetch(&problem.rays, row, vector)
            fields[(dimension + 1) * LANES] = row = weight_of(&problem.rays, row)
            for j in range(dimension):
                value = 0
                for k in range(outer):
                    value += maps[j][k] * vector[k]
                fields[j * LANES] = value
                away[j] -= row * value
            sides[fields[0] > 0] += row
        cdef Problem part
        part.rays = Rays(
            dimension, blocks, rows, &origin[0], &mirror[0], 0, <float*>(rows + doubles), 0
        )
        lay_out(&part)
        aim(&part.rays, away if every_face and dimension > 1 else NULL)
        part.best = to_beat - part.rays.coincident
        self.enough = max(outer_enough - sure - part.rays.coincident, 0)
        try:
            self.spend(100 + 10 * count * dimension)
            if dimension > 1:
                self.solve(&part, -1 if every_face and away[0] >= 0 else 1, every_face)
            elif min(sides[0], sides[1]) < to_beat:
                part.best = min(sides[0], sides[1]) - part.rays.coincident
                part.direction[0] = 1 if sides[1] < sides[0] else -1
        finally:
            self.enough = outer_enough
            free(rows)
        if part.best + part.rays.coincident >= to_beat:
            return False
        reflect(mirror, dimension, part.direction)
        for k in range(outer):
            problem.direction[k] = 0
            for j in range(dimension):
                problem.direction[k] += part.direction[j] * maps[j][k]
        problem.best = sure + part.best + part.rays.coincident
        return True

    cdef int sweep(
        self, Problem* problem, const Tile* tile, const Box* box, int count, int sure
    ) except -1 nogil:
        """Settle a box, whose centre then stands for its best normal."""
        cdef int k, least = self.least_within(problem, tile, box, count, sure)
        if least < problem.best:
            problem.best = least
            for k in range(problem.rays.dimension):
                problem.direction[k] = box.centre[k]
        return 0

    cdef int least_within(
        self, Problem* problem, const Tile* tile, const Box* box, int count, int sure
    ) except? -1 with gil:
        """A box's least weight by exact sweeps, with heavy rows that only its normals leave out."""
        cdef int i, k, row, dimension = problem.rays.dimension
        if count < dimension - 1:
            return problem.best
        self.spend(sweep_work(count, dimension))
        if self.work > self.limit or self.sampling:
            return problem.best
        cdef double[:, ::1] rays = np.empty((count, dimension + 1))
        weights = np.empty(count, dtype=np.intp)
        for i in range(count):
            row = row_at(problem, tile, i)
            rays[i, dimension] = fetch(&problem.rays, row, &rays[i, 0])
            weights[i] = weight_of(&problem.rays, row)
        walls = np.zeros((2, dimension, dimension + 1))
        for k in range(dimension):
            for i in range(2):
                walls[i, k, k], walls[i, k, dimension] = 1 - 2 * i, 1e-15
                walls[i, k, box.face] = box.centre[box.face] * (
                    (2 * i - 1) * box.centre[k] - box.half[k] - SLACK
                )
        walls = np.delete(walls, box.face, axis=1).reshape(-1, dimension + 1)
        return sure + weights.sum() - _halfspace.heaviest_within(rays, weights, walls)


cdef double sweep_work(int count, Py_ssize_t dimension) noexcept nogil:
    cdef Py_ssize_t k
    cdef double rows = count + 2 * (dimension - 1), work = 5 * (rows + 40)
    for k in range(dimension - 2):
        work *= (rows - k) / (k + 1)
    return work + LEAST_WORK_OF_A_SWEEP


cdef void tilt(Problem* problem, const double* vertex, double doubt) noexcept nogil:
    """Go from a vertex along `direction`, half way to the nearest hyperplane that misses it."""
    cdef int k, row, dimension = problem.rays.dimension
    cdef double vector[MOST]
    cdef double height, slope, error, step = 0
    for k in range(dimension):
        step += problem.direction[k] * problem.direction[k]
    step = 1 / sqrt(step)
    for row in range(problem.rays.blocks * LANES):
        if weight_of(&problem.rays, row):
            error, height, slope = fetch(&problem.rays, row, vector), 0, 0
            for k in range(dimension):
                height += vector[k] * vertex[k]
                slope += vector[k] * problem.direction[k]
            if height * slope < 0 and fabs(height) > max(SLACK, 4 * (error + doubt)):
                step = min(step, -height / slope / 2)
    for k in range(dimension):
        problem.direction[k] = vertex[k] + step * problem.direction[k]


def lightest(
    const double[:, :, ::1] blocks, const double[:, ::1] points, const double[::1] blurs,
    int steps, const float[:, ::1] noise, int steps_per_run, double limit=INFINITY,
    int below=INT_MAX, bint estimate=False, float reach=0, double unit=1,
):
    """Search from each point: by `steps` of descent, then by boxes up to a `limit` of work.

    Return the least weights, their normals and the work, which is past the limit if the search
    stopped there. With `estimate` it is then that of the whole search. With `below`, stop at any
    weight under that, and give a normal that shows it. With `reach`, look only that far about the
    best normal so far.
    """
    cdef Py_ssize_t k, dimension = points.shape[1]
    cdef Py_ssize_t p, count = points.shape[0], size = blocks.shape[0]
    cdef double[::1] memory = aligned(tile_floats(size, dimension) // 2 + 1)
    cdef double[:, ::1] scratch = np.empty((2, dimension)), normals = np.empty((count, dimension))
    cdef float[::1] lanes = np.empty((LANES + 3) * dimension, dtype=np.float32)
    cdef Py_ssize_t[::1] weights = np.empty(count, dtype=np.intp)
    cdef double[::1] works = np.zeros(count)
    cdef Search search = Search()
    cdef Problem problem
    cdef double* normal
    cdef int sign, found
    problem.rays = Rays(
        dimension, size, &blocks[0, 0, 0], &scratch[0, 0], &scratch[1, 0], 0, <float*>&memory[0], 0
    )
    search.needs_direction, search.multiple, search.unit = below < INT_MAX or reach > 0, 1, unit
    search.polishing = reach > 0
    with nogil:
        for p in range(count):
            normal, sign = &normals[p, 0], -1 if points[p, 0] >= 0 else 1
            for k in range(dimension):
                problem.rays.origin[k], normal[k] = points[p, k], sign * (k == 0)
            problem.rays.blur = blurs[p]
            aim(&problem.rays, &points[p, 0])
            found = descend(&problem.rays, &noise[0, 0], steps, steps_per_run, &lanes[0], normal)
            search.spend(size * (steps + 10.0) * dimension)
            lay_out(&problem)
            search.work, search.random, search.limit = 0, 0, limit
            search.enough = max(below - problem.rays.coincident - 1, 0) * (below < INT_MAX)
            problem.best = found = min(found, below - problem.rays.coincident)
            if reach:
                search.polish(&problem, normal, reach)
                found = problem.best
            elif limit > 0:
                search.solve(&problem, sign, True)
            else:  # The descent is final only if it left out every other row.
                search.work = found > 0
            works[p] = search.work
            for k in range(dimension if problem.best < found else 0):
                normal[k] = problem.direction[k]
            reflect(problem.rays.mirror, dimension, normal)
            weights[p] = problem.best + problem.rays.coincident
            if estimate and search.work > limit:
                works[p] = max(works[p], search.estimate(&problem, sign))
    return np.asarray(weights), np.asarray(normals), np.asarray(works)
