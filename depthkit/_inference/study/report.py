"""What `study` found, as attributes, as text and as HTML."""

import html
from dataclasses import dataclass, field

from ..._runtime.types import Array
from .subject import Counterexample

_PROPERTIES = {
    "central": "deepest at the centre",
    "monotone": "falls along rays",
    "vanishes": "vanishes far away",
}


@dataclass(repr=False, eq=False)
class Study:
    """The result of `study`. Print it for a table, or pass it to `depthkit.plot.study`.

    True means that the simulation did not refute a property, not that it is proved. What concerns
    points is None, or empty, for a statistic that takes only patterns.

    Attributes
    ----------
    invariance : {"affine", "similarity", "rigid", "shift", "none"}
        The widest class of maps that leaves the depth as it is.
    central, monotone, vanishes : bool
        Whether it is deepest at the centre of symmetric data, falls along rays from its deepest
        point, and tends to 0 or less far away. The first two are tried on one mode and on two.
    multimodal : bool
        Whether it peaks at both of two modes.
    breakdown : float
        The least fraction of outliers that moves the deepest point away from the others, makes
        the outliers as deep, or scrambles the others' order. It is at most 0.5.
    ties : float
        The fraction of the rows of a continuous sample that tie with another.
    size : float
        How often the p-value of a typical point is at most 5%: the test's own, if it gives one.
        `pattern_size` is the same for patterns, and stands in if it takes no points.
    power : dict
        The same for each alternative. A pattern has 20 points, against 40 rows. Our p-value of it
        comes from only 19 permutations here, which loses some power.
    resembles : dict
        Its rank correlation with each built-in depth, from the greatest down.
    growth : float
        The power of m with which its time grows. `seconds` has the times, which no seed fixes.
    errors : dict
        The Monte Carlo standard error of each figure, by its attribute or its key.
    counterexamples : dict
        For each property that failed, by its attribute.

    See Also
    --------
    study : Makes one.
    depthkit.plot.study : Draws it.

    Examples
    --------
    >>> import depthkit as dk
    >>> report = dk.study("triplet", dimension=1)
    >>> report.vanishes, report.counterexamples["vanishes"].rerun()[1] > 0.5
    (False, True)
    """

    name: str
    dimension: int
    invariance: str = "none"
    central: bool | None = None
    monotone: bool | None = None
    vanishes: bool | None = None
    multimodal: bool | None = None
    breakdown: float | None = None
    ties: float | None = None
    size: float = float("nan")
    pattern_size: float | None = None
    power: dict[str, float] = field(default_factory=dict)
    resembles: dict[str, float] = field(default_factory=dict)
    growth: float = float("nan")
    seconds: dict[int, float] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)
    counterexamples: dict[str, Counterexample] = field(default_factory=dict)
    #: For each kind of data: distances from the centre, and the mean depth and its error there.
    profiles: dict[str, Array] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """What was studied."""
        return f"{self.name} in {self.dimension} dimension{'s' * (self.dimension > 1)}"

    def table(self) -> list[tuple[str, str, str]]:
        """Return each question, its answer, and any counterexample."""

        def why(key: str) -> str:
            return str(self.counterexamples.get(key, ""))

        def percent(key: str, value: float) -> str:
            return f"{value:.1%} ± {self.errors[key]:.1%}"

        kept = "none" if self.invariance == "none" else f"{self.invariance}, not refuted"
        rows = [("invariance", kept, why("invariance"))]
        if self.breakdown is not None and self.ties is not None:
            for key, question in _PROPERTIES.items():
                rows.append(
                    (question, "not refuted" if getattr(self, key) else "refuted", why(key))
                )
            rows.append(("follows two modes", "yes" if self.multimodal else "not seen", ""))
            rows.append(("wild rows that break it", percent("breakdown", self.breakdown), ""))
            rows.append(("rows that tie", percent("ties", self.ties), ""))
        sizes = {
            "size": self.size if self.ties is not None else None,
            "pattern_size": self.pattern_size,
        }
        for key, size in ((key, size) for key, size in sizes.items() if size is not None):
            too_large = size - 3 * self.errors[key] > 0.05
            remark = "Its p-value is too small. eta='pvalue' calibrates it" * too_large
            rows.append((f"{key.replace('_', ' ')} at 5%", percent(key, size), remark))
        rows += [(f"power: {key}", percent(key, value), "") for key, value in self.power.items()]
        for key, value in [*self.resembles.items()][:3]:
            rows.append((f"ranks like {key}", f"{value:.2f} ± {self.errors[key]:.2f}", ""))
        size, seconds = [*self.seconds.items()][-1]
        took = f"{1000 * seconds:.3g} ms for 20 queries against {size:,} rows"
        return [
            *rows,
            ("time grows as", f"m^{self.growth:.1f} ± {self.errors['growth']:.1f}", took),
        ]

    def __repr__(self) -> str:
        rows = self.table()
        first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
        lines = (f"  {a:{first}}  {b:{second}}  {c}".rstrip() for a, b, c in rows)
        return "\n".join([self.title, *lines])

    def _repr_html_(self) -> str:
        cell = '<td style="text-align: left">{}</td>'
        rows = ("".join(cell.format(html.escape(text)) for text in row) for row in self.table())
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f"<table><caption>{html.escape(self.title)}</caption>{body}</table>"
