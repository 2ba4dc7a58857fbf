from ..._runtime.types import Array

def chart(
    features: Array,
    rows: Array,
    starts: Array,
    rates: Array,
    limits: Array,
    means: Array,
    kept: Array | None,
) -> Array: ...
