from .._runtime.types import Array

def smallest(values: Array, rank: int) -> Array: ...
def smallest_square(
    rough: Array,
    points: Array,
    lengths: Array,
    rows: Array,
    rank: int,
    scale: float,
    by_products: bool,
) -> Array: ...
