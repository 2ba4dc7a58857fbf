from .._runtime.types import Array

def residuals(
    precision: Array, starts: Array, points: Array, pulls: Array
) -> tuple[Array, Array, Array]: ...
