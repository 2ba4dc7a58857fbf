from depthkit import Array

MOST_DIMENSIONS: int

def lightest(
    blocks: Array,
    points: Array,
    blurs: Array,
    steps: int,
    noise: Array,
    steps_per_run: int,
    limit: float = ...,
    below: int = ...,
    estimate: bool = ...,
    reach: float = ...,
    unit: float = ...,
) -> tuple[Array, Array, Array]: ...
