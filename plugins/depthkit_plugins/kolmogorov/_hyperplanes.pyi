from depthkit import Array

from ..geometry import Frame

def through(frame: Frame, pivots: Array, count: int) -> Array: ...
