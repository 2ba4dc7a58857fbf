from depthkit import Array

from ..geometry import Frame

def most_weight(frame: Frame, points: Array) -> Array: ...
