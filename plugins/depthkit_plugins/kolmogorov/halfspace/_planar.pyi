from depthkit import Array

from ..._shared.geometry import Frame

def heaviest(frame: Frame, points: Array) -> Array: ...
