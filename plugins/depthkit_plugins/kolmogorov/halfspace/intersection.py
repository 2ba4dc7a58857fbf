"""The intersection of many halfspaces, which may be flat or empty."""

import numpy as np

from depthkit import Array, Computed

# The linear program resolves this much, in coordinates where the data have a spread of about 1.
_RESOLUTION = 1e-9
# Normals this close to parallel may both seem tight along a whole edge.
_PARALLEL = 1e-4


def intersect(normals: Array, offsets: Array, rounding: float) -> Computed:
    """Return the corners of the bounded set where ``normals @ x <= offsets``, for unit normals.

    >>> normals = np.array([[1.0, 0], [-1, 0], [0, 1], [0, -1]])
    >>> intersect(normals, np.array([1.0, -1, 2, 0]), 0).round(9) + 0
    array([[1., 0.],
           [1., 2.]])
    """
    from scipy.linalg import null_space
    from scipy.spatial import HalfspaceIntersection

    slack, dimension = max(rounding, _RESOLUTION), normals.shape[1]
    if dimension == 1:
        low, high = -offsets[normals[:, 0] < 0].min(), offsets[normals[:, 0] > 0].min()
        if high - low > slack:
            return np.array([[low], [high]])
        return np.full((int(high - low >= -slack), 1), (low + high) / 2)
    centre, radius, tight = _largest_ball(normals, offsets)
    if radius < -slack:
        return np.empty((0, dimension))
    if radius > slack:
        halfspaces = np.column_stack([normals, -offsets])
        return HalfspaceIntersection(halfspaces, centre, qhull_options="Q12").intersections
    # The constraints that pin the ball hold with equality throughout the set.
    misses = offsets[tight] - normals[tight] @ centre
    centre += np.linalg.lstsq(normals[tight], misses, _PARALLEL)[0]
    basis = null_space(normals[tight], _PARALLEL)
    if not basis.size:
        return centre[None]
    within = normals @ basis
    lengths = np.linalg.norm(within, axis=1)
    kept = lengths > 1e-12
    room = np.maximum(offsets - normals @ centre, 0) + slack * (lengths < _PARALLEL)
    room = room[kept] / lengths[kept]
    return centre + intersect(within[kept] / lengths[kept, None], room, rounding) @ basis.T


def _largest_ball(normals: Array, offsets: Array) -> tuple[Array, float, Array]:
    """Its centre, its radius and the constraints that bound it. They are added as needed."""
    from scipy.optimize import linprog

    dimension = normals.shape[1]
    active = np.arange(0, len(normals), -(-len(normals) // 200))
    tolerances = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    while True:
        solution = linprog(
            np.r_[np.zeros(dimension), -1],
            np.column_stack([normals[active], np.ones(len(active))]),
            offsets[active],
            bounds=[(None, None)] * dimension + [(None, 1e6)],
            method="highs-ds",
            options=tolerances,
        )
        if not solution.success:
            raise ArithmeticError(f"The region could not be located: {solution.message}")
        centre, radius = solution.x[:-1], solution.x[-1]
        room = offsets - normals @ centre
        room[active] = np.inf
        worst = np.argsort(room)[:200]
        if room[worst[0]] >= radius - 1e-12:
            return centre, float(radius), active[solution.ineqlin.marginals < -1e-9]
        active = np.concatenate([active, worst[room[worst] < np.inf]])
