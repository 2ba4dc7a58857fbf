from .._runtime.types import Array

def counts_at_levels(
    low: Array, low_groups: Array, high: Array, high_groups: Array, sizes: Array
) -> Array: ...
