from depthkit import Array

from .._shared.geometry import Frame

def count_missing(
    frame: Frame, points: Array, wrapped_table: Array, rough_table: Array | None
) -> tuple[Array, Array]: ...
