"""The error for faults in code that users plug in."""


class StatisticError(ValueError):
    """A statistic, an η or a metric failed, or returned something that is not a number.

    >>> import depthkit as dk
    >>> dk.depth([1, 2], statistic=lambda pattern, reference: float("nan"))  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    depthkit.StatisticError: Statistic '<lambda>' gave NaN for point 0, [1.]. ...
    """

    __module__ = "depthkit"
