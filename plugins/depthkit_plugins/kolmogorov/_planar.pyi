from depthkit import Array

from ..geometry import Frame

def heaviest(frame: Frame, points: Array) -> Array: ...
