from depthkit import Array

from .._shared.geometry import Frame

def most_weight(frame: Frame, points: Array) -> Array: ...
