from depthkit import Array

def to_lengths(
    squares: Array,
    near: Array,
    stretch: Array,
    point_squares: Array,
    row_squares: Array,
    inverse: bool,
) -> None: ...
