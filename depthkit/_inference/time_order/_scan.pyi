from ..._runtime.types import Array

def scan(
    units: Array,
    starts: Array,
    largest: Array,
    orders: Array,
    edges: Array,
    lengths: Array,
    factors: Array,
) -> Array: ...
