from depthkit import Array

from ..._shared.geometry import Frame

def through(frame: Frame, pivots: Array, count: int, weights: Array | None = ...) -> Array: ...
