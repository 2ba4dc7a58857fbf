"""The terms of the smooth tests. Equal weights would cost about 0.05 of their mean power."""

from types import MappingProxyType

#: For each term, the part that it counts towards and its weight. A test has those that suit it.
WEIGHTS = MappingProxyType(
    {
        # Groups, by their columns.
        "ranks": ("location", 2.0),
        "whitened scores": ("location", 5.5),
        "largest shift": ("location", 1.0),
        "all squares": ("spread", 1.1),
        "each square": ("spread", 0.5),
        "polynomials": ("shape", 0.5),
        "extremes": ("shape", 0.2),
        "heaps": ("shape", 0.2),
        "principal products": ("dependence", 0.3),
        "whitened products": ("dependence", 0.4),
        "crowding": ("dependence", 0.5),
        "radii": ("dependence", 0.4),
        # Groups, by the categories and the missing values of a mixed table.
        "each category": ("categories", 6.0),
        "all categories": ("categories", 6.0),
        "associations": ("dependence", 1.0),
        "largest association": ("dependence", 1.0),
        "missing in a column": ("missing", 1.0),
        "missing in all": ("missing", 1.0),
        # Groups, by a metric.
        "principal coordinates": ("location", 3.0),
        "remoteness": ("spread", 1.0),
        "nearness": ("local", 1.0),
        # The fit of a distribution.
        "Anderson–Darling": ("distance", 3.0),
        "Henze–Zirkler": ("distance", 2.0),
        "mean": ("location", 1.0),
        "variance": ("spread", 1.0),
        "skewness": ("skewness", 1.0),
        "kurtosis": ("tails", 1.0),
        "farthest cell": ("tails", 0.5),
    }
)
