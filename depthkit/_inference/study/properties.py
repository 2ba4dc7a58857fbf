"""Zuo and Serfling's four properties of a depth, and whether it follows two modes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._runtime.types import Array, Computed
from ...directions import unit_vectors
from .subject import MODE, Counterexample, Subject

_SAMPLES = 12
_STEPS = np.array([0.25, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 7, 10, 30])
#: The signed distances from the centre at which depth is measured along each line.
RADII = np.concatenate([-_STEPS[::-1], [0], _STEPS])
# Not the origin, about which a faulty statistic might be symmetric by chance.
_CENTRE = 2.0


def invariance(subject: Subject) -> tuple[str, Counterexample | None]:
    """Return the widest class of maps that leaves the depths as they are."""
    rng, kept = subject.rng("invariance"), "none"
    size = 1 if subject.takes_points else subject.pattern_size
    samples = [
        (subject.skewed(rng, subject.size // 2), subject.skewed(rng, 20, size)) for _ in "ab"
    ]
    plain = [subject.depths(*sample) for sample in samples]
    finite = np.concatenate(plain)[np.isfinite(np.concatenate(plain))]
    spread = np.ptp(finite) if len(finite) else 0.0
    slack = 1e-6 * spread + 1e-12 * np.abs(finite).max(initial=0)
    if not subject.trial.exact:
        # A map may move a sampled depth about as much as another seed does.
        reseeded = [subject.depths(*sample, rng=subject.options["rng"] + 1) for sample in samples]
        slack = max(4 * _differences(np.array(reseeded), np.array(plain)).mean(), spread / 500)
    for name, maps in _maps(subject.dimension, rng):
        for (rows, patterns), before, (what, matrix, shift) in zip(
            samples, plain, maps, strict=True
        ):
            moved = rows @ matrix + shift, patterns @ matrix + shift
            differences = _differences(subject.depths(*moved), before)
            if (differences.max() if subject.trial.exact else differences.mean()) > slack:
                k, claim = (
                    differences.argmax(),
                    f"Before and after {what} of the point and the rows",
                )
                return kept, subject.counterexample(
                    claim, (patterns[k], rows), (moved[1][k], moved[0])
                )
        kept = name
    return kept, None


def _differences(first: Array, second: Array) -> Computed:
    with np.errstate(invalid="ignore"):
        return np.where(first == second, 0, np.abs(first - second))


def _maps(
    dimension: int, rng: np.random.Generator
) -> Iterator[tuple[str, list[tuple[str, Array, Array | float]]]]:
    """Two maps of each class."""
    same, shifts = np.eye(dimension), 5 * rng.standard_normal((2, dimension))
    turn = np.linalg.qr(rng.standard_normal((dimension, dimension)))[0]
    turn[0] *= np.linalg.slogdet(turn)[0]
    mirror = np.diag([-1.0] + [1.0] * (dimension - 1))
    yield "shift", [("a shift", same, shift) for shift in shifts]
    yield "rigid", [("a rotation", turn, 0.0), ("a reflection", turn @ mirror, 0.0)]
    yield "similarity", [(f"a scaling by {factor}", factor * same, 0.0) for factor in (7.3, 0.06)]
    stretch = np.diag(np.geomspace(300, 1, dimension))
    yield "affine", [("a stretch", stretch, 0.0), ("a shear", turn @ stretch @ turn.T, 0.0)]


class Profiles(NamedTuple):
    """The depths of many symmetric samples, along a few lines through their centre."""

    name: str
    samples: list[Array]
    #: (lines, radii, d). The first line runs along the first column.
    points: Array
    #: (samples, lines, radii)
    depths: Array

    @classmethod
    def of(cls, subject: Subject, name: str) -> Profiles:
        """Measure "normal data" or "two modes"."""
        rng, draw = subject.rng(name), subject.two_modes if name == "two modes" else subject.normal
        axes = np.eye(subject.dimension)
        directions = unit_vectors(np.array([axes[0], axes[-1], subject.normal(rng, 1)[0]]))
        points = _CENTRE + directions[:, None] * RADII[:, None]
        samples = [_CENTRE + draw(rng) for _ in range(_SAMPLES)]
        flat = points.reshape(-1, subject.dimension)
        depths = np.array([subject.depths(rows, flat) for rows in samples])
        floor = depths[np.isfinite(depths)].min(initial=0)
        return cls(name, samples, points, depths.clip(floor).reshape(_SAMPLES, len(points), -1))

    def is_deeper(self, line: int, place: int, than: int) -> bool:
        """Whether one place is deeper than another, beyond five standard errors."""
        differences = self.depths[:, line, place] - self.depths[:, line, than]
        near = self.depths[..., np.abs(RADII) <= 5].mean(axis=0)
        error = differences.std(ddof=1) / np.sqrt(len(differences))
        return bool(
            differences.mean() > max(5 * error, np.ptp(near) / 100, 1e-12 * np.abs(near).max())
        )

    def example(self, subject: Subject, claim: str, line: int, *places: int) -> Counterexample:
        """The sample in which the second place is deeper than the first by a typical amount."""
        differences = np.diff(self.depths[:, line, places], axis=1)[:, 0]
        rows = self.samples[np.argsort(differences)[2 * len(differences) // 3]]
        first, second = (abs(RADII[place]) for place in places)
        claim = f"In {self.name}, {claim.format(first, second)}"
        return subject.counterexample(claim, *((self.points[line, k], rows) for k in places))

    def dips(self, line: int, reach: float = np.inf) -> Iterator[tuple[int, int, int]]:
        """Yield each place that is less deep than one on either side, after and before those."""
        means = np.where(np.abs(RADII) <= reach, self.depths[:, line].mean(axis=0), -np.inf)
        for low in (k for k in np.argsort(means) if abs(RADII[k]) < min(reach, RADII[-1])):
            left, right = means[:low].argmax(), low + 1 + means[low + 1 :].argmax()
            if self.is_deeper(line, int(left), low) and self.is_deeper(line, int(right), low):
                yield int(left), int(low), int(right)

    @property
    def follows_modes(self) -> bool:
        """Whether it dips between the modes, and again beyond them."""
        dips = self.dips(0, MODE + 1)
        return any(self.is_deeper(0, a, 0) and self.is_deeper(0, b, -1) for a, _, b in dips)


def centrality(subject: Subject, every: list[Profiles]) -> Counterexample | None:
    """Look for a place that is deeper than the centre of symmetry."""
    centre = len(RADII) // 2
    for profiles in every:
        for line, means in enumerate(profiles.depths.mean(axis=0)):
            if profiles.is_deeper(line, int(means.argmax()), centre):
                claim = "the centre is less deep than a point {1:g} from it"
                return profiles.example(subject, claim, line, centre, int(means.argmax()))
    return None


def monotonicity(subject: Subject, every: list[Profiles]) -> Counterexample | None:
    """Look for a ray from the deepest place of a line, along which depth rises again."""
    for profiles in every:
        for line, means in enumerate(profiles.depths.mean(axis=0)):
            for left, low, right in profiles.dips(line):
                claim = "depth rises again along a ray, between {:g} and {:g} from the centre"
                later = left if means[left] < means[right] else right
                return profiles.example(subject, claim, line, low, later)
    return None


def vanishing(subject: Subject) -> Counterexample | None:
    """Look for a direction in which depth stays above 0."""
    rng, axes = subject.rng("far"), np.eye(subject.dimension)
    rows = subject.normal(rng)
    directions = np.vstack([axes, axes[0] - axes[1:], subject.normal(rng, 8)])
    directions = unit_vectors(np.vstack([directions, -directions]))
    own, far, farther = (
        subject.depths(rows, x) for x in (rows, 1e6 * directions, 1e12 * directions)
    )
    # A depth may fall as slowly as a logarithm's reciprocal.
    stays = (farther > 1e-4 * abs(own.max())) & (farther > 0.8 * far)
    if not stays.any():
        return None
    claim = "The deepest row, and a point 1e12 away"
    point = 1e12 * directions[np.where(stays, farther, -np.inf).argmax()]
    return subject.counterexample(claim, (rows[own.argmax()], rows), (point, rows))
